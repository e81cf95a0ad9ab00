package steps

import (
	"cmp"
	"slices"
	"strings"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// role is what a clause turned out to be.
type role int

const (
	noRole role = iota
	commandRole
	remarkRole
	descriptionRole
	forbiddenRole
	labelRole
)

// walk is the state of reading one sentence.
type walk struct {
	*scope
	prose.Sentence
	// before is the lead that the previous sentence left.
	before lead
	// last is the role of the clause before this one.
	last role
	// inner is set in brackets, a quote or a comment, where no command can stand.
	inner, comment bool
	// noted is set after "Note:", which only a remark may follow.
	noted bool
}

// A form takes some clauses from the start, and returns how many.
type form func(*walk, []prose.Clause) int

func (r *parser) sentence(w *walk) {
	w.before, w.lead = w.lead, leadsToCommand
	if !r.untag(w) {
		return
	}
	forms := []form{r.expectation, r.remedy, r.prohibition, r.dismissal, r.action, r.remark, r.request}
	w.Clauses = slices.Clone(w.Clauses)
	for rest := w.Clauses; len(rest) > 0; {
		r.position++
		for _, take := range forms {
			if n := take(w, rest); n != 0 {
				rest = rest[max(n, 0):]
				break
			}
		}
	}
	if w.LeadsIn && !w.inner {
		w.leadOn()
	}
}

// leadOn marks the label that the sentence has come to as one that a colon joins to a command.
func (w *walk) leadOn() {
	for i := len(w.pending) - 1; i >= 0 && w.last == labelRole; i-- {
		w.pending[i].leadsIn = true
		if !w.pending[i].inner {
			return
		}
	}
}

// rewritten is what a form returns when it has taken the start of a clause, and left the rest in its place.
const rewritten = -1

// inner reads a sentence that is only about the command beside it.
func (r *parser) inner(sentence prose.Sentence, s *scope, gloss bool) {
	w := &walk{scope: &scope{parent: s, expecting: s.expecting, announced: s.announced}, Sentence: sentence, inner: true}
	if gloss {
		w.last = commandRole
	}
	r.sentence(w)
	for _, p := range w.pending {
		p.inner = true
		s.pending = append(s.pending, p)
	}
}

func (r *parser) asides(w *walk, clauses ...prose.Clause) {
	for _, c := range clauses {
		for _, aside := range c.Asides {
			r.worded = true
			r.inner(aside, w.scope, w.last == commandRole)
		}
	}
}

// remark takes a clause that only explains.
func (r *parser) remark(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	tokens := c.Tokens[grammar.Note.Prefix(c.Tokens):]
	leadsOn := len(clauses) == 1 && w.LeadsIn || len(clauses) > 1 && clauses[1].Joint == prose.Colon
	listed := (c.Joint == prose.And || c.Joint == prose.Comma) && w.last == descriptionRole
	if len(r.found) > 0 {
		tokens = echo(tokens, r.found[len(r.found)-1].script)
	}
	switch {
	case c.Joint == prose.Tail, leadsOn && tokens.Fit(grammar.Measure) && len(w.pending) == 0:
		return 0
	case tokens.Fit(grammar.Aside), tokens.Fit(grammar.Sequel) && len(r.drafts)+len(r.found) > 0:
		r.instead = r.instead || insteadWord.In(tokens)
		w.last = cmp.Or(w.last, remarkRole)
	case leadsOn:
		return 0
	case tokens.Fit(grammar.Description) && !grammar.TakesStance(tokens), w.last == commandRole && tokens.Fit(grammar.Purpose):
		w.last = descriptionRole
	case listed && (anyCode.Is(tokens) || tokens.Fit(grammar.More) && tokens.Longest(grammar.Verb) == 0):
	default:
		return 0
	}
	if len(tokens) < len(c.Tokens) {
		w.noted, r.aside = true, cmp.Or(r.aside, "it only informs")
	}
	r.worded = true
	r.asides(w, c)
	return 1
}

// request keeps a clause until it is known whether a command follows.
func (r *parser) request(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	if c.Joint == prose.Tail || w.noted {
		r.cannotPlace(r.position, c.Tokens.Unplaced(grammar.Tail))
	}
	if r.bracketedCommand(w, c) {
		return 1
	}
	p := phrase{Clause: c, position: r.position, title: w.sentences == 0 && (w.heading || r.alone(w.Sentence))}
	switch {
	case w.last == commandRole && (c.Joint == prose.Colon || c.Joint == prose.Aside) && !words.Fillers.Opens(c.Tokens):
		p.glosses = r.found[len(r.found)-1].script
	case w.last == labelRole && c.Joint != prose.Colon:
		p.glosses = w.pending[len(w.pending)-1].glosses
	}
	r.worded = r.worded || len(w.Clauses) > 1 || !w.LeadsIn || r.text != "Run:"
	w.last = labelRole
	r.offer(w, c.Tokens)
	w.pending = append(w.pending, p)
	r.asides(w, c)
	return 1
}

// alone reports whether a sentence stands as a title: in bold, or with no mark at its end.
func (r *parser) alone(sentence prose.Sentence) bool {
	tokens := prose.Join(sentence.Clauses)
	return len(tokens) > 0 && (strings.HasSuffix(r.text[:tokens[0].Start], "**") || !sentence.Stopped && !sentence.LeadsIn)
}
