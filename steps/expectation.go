package steps

import (
	"slices"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

func opensExpectation(tokens prose.Tokens) bool {
	if addresses.Opens(tokens) && !perceives.Opens(tokens[2:]) {
		return false
	}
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
	addresses = prose.NewTable("you should, you must, we should, we must")
	perceives = prose.NewTable("see, get, not see, now see, expect")
	adverbs   = prose.NewTable("only, also, ever, then, first, already")
	// imperatives open an expectation only after a command: before one, they are its label.
	imperatives = prose.NewTable("print, exit, output, result, success, passes, reports, lists, shows")
)

// expectation takes the clauses that say what the last command must do.
func (r *reader) expectation(w *walk, clauses []prose.Clause) int {
	head, after := clauses[0].Tokens, len(r.found) > 0
	leading := len(clauses) == len(w.Clauses)
	announced := leading && (w.before == leadsToOutput || w.before == leadsToSample)
	opened := opensExpectation(head) && (after || !imperatives.Opens(head)) && !labelsCommand(clauses, after)
	arrow := clauses[0].Joint == prose.Arrow && after && len(w.loose.clauses) == 0 && (!asks(opening(clauses[0])) || words.Successes.Is(head))
	checks := after && checksOutput(opening(clauses[0])) && !w.LeadsIn && !labelsCommand(clauses, after)
	if !announced && !opened && !arrow && !checks && (!w.loose.trailing && !w.expecting || clauses[0].Joint == prose.Tail) {
		return 0
	}
	n := 1
	for n < len(clauses) && continuesExpectation(clauses[n]) && !startsPair(clauses[n:]) {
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

// startsPair reports whether clauses go on with another "`command` → `output`".
func startsPair(clauses []prose.Clause) bool {
	return len(clauses) > 1 && clauses[0].Joint != prose.Colon && clauses[1].Joint == prose.Arrow && anyCode.Is(clauses[0].Tokens)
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
