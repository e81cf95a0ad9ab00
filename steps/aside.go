package steps

import (
	"cmp"
	"slices"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/outline"
	"agent-runner/steps/internal/prose"
)

// The forms in this file take the clauses whose code is not to be run.

// remedy takes "if it fails, …" and "rollback: …", to the end of the sentence.
func (r *parser) remedy(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	n := c.Tokens.Longest(grammar.OnFailure)
	switch {
	case c.Joint == prose.Tail:
		return 0
	case w.announced && c.Tokens.Longest(grammar.Mishap) > 0:
		r.setAside(w, c.Tokens[0], "it is a remedy or a rollback")
		return len(clauses)
	case n > 0 && len(r.drafts)+len(r.found) > 0, n > 0 && c.Tokens[0].Key != "if":
	case grammar.Otherwise.Opens(c.Tokens) && len(r.found) > 0 && w.opener == "":
		n = grammar.Otherwise.Prefix(c.Tokens)
	case grammar.Undoing.Is(c.Tokens) && (c.Joint == prose.Start || c.Joint == prose.Aside):
		n = len(c.Tokens)
	default:
		return 0
	}
	body := slices.Concat([]prose.Clause{{Tokens: c.Tokens[n:], Asides: c.Asides}}, clauses[1:])
	if len(prose.Join(body)) == 0 && (!w.LeadsIn || w.inner) {
		return 0
	}
	for _, part := range body {
		if len(part.Tokens) > 0 && !part.Tokens.Fit(grammar.Remedy) {
			r.cannotPlace(r.position, part.Tokens.Unplaced(grammar.Remedy))
		}
	}
	r.asides(w, body...)
	r.setAside(w, c.Tokens[0], "it is a remedy or a rollback")
	return len(clauses)
}

// remedyItem reads an item below "If it fails:".
func (r *parser) remedyItem(item *outline.Item) {
	inner := r.parse(item)
	if inner.stuck != nil {
		r.stop(inner.stuck.word, inner.stuck.reason)
	}
	for _, p := range inner.requests {
		if !p.Tokens.Fit(grammar.Remedy) {
			r.cannotPlace(r.position, p.Tokens.Unplaced(grammar.Remedy))
		}
	}
}

// setAside passes over the code that a sentence holds or leads to. Nothing marks where that ends, so no command may follow.
func (r *parser) setAside(w *walk, opener prose.Token, reason string) {
	r.aside, r.worded = cmp.Or(r.aside, reason), true
	w.opener = opener.Text
	if w.LeadsIn {
		w.lead, w.dangling = leadsToAside, true
	}
}

// prohibition takes "do not run `x`", "instead of `x`" and "I ran `x`".
func (r *parser) prohibition(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	listed := w.last == forbiddenRole && c.Joint == prose.And && len(c.Tokens) == 1 && c.Tokens[0].Kind == prose.Code
	switch {
	case c.Tokens.Fit(grammar.Contrast), listed:
	case c.Joint == prose.Tail, c.Joint == prose.And && w.last == descriptionRole:
		return 0
	case c.Tokens.Fit(grammar.Prohibition):
		r.aside = cmp.Or(r.aside, "it says what not to do")
	case c.Tokens.Fit(grammar.Account):
		r.aside = cmp.Or(r.aside, "it only informs")
	default:
		return 0
	}
	for _, token := range c.Tokens {
		if token.Kind == prose.Code {
			r.forbidden = append(r.forbidden, token.Text)
		}
	}
	// What follows "do not run `x`:" may be the text of x.
	if !w.inner && (len(clauses) == 1 && w.LeadsIn || len(clauses) > 1 && clauses[1].Joint == prose.Colon) {
		w.opener = c.Tokens[0].Text
	}
	w.last, r.worded = forbiddenRole, true
	r.asides(w, c)
	return 1
}

// dismissal takes "done", "do not run this" and their like, before or after the command that they call off.
func (r *parser) dismissal(w *walk, clauses []prose.Clause) int {
	const reason = "it is done, or called off"
	c := clauses[0]
	whole := c.Tokens.Fit(grammar.Dismissal)
	opens := c.Joint == prose.Start && len(clauses) == len(w.Clauses) && !w.inner
	switch {
	case opens && (whole || c.Tokens.Fit(grammar.Reference)) && len(clauses) == 1 && w.LeadsIn:
		r.setAside(w, c.Tokens[0], reason)
	case opens && len(c.Tokens) == 2 && c.Tokens[:1].Fit(grammar.Sign) && c.Tokens[1].Kind == prose.Code && len(clauses) == 1:
		r.setAside(w, c.Tokens[0], reason)
	case opens && (whole || c.Tokens.Fit(grammar.Reference)) && len(clauses) == 2 && clauses[1].Joint == prose.Colon && anyCode.Is(clauses[1].Tokens):
		r.setAside(w, c.Tokens[0], reason)
		r.asides(w, clauses...)
		return 2
	case whole && (c.Joint == prose.Aside || c.Joint == prose.Colon || c.Joint == prose.Tail && c.Tokens.Fit(grammar.Sign)):
		r.calledOff, r.worded = reason, true
	default:
		return 0
	}
	r.asides(w, c)
	return 1
}

var anyCode = prose.NewTable("`")
