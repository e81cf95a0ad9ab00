package steps

import (
	"slices"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// walk is the state of reading one sentence.
type walk struct {
	*scope
	prose.Sentence
	// before is the lead that the previous sentence left.
	before lead
	// loose is the prose since the sentence's start, or since its last command.
	loose passage
	// bracketed is set for a sentence in brackets.
	bracketed bool
	// strict is set after "check that", whose expectation must be one that a program can check.
	strict bool
}

func (r *reader) sentence(sentence prose.Sentence, s *scope) {
	w := &walk{scope: s, Sentence: sentence, before: s.lead}
	w.loose = passage{first: s.sentences == 0, title: s.heading || r.emphasised(sentence), leadsIn: sentence.LeadsIn}
	s.lead = leadsToCommand
	if w.before == leadsToEither {
		s.lead = w.before
	}
	r.clauses(w)
	if len(w.loose.clauses) > 0 {
		s.pending = append(s.pending, w.loose)
	}
}

func (r *reader) emphasised(sentence prose.Sentence) bool {
	tokens := sentence.Clauses[0].Tokens
	return len(tokens) > 0 && tokens[0].Start > 0 && r.text[tokens[0].Start-1] == '*'
}

// clauses gives each run of clauses to the first rule that takes it.
func (r *reader) clauses(w *walk) {
	for rest := w.Clauses; len(rest) > 0; {
		n := 0
		for _, rule := range []func(*walk, []prose.Clause) int{r.expectation, r.remedy, r.dismissal, r.prohibition, r.mention, r.command, r.prose} {
			if n = rule(w, rest); n > 0 {
				break
			}
		}
		rest = rest[n:]
	}
}

// prose keeps a clause until it is known whether a command follows.
func (r *reader) prose(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	r.said = append(r.said, c)
	w.loose.clauses = append(w.loose.clauses, c)
	if len(c.Tokens) == 0 && len(c.Asides) > 0 && !w.loose.trailing && !familiar(c.Asides[0]) {
		r.cautions("it has a tag that names nobody in the roster")
	}
	if !r.bracketedCommand(w, c) {
		r.asides(w, c)
	}
	return 1
}

// familiar reports whether brackets before a step hold something other than an unknown tag.
func familiar(aside prose.Sentence) bool {
	tokens := prose.Join(aside.Clauses)
	return tokens.Only(words.Here, words.Fillers, words.Routine) || isDismissal(tokens) || hedge(tokens) != "" || opensExpectation(tokens) ||
		len(tokens) > 0 && tokens[0].Key != "" && (tokens[0].Key[0] == '~' || tokens[0].Key[0] >= '0' && tokens[0].Key[0] <= '9')
}

// asides reads what stands in brackets. It can hold a command back, but never leads to one.
func (r *reader) asides(w *walk, clauses ...prose.Clause) {
	for _, c := range clauses {
		for _, aside := range c.Asides {
			inner := &walk{scope: &scope{parent: w.scope}, Sentence: aside, bracketed: true, loose: passage{trailing: true, bracketed: true}}
			r.clauses(inner)
			r.remarks(inner.loose)
		}
	}
}

// opening returns a clause's tokens without the fillers that it starts with.
func opening(c prose.Clause) prose.Tokens {
	if words.Prohibitions.Prefix(c.Tokens) > words.Fillers.Prefix(c.Tokens) {
		return c.Tokens
	}
	return words.Fillers.Trim(c.Tokens)
}

// acts reports whether tokens open with something that a command can do.
func acts(tokens prose.Tokens) bool {
	return slices.ContainsFunc([]prose.Table{words.Runs, words.Routine, words.Checks, words.Actions, words.Edits},
		func(verbs prose.Table) bool { return verbs.Opens(tokens) }) && !words.Prohibitions.Opens(tokens)
}

// asks reports whether tokens open with a request of any kind.
func asks(tokens prose.Tokens) bool {
	return acts(tokens) || words.Judgements.Opens(tokens) || words.Reports.Opens(tokens)
}

// hedge returns the reason why tokens make a step wait, if they do.
func hedge(tokens prose.Tokens) string {
	if sequential(tokens) {
		return ""
	}
	tokens = tokens[words.Checks.Prefix(tokens):].Without(onceMore)
	switch {
	case words.Approvals.In(tokens), slices.ContainsFunc(tokens, func(t prose.Token) bool { return t.Kind == prose.Word && t.Key[0] == '@' }):
		return needsPerson
	case words.Conditions.In(tokens), words.Sequences.Opens(tokens):
		return isConditional
	}
	return ""
}

// sequential reports whether tokens are a condition that the order of the steps meets, such as "after the build".
func sequential(tokens prose.Tokens) bool {
	if len(tokens) > 0 && tokens[0].Key == "only" {
		tokens = tokens[1:]
	}
	return words.Sequences.Opens(tokens) && len(tokens) > 1 && withoutNumbers(tokens[1:]).Only(words.Progress)
}

var onceMore = prose.NewTable("once more, once again, at once, pass or fail, passed or failed, when done, once done, when finished, after that, after this")
