package steps

import (
	"slices"
	"strings"
	"unicode"

	"agent-runner/platform"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// audience is whom the tags of a sentence address.
type audience struct {
	mine bool
	// other says whom a tag addresses that is not for this agent.
	other string
}

// untag takes the tags out of a sentence, and reports whether what is left is for this agent.
func (r *reader) untag(sentence prose.Sentence, s *scope) (prose.Sentence, bool) {
	var a audience
	sentence.Clauses = r.stripTags(sentence.Clauses, &a, false)
	tokens := prose.Join(sentence.Clauses)
	switch {
	case a.mine && a.other != "" && len(tokens)-len(tokens.Without(anyCode)) > 1:
		r.doubts("it mixes commands for several hosts")
	case a.mine:
		r.tagged, s.muted, s.wary, s.lead = true, false, false, leadsToCommand
	case a.other == "":
	case len(tokens) == 0 && !sentence.LeadsIn && len(r.found) > 0 && (s.commands > 0 || s.parent != nil && s.parent.commands > 0):
		r.void = a.other
		return sentence, false
	default:
		r.aside, r.foreign = a.other, a.other
		s.muted = s.sentences == 0 || s.muted || sentence.LeadsIn
		s.wary = true
		return sentence, false
	}
	return sentence, !s.muted && len(sentence.Clauses) > 0
}

var anyCode = prose.NewTable("`")

func (r *reader) stripTags(clauses []prose.Clause, a *audience, bracketed bool) []prose.Clause {
	var kept []prose.Clause
	own := true // a name in expected output, or in something set aside, is no tag
	for i, c := range clauses {
		head := opening(c)
		own = own && (c.Joint != prose.Arrow || i == 0) && !opensExpectation(head) && !words.Reports.Opens(head) && !words.Notes.Opens(head)
		had := len(c.Tokens) + len(c.Asides)
		c.Asides = r.stripAsides(c.Asides, a)
		if own {
			c.Tokens = r.stripTag(c.Tokens, a, bracketed)
		}
		if had == 0 || len(c.Tokens)+len(c.Asides) > 0 {
			kept = append(kept, c)
		}
		own = own && !words.Prohibitions.Opens(opening(c))
	}
	if (a.mine || a.other != "") && len(kept) < len(clauses) {
		kept = slices.DeleteFunc(kept, func(c prose.Clause) bool { return len(c.Asides) == 0 && c.Tokens.Only(words.Tags) })
	}
	return kept
}

func (r *reader) stripAsides(asides []prose.Sentence, a *audience) []prose.Sentence {
	var kept []prose.Sentence
	for _, aside := range asides {
		// In "(on FreeBSD, use gmake)" the tag is the aside's own.
		var inner audience
		rest := aside
		rest.Clauses = r.stripTags(aside.Clauses, &inner, true)
		if tokens := prose.Join(rest.Clauses); tokens.Has(prose.Code) || asks(tokens) {
			if inner.other == "" {
				kept = append(kept, aside)
			}
			continue
		}
		a.mine = a.mine || inner.mine
		if inner.other != "" {
			a.other = inner.other
		}
		if len(rest.Clauses) > 0 {
			kept = append(kept, rest)
		}
	}
	return kept
}

// stripTag removes a tag that is the whole clause, or that ends a short request with "on NAME".
func (r *reader) stripTag(tokens prose.Tokens, a *audience, bracketed bool) prose.Tokens {
	if r.tag(words.Fillers.Trim(tokens), a) {
		return nil
	}
	if bracketed || words.Prohibitions.Opens(tokens) {
		return tokens
	}
	for i := 1; i < len(tokens) && i < 16; i++ {
		before := words.Fillers.Trim(tokens[:i])
		if onName.Opens(tokens[i:]) && (tokens[i-1].Kind == prose.Code || asks(before) && len(before) <= 3) && r.tag(tokens[i:], a) {
			return tokens[:i]
		}
		if (words.Runs.Opens(words.Fillers.Trim(tokens[i:])) || tokens[i].Kind == prose.Code) && onName.Opens(tokens) && r.tag(tokens[:i], a) {
			return tokens[i:]
		}
	}
	return tokens
}

var onName = prose.NewTable("on, only on, if on")

// tag reports whether tokens are nothing but a tag, and adds it to a.
func (r *reader) tag(tokens prose.Tokens, a *audience) bool {
	tokens = r.splitNames(tokens)
	names := withoutNumbers(tokens.Without(words.Tags, words.Exceptions))
	best, mine, whom := 0, false, ""
	for _, name := range names {
		rank, own := r.identify(name)
		switch {
		case rank == 0:
			return false
		case rank > best:
			best, mine, whom = rank, own, name.Text
		case rank == best:
			mine = mine || own
		}
	}
	switch except := words.Exceptions.In(tokens); {
	case best == 0:
		return false
	case mine != except:
		a.mine = true
	case except:
		a.other = "it is not for " + whom
	default:
		a.other = "it is for " + whom
	}
	return true
}

// splitNames cuts "osa/FreeBSD" and "Linux-only" into their words.
func (r *reader) splitNames(tokens prose.Tokens) prose.Tokens {
	var split prose.Tokens
	for _, token := range tokens {
		if rank, _ := r.identify(token); rank > 0 || token.Kind != prose.Word {
			split = append(split, token)
			continue
		}
		for _, text := range strings.FieldsFunc(token.Text, func(c rune) bool { return c == '/' || c == '-' || c == '@' }) {
			split = append(split, prose.Token{Text: text, Key: strings.ToLower(text)})
		}
	}
	return split
}

// What a name can stand for, from the least to the most particular.
const (
	namesSystem = iota + 1
	namesHost
	namesAgent
)

// identify returns what a word names, if anything, and whether that is this agent or its place.
func (p *planner) identify(token prose.Token) (rank int, own bool) {
	if token.Kind != prose.Word {
		return 0, false
	}
	for _, agent := range slices.Concat([]Agent{p.Agent}, p.Recipients, p.Roster) {
		if strings.EqualFold(token.Key, agent.Name) {
			return namesAgent, strings.EqualFold(token.Key, p.Agent.Name)
		}
		if strings.EqualFold(token.Key, agent.Host) {
			rank, own = namesHost, own || strings.EqualFold(agent.Name, p.Agent.Name) || strings.EqualFold(token.Key, p.Agent.Host)
		}
	}
	word := strings.TrimRight(token.Key, "0123456789.")
	if rank == 0 && !strings.ContainsFunc(word, func(c rune) bool { return !unicode.IsLetter(c) }) {
		if os, ok := platform.ParseOS(word); ok {
			return namesSystem, os == p.Agent.OS
		}
	}
	return rank, own
}

// namesOthers reports whether prose that is no tag may still mean another agent, host or system.
// "for FreeBSD" after a verb is what the command builds, not where it runs.
func (r *reader) namesOthers(tokens prose.Tokens) bool {
	request := acts(tokens)
	tokens = r.splitNames(tokens)
	for i, token := range tokens {
		rank, own := r.identify(token)
		if rank > 0 && !own && (rank > namesSystem || !request || words.Places.Is(tokens[max(0, i-1):i])) {
			return true
		}
	}
	return false
}

func withoutNumbers(tokens prose.Tokens) prose.Tokens {
	return slices.DeleteFunc(slices.Clone(tokens), func(t prose.Token) bool {
		return t.Kind == prose.Word && strings.Trim(t.Key, "0123456789.+x") == ""
	})
}
