package steps

import (
	"slices"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// tag is the words that say whom a sentence is for.
type tag struct {
	tokens prose.Tokens
	// opens is set if they come before all else.
	opens bool
}

// untag takes the tags out of a sentence, and reports whether what is left is for this agent.
func (r *parser) untag(w *walk) bool {
	all := prose.Join(w.Clauses)
	var tags []tag
	w.Clauses, tags = cutTags(w.Clauses, w.before == leadsToOutput)
	if len(tags) == 0 {
		if w.foreign {
			r.forOthers(all)
		}
		return !w.foreign
	}
	r.worded = true
	rest := prose.Join(w.Clauses)
	first, other := tags[0], r.addressee(tags)
	if !tags[len(tags)-1].opens && (len(rest)-len(rest.Without(anyCode)) > 1 || len(w.Clauses) > 2 || len(w.Clauses) == 2 && w.Clauses[1].Joint > prose.Arrow) {
		r.stop(first.tokens[0].Text, "it is unclear how much of it the tag "+quote(spelt(first.tokens))+" governs")
	}
	switch {
	case other == "":
		r.tagged, w.foreign, w.opener = true, false, ""
		return true
	case len(rest) == 0 && !w.LeadsIn && len(r.found) > 0:
		r.calledOff = other
	default:
		r.forOthers(rest)
		r.aside, w.opener = other, first.tokens[0].Text
		w.foreign = w.foreign || w.sentences == 0 || w.LeadsIn
		r.answered(w.scope)
	}
	return false
}

// answered accounts for labels whose command is another agent's.
func (r *parser) answered(s *scope) {
	for ; s != nil; s = s.parent {
		if n := len(s.pending); n > 0 && (s.pending[n-1].leadsIn || s.pending[n-1].title) {
			for _, p := range s.pending {
				r.label(p, "")
			}
			s.pending = nil
		}
	}
}

// forOthers stops at words in another agent's part that may bring this agent back in.
func (r *parser) forOthers(tokens prose.Tokens) {
	for i, token := range tokens {
		addressed := i == 0 || tokens[i-1].Key == "on" || tokens[i-1].Key == "for"
		if token.Role == prose.Ours && addressed || words.Everyone.Opens(tokens[i:]) {
			r.cannotPlace(r.position, token)
		}
	}
}

// cutTags returns clauses without their tags. A name in expected output or in a report is no tag.
func cutTags(clauses []prose.Clause, expected bool) (rest []prose.Clause, tags []tag) {
	for i, c := range clauses {
		had := len(c.Tokens) + len(c.Asides)
		head := opening(c)
		opens := len(prose.Join(rest)) == 0
		expected = expected || i > 0 && c.Joint == prose.Arrow || words.Reports.Opens(head) ||
			head.Longest(grammar.Announced) > 0 || head.Longest(grammar.Stated) > 0
		switch {
		case expected:
		case grammar.TagLabel.Is(head) && i+1 < len(clauses) && clauses[i+1].Tokens.Fit(grammar.Tag):
			c.Tokens = nil
		case head.Fit(grammar.Tag) && (opens || len(head) > 1):
			c.Tokens, tags = nil, append(tags, tag{head, opens})
		default:
			c.Tokens, tags = cutOnHost(c.Tokens, opens, tags)
		}
		c.Asides, tags = cutBracketed(c.Asides, expected, opens && len(c.Tokens) == 0, tags)
		if had == 0 || len(c.Tokens)+len(c.Asides) > 0 {
			if len(rest) == 0 && c.Joint != prose.Arrow && c.Joint != prose.Then {
				c.Joint = clauses[0].Joint
			}
			rest = append(rest, c)
		}
	}
	return rest, tags
}

// cutBracketed cuts the brackets that hold nothing but tags.
func cutBracketed(asides []prose.Sentence, expected, opens bool, tags []tag) ([]prose.Sentence, []tag) {
	var rest []prose.Sentence
	for _, aside := range asides {
		left, inner := cutTags(aside.Clauses, expected && len(prose.Join(aside.Clauses)) == 1)
		if len(left) > 0 {
			rest = append(rest, aside)
			continue
		}
		for _, t := range inner {
			tags = append(tags, tag{t.tokens, opens})
		}
	}
	return rest, tags
}

// cutOnHost cuts the tag from "On osa run `x`", "Run `x` on osa" and "Build on osa".
func cutOnHost(tokens prose.Tokens, opens bool, tags []tag) (prose.Tokens, []tag) {
	if n := tokens.Longest(grammar.OnHost); n > 0 && (anyCode.Opens(tokens[n:]) || words.Runs.Opens(words.Fillers.Trim(tokens[n:]))) {
		return tokens[n:], append(tags, tag{tokens[:n], opens})
	}
	for i := 1; i < min(len(tokens), maxClauses); i++ {
		if !tokens[i:].Fit(grammar.OnHost) {
			continue
		}
		before := tokens[:i]
		if command := before[i-1].Kind == prose.Code && (i == 1 || before[:i-1].Fit(grammar.RunVerb)); command || before.Fit(grammar.Harmless) {
			return before, append(tags, tag{tokens: tokens[i:]})
		}
	}
	return tokens, tags
}

// addressee says whom tags mean, or "" if that is this agent. The most particular name decides.
func (r *parser) addressee(tags []tag) string {
	best, mine, whom := 0, false, ""
	for _, t := range tags {
		named := slices.DeleteFunc(slices.Clone(t.tokens), func(t prose.Token) bool { return t.Role < prose.Ours })
		if grammar.Except.Opens(t.tokens) {
			if at := slices.IndexFunc(named, func(t prose.Token) bool { return t.Role == prose.Ours }); at >= 0 {
				return "it is not for " + named[at].Text
			}
			continue
		}
		for _, name := range named {
			rank, own := r.identify(name)
			if rank > best {
				best, mine, whom = rank, own, name.Text
			}
			mine = mine || rank == best && own
		}
	}
	if mine || best == 0 {
		return ""
	}
	return "it is for " + whom
}
