package steps

import (
	"slices"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// accept acts on an expectation: it may be complete, announce a fence, or be in doubt.
func (r *reader) accept(w *walk, clauses []prose.Clause, expect Expectation, arrow bool) {
	tokens := prose.Join(clauses)
	if w.strict && expect.Prose || words.Approvals.In(tokens) && expect.Prose {
		r.doubts("it asks for a check that takes judgement")
	}
	indicative := clauses[0].Joint == prose.Tail && !words.Obligations.In(tokens) && !expectLabel.Opens(tokens) && expect.Prose
	if indicative || arrow && callsOff(tokens) {
		r.doubts(onlyMentioned)
	}
	chained := slices.ContainsFunc(clauses[1:], func(c prose.Clause) bool { return c.Joint == prose.Arrow })
	for _, token := range tokens {
		if token.Kind == prose.Code && (arrow && chained || script.Unmistakable(token.Text) && (arrow || expect.Prose)) {
			r.doubts(unclear(token.Text))
		}
	}
	r.said = append(r.said, clauses...)
	open := tokens.Only(words.Glue, words.Outputs, words.Approximations) && !w.bracketed && !tokens.Has(prose.Code)
	switch {
	case open && expect.Prose:
		w.lead = leadsToSample
	case open:
		w.lead = leadsToOutput
	case w.LeadsIn && len(r.found) > 0 && !w.bracketed:
		w.lead = leadsToSample
		r.expects(w.scope, expect)
	default:
		r.expects(w.scope, expect)
	}
	for _, c := range clauses {
		c.Asides = slices.DeleteFunc(slices.Clone(c.Asides), func(s prose.Sentence) bool {
			return approximateAside(s) || denies(prose.Join(s.Clauses))
		})
		r.asides(w, c)
	}
}

// callsOff tells "→ skip" and "→ only if needed" from expected output.
func callsOff(tokens prose.Tokens) bool {
	return len(literals(tokens)) == 0 && !words.Successes.Opens(tokens) &&
		(words.Prohibitions.Opens(tokens) && !denies(tokens) || words.Withdrawals.In(tokens) || hedge(tokens.Without(words.Floors)) != "")
}

// expects gives an expectation to the command that it is about.
func (r *reader) expects(s *scope, expect Expectation) {
	s.expecting = true
	switch {
	case len(r.found) == 0:
		r.early.merge(expect)
	case s.wary && r.foreign != "":
		// It may be about the command for another host.
		r.found[len(r.found)-1].expect.merge(Expectation{Text: expect.Text, Prose: true})
	default:
		r.found[len(r.found)-1].expect.merge(expect)
	}
}

// maxExpectText keeps thousands of expectations on one command from being copied over and over.
const maxExpectText = 16 << 10

func (e *Expectation) merge(more Expectation) {
	if e.Text == "" {
		e.Text = more.Text
	} else if more.Text != "" && len(e.Text) < maxExpectText {
		e.Text += "; " + more.Text
	}
	e.Output = append(e.Output, more.Output...)
	e.Silent, e.Fails, e.Prose = e.Silent || more.Silent, e.Fails || more.Fails, e.Prose || more.Prose
	if more.Exit != nil && (e.Exit == nil || *e.Exit == 0) {
		e.Exit = more.Exit
	}
	if e.Fails && e.Exit != nil && *e.Exit == 0 {
		e.Exit = nil
	}
	if more.Tests != nil {
		e.Tests = more.Tests
	}
}
