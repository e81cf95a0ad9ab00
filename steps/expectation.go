package steps

import (
	"slices"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

func opensExpectation(tokens prose.Tokens) bool {
	for len(tokens) > 0 {
		if words.Expects.Opens(tokens) {
			return !words.Conditions.Opens(tokens) && !forbidsRunning(tokens)
		}
		n := words.Subjects.Prefix(tokens)
		if n == 0 {
			break
		}
		tokens = tokens[n:]
	}
	return false
}

// forbidsRunning tells "must not be run" and "should be run later" from what a command must do.
func forbidsRunning(tokens prose.Tokens) bool {
	return len(tokens) > 1 && aboutRunning.Opens(tokens[1:].Without(words.Negations, adverbs))
}

var (
	aboutRunning = prose.NewTable(`be run, be executed, be used, be skipped, be avoided, be done, be invoked, be called, be needed, be necessary, be approved,
		run, use, execute, wait, stay, remain, happen, come, fix, review, edit, have, need`)
	adverbs = prose.NewTable("only, also, ever, then, first, already")
	// imperatives open an expectation only after a command: before one, they are its label.
	imperatives = prose.NewTable("print, exit, output, result, success, passes, reports, lists, shows")
)

// expectation takes the clauses that say what the last command must do.
func (r *reader) expectation(w *walk, clauses []prose.Clause) int {
	head, after := clauses[0].Tokens, len(r.found) > 0
	leading := len(clauses) == len(w.Clauses)
	announced := leading && (w.before == leadsToOutput || w.before == leadsToSample)
	opened := opensExpectation(head) && (after || !imperatives.Opens(head)) && !labelsCommand(clauses, after)
	arrow := clauses[0].Joint == prose.Arrow && after && len(w.loose.clauses) == 0 && !asks(opening(clauses[0]))
	checks := after && checksOutput(opening(clauses[0])) && !w.LeadsIn && !labelsCommand(clauses, after)
	if !announced && !opened && !arrow && !checks && (!w.loose.trailing || clauses[0].Joint == prose.Tail) {
		return 0
	}
	n := 1
	for n < len(clauses) && continuesExpectation(clauses[n]) {
		n++
	}
	expect := expectationOf(clauses[:n], r.text, false)
	if !announced && !opened && !arrow && (expect.Prose || !expect.Checkable() || !checks && !plainlyExpects(clauses[:n], expect)) {
		return 0
	}
	if w.before == leadsToSample && announced || slices.ContainsFunc(clauses[:n], approximate) {
		expect = Expectation{Text: expect.Text, Prose: true}
	}
	r.accept(w, clauses[:n], expect, arrow)
	return n
}

var seeks = prose.NewTable("look for, check for")

// checksOutput tells "check that it prints `ok`" from "check with `make check`".
func checksOutput(tokens prose.Tokens) bool {
	at := tokens.Index(prose.Code)
	return seeks.Opens(tokens) || words.Checks.Opens(tokens) && !words.Checks.Is(tokens) && (at < 0 || words.Outputs.In(tokens[:at]) || sees.In(tokens[:at]))
}

var sees = prose.NewTable("you see, you get, fails, exits")

// plainlyExpects reports whether words after a command are an expectation though nothing opens them as one.
func plainlyExpects(clauses []prose.Clause, expect Expectation) bool {
	tokens := prose.Join(clauses)
	return len(expect.Output) == 0 && !pastResult.Is(tokens) && !isDismissal(tokens) && !asks(tokens) && !words.Remedies.Opens(tokens)
}

// labelsCommand reports whether clauses such as "Print the version: `x --version`" are a label after all.
func labelsCommand(clauses []prose.Clause, after bool) bool {
	head := opening(clauses[0])
	if len(clauses) < 2 || clauses[1].Joint != prose.Colon || len(clauses[1].Tokens) == 0 || clauses[1].Tokens[0].Kind != prose.Code {
		return false
	}
	verdictOnly := head.Only(words.Glue, words.Successes, words.Fails) && (words.Successes.In(head) || words.Fails.In(head))
	return asks(head) && !head.Only(words.Glue, words.Outputs) || verdictOnly && (!after || script.ShapeOf(clauses[1].Tokens[0].Text) == script.Known)
}

func continuesExpectation(c prose.Clause) bool {
	tokens := opening(c)
	switch {
	case c.Joint == prose.Then, words.Remedies.Opens(tokens), words.Approvals.In(tokens), isDismissal(tokens) && c.Joint != prose.Colon:
		return false
	case c.Joint == prose.Colon:
		return (!words.Prohibitions.Opens(tokens) || denies(tokens)) && !words.Conditions.Opens(tokens) && !words.Judgements.Opens(tokens)
	}
	return !words.Conditions.Opens(tokens) && !words.Prohibitions.Opens(tokens) && (!asks(tokens) || opensExpectation(tokens))
}

// denies tells "not found", which describes a result, from "not to be run".
func denies(tokens prose.Tokens) bool {
	return len(tokens) > 1 && tokens[0].Key == "not" && !isDismissal(tokens) && !words.Runs.In(tokens) && !tokens[1:].Only(words.Necessity, words.Pointers)
}

func approximate(c prose.Clause) bool {
	return words.Approximations.In(c.Tokens) || slices.ContainsFunc(c.Asides, approximateAside)
}

func approximateAside(s prose.Sentence) bool {
	tokens := prose.Join(s.Clauses)
	return words.Approximations.In(tokens) && len(withoutNumbers(tokens)) == len(tokens)
}

func (r *reader) accept(w *walk, clauses []prose.Clause, expect Expectation, arrow bool) {
	tokens := prose.Join(clauses)
	if w.strict && expect.Prose || words.Approvals.In(tokens) && expect.Prose {
		r.doubts("it asks for a check that takes judgement")
	}
	for _, token := range tokens {
		if token.Kind == prose.Code && script.Unmistakable(token.Text) && (arrow || expect.Prose) {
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
