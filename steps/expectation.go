package steps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// freedom is how much of an expectation may be words that no program can check.
type freedom int

const (
	notExpected freedom = iota
	verdictOnly         // no opener: a status, a count or silence
	checkedOnly         // all of it must be checkable
	freeClause          // the clause after "should"
	freeText            // the sentence after "Expected"
)

// freedomOf says whether clauses open an expectation, and of what kind.
func (r *parser) freedomOf(w *walk, clauses []prose.Clause) freedom {
	c, after := clauses[0], len(r.found) > 0
	checks := c.Tokens.Longest(grammar.CheckThat)
	leadsOn := len(clauses) > 1 && clauses[1].Joint == prose.Colon && anyCode.Opens(clauses[1].Tokens)
	switch {
	case len(clauses) == len(w.Clauses) && (w.before == leadsToOutput || w.before == leadsToSample), c.Tokens.Longest(grammar.Announced) > 0:
		return freeText
	case w.announced && w.AfterSemicolon && len(clauses) == len(w.Clauses) && !anyCode.Opens(c.Tokens) && r.continues(clauses, freeText):
		return freeText
	case !after && !w.inner, len(w.pending) > 0 && w.last == labelRole, c.Joint == prose.And && w.last != noRole && modals.Opens(c.Tokens):
		return notExpected
	case c.Tokens.Longest(grammar.Demanded) > 0:
		return freeClause
	case c.Tokens.Longest(grammar.Stated) > 0, c.Joint == prose.Arrow:
		return checkedOnly
	case leadsOn, w.LeadsIn && !w.inner, c.Tokens.Fit(grammar.Dismissal):
		return notExpected
	case checks > 0 && (words.Outputs.In(c.Tokens) || !c.Tokens.Has(prose.Code)):
		return checkedOnly
	}
	return verdictOnly
}

// expectation takes the clauses that say what the last command must do.
func (r *parser) expectation(w *walk, clauses []prose.Clause) int {
	if n := r.demand(w, clauses); n > 0 {
		return n
	}
	free := r.freedomOf(w, clauses)
	if free < freeClause && r.explanation(w, clauses, free) {
		return len(clauses)
	}
	if free == notExpected || len(clauses[0].Tokens) == 0 && clauses[0].Joint != prose.Arrow {
		return 0
	}
	n := 1
	for n < len(clauses) && r.continues(clauses[n:], free) {
		n++
	}
	tokens := prose.Join(clauses[:n])
	expect := expectationOf(clauses[:n], r.text, w.comment)
	open := free >= checkedOnly && !w.inner && n == len(clauses) && (w.LeadsIn || r.alone(w.Sentence)) &&
		!tokens.Has(prose.Code) && !beforehand.Ends(tokens) && tokens.Only(words.Glue, words.Outputs, words.Approximations)
	restated := r.restates(clauses[:n])
	switch {
	case open:
		w.lead = leadsToOutput
		if words.Approximations.In(tokens) {
			w.lead = leadsToSample
		}
		r.asides(w, clauses[:n]...)
		return n
	case restated && (expect.Prose || !expect.Checkable() || len(expect.Output) > 0):
		expect = Expectation{Text: expect.Text, Exit: new(0), Prose: mentionsWarnings.In(tokens)}
	case !restated && !r.allows(w, free, clauses[:n], expect):
		return 0
	case w.before == leadsToSample, words.Approximations.In(tokens):
		expect = Expectation{Text: expect.Text, Prose: true}
	}
	if free < freeClause && onlyStates(clauses[0], restated) {
		r.mustAsk(r.position, tokens)
	}
	r.screen(w, clauses[:n], expect)
	if w.LeadsIn && n == len(clauses) && !w.inner && len(r.found) > 0 {
		w.lead = leadsToSample
	}
	r.expects(w.scope, expect)
	w.last, w.announced = noRole, free == freeText
	r.expectedAsides(w, clauses[:n], free, expect.Fails)
	return n
}

// onlyStates reports whether a result follows its command with no arrow or verb to ask for it.
func onlyStates(c prose.Clause, restated bool) bool {
	success := restated || c.Joint == prose.Colon && words.Successes.Is(c.Tokens)
	return c.Joint == prose.Tail || success && c.Joint != prose.Arrow && opening(c).Longest(grammar.CheckThat) == 0
}

// mustAsk stops at a result that is stated, as in "`make` is green", where nothing shows that it is wanted rather than reported.
func (r *parser) mustAsk(position int, tokens prose.Tokens) {
	if !r.asked && !words.Obligations.In(tokens) && (!words.Criteria.In(tokens) || news.In(tokens)) {
		r.stopAt(position, tokens[0].Text, fmt.Sprintf("%q may report a result rather than ask for it", shorten(spelt(tokens))))
	}
}

// explanation takes a sentence after "Expected" that no program can check, and that asks for nothing.
func (r *parser) explanation(w *walk, clauses []prose.Clause, free freedom) bool {
	if !w.announced || len(clauses) < len(w.Clauses) || w.LeadsIn || !explains(clauses, r.lastScript()) {
		return false
	}
	told := expectationOf(clauses, r.text, false)
	if !told.Prose && (len(told.Output) == 0 || free == checkedOnly) {
		return false
	}
	told = Expectation{Text: told.Text, Prose: true}
	r.screen(w, clauses, told)
	r.expects(w.scope, told)
	r.expectedAsides(w, clauses, freeText, false)
	return true
}

// explains reports whether a sentence is a statement about a known thing, which speaks of nobody and of no run.
func explains(clauses []prose.Clause, code string) bool {
	all := echo(prose.Join(clauses), code)
	if len(all) > 0 && all[0].Kind == prose.Code && !all[0].Echoed && strings.Contains(all[0].Text, " ") {
		return false // it may be another command
	}
	doubtful := len(all.Without(words.Reserved, words.People, words.Work, words.Burdens)) < len(all)
	asks := slices.ContainsFunc(clauses, func(c prose.Clause) bool { return c.Joint == prose.Then || asksForWork(opening(c)) })
	known := slices.ContainsFunc(all, grammar.Thing) || all.Has(prose.Code)
	return clauses[0].Tokens.Longest(grammar.Statement) > 0 && known && !asks && !doubtful
}

var (
	mentionsWarnings = prose.NewTable("warning, warnings")
	news             = prose.NewTable("now, locally")
	modals           = prose.NewTable("must, should")
	beforehand       = prose.NewTable("first")
)

// demand takes "This must fail:" and "All of these must pass:" before a command.
func (r *parser) demand(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	leadsOn := len(clauses) == 1 && w.LeadsIn || len(clauses) > 1 && clauses[1].Joint == prose.Colon && anyCode.Opens(clauses[1].Tokens)
	if !leadsOn || c.Joint != prose.Start || w.inner || !c.Tokens.Fit(grammar.MustFail) || len(r.found) > 0 {
		return 0
	}
	r.early.merge(Expectation{Text: "fails", Fails: true})
	r.worded = true
	r.asides(w, c)
	return 1
}

// restates reports whether clauses only say again that the command must succeed.
func (r *parser) restates(clauses []prose.Clause) bool {
	for _, c := range clauses {
		tokens := words.Fillers.Trim(c.Tokens)
		tokens = tokens[tokens.Longest(grammar.Announced):]
		if len(r.found) > 0 {
			tokens = echo(tokens, r.found[len(r.found)-1].script)
		}
		if len(tokens) > 0 && !tokens.Fit(grammar.Restated) || tokens.Has(prose.Code) || slices.ContainsFunc(tokens, isCount) {
			return false
		}
	}
	all := prose.Join(clauses)
	return all.Longest(grammar.Announced) < len(all) && !all.Only(words.Fillers)
}

func isCount(t prose.Token) bool { return isNumber(t) && t.Key != "0" }

// continues reports whether the first of clauses belongs to the expectation before it.
func (r *parser) continues(clauses []prose.Clause, free freedom) bool {
	c := clauses[0]
	tokens := words.Fillers.Trim(c.Tokens)
	pair := len(clauses) > 1 && c.Joint != prose.Colon && clauses[1].Joint == prose.Arrow && anyCode.Is(tokens)
	switch {
	case c.Joint == prose.Then, pair, tokens.Longest(grammar.OnFailure) > 0, tokens.Longest(grammar.Mishap) > 0, tokens.Fit(grammar.Prohibition), tokens.Fit(grammar.Dismissal) && c.Joint != prose.Colon:
		return false
	case c.Joint == prose.Arrow, c.Joint == prose.Colon && free >= checkedOnly && !words.Work.Opens(tokens):
		return true
	case asksForWork(tokens):
		return false
	case free == freeText:
		return true
	}
	e := expectationOf(clauses[:1], r.text, false)
	return tokens.Fit(grammar.Success) || !e.Prose && e.Checkable() && (len(e.Output) == 0 || len(literals(tokens)) > 0 && free >= checkedOnly)
}

var (
	subordinators = prose.NewTable("if, when, once, until, after, before")
	ifNot         = prose.NewTable("if not")
	objects       = prose.NewTable("the, a, an, it, them, this, that, these, those, any, all, your, `, back")
)

// asksForWork tells "restart the daemon" from "build succeeds", whose first word may as well be a noun.
func asksForWork(tokens prose.Tokens) bool {
	n := max(tokens.Longest(grammar.Verb), words.Reports.Prefix(tokens))
	return words.Work.Opens(tokens) || n > 0 && (objects.Opens(tokens[n:]) || n == len(tokens) && !words.Activities.Is(tokens))
}

// allows reports whether an expectation keeps within its freedom.
func (r *parser) allows(w *walk, free freedom, clauses []prose.Clause, expect Expectation) bool {
	tokens := prose.Join(clauses)
	switch {
	case free >= freeClause:
		return true
	case clauses[0].Joint == prose.Arrow && tokens.Fit(grammar.Count):
		return true
	case expect.Prose || !expect.Checkable():
		return false
	case free == verdictOnly:
		reports := expect.Fails && !w.expecting || pastTense.In(tokens) && !w.expecting
		return len(expect.Output) == 0 && !reports && (w.last == commandRole || w.expecting || w.inner) && clauses[0].Joint != prose.Tail
	case len(expect.Output) == 0:
		return true
	case len(literals(tokens)) > 0:
		return len(tokens.Without(words.Glue, words.Outputs, words.Successes, words.Fails, words.Exits, or)) == len(literals(tokens))
	}
	// A word that is not quoted may be a comment on the command, as in "→ obsolete".
	value := echo(tokens[len(tokens)-1:], r.lastScript())
	return w.comment || words.Outputs.In(tokens) || strings.ContainsAny(value[0].Text, "0123456789") || value[0].Echoed || words.States.Is(value)
}

var pastTense = prose.NewTable("passed, failed, exited")

func (r *parser) lastScript() string {
	if len(r.found) == 0 {
		return ""
	}
	return r.found[len(r.found)-1].script
}

// screen stops at what expected text cannot hold: a hedge, another command, or a failure that no status stands for.
func (r *parser) screen(w *walk, clauses []prose.Clause, expect Expectation) {
	tokens := prose.Join(clauses)
	if hedge := words.Hedges.Find(tokens); hedge != nil {
		r.cannotPlace(r.position, hedge[0])
	}
	arrow := clauses[0].Joint == prose.Arrow
	chained := arrow && slices.ContainsFunc(clauses[1:], func(c prose.Clause) bool { return c.Joint == prose.Arrow })
	for _, token := range echo(tokens, r.lastScript()) {
		if token.Kind == prose.Code && (arrow || !token.Echoed) && (chained || script.Unmistakable(token.Text) && (arrow || expect.Prose && strings.Contains(token.Text, " "))) {
			r.stop(token.Text, "it is unclear whether "+quote(token.Text)+" is a command or output")
		}
	}
	failsAnyway := expect.Fails || r.early.Fails || len(r.found) > 0 && r.found[len(r.found)-1].expect.Fails
	if word, ok := failureIn(tokens); ok && (expect.Prose || exception.MatchString(word)) && !failsAnyway && (expect.Exit == nil || *expect.Exit == 0) {
		r.stop(word, mayFail(word))
	}
	shared := len(r.found) > 1 && w.commands > 1 && w.last == commandRole && r.found[len(r.found)-2].expect.Text == "" &&
		slices.ContainsFunc(w.Clauses, func(c prose.Clause) bool { return c.Joint == prose.Tail })
	if shared && (expect.Fails || expect.Silent) {
		r.stop(tokens[0].Text, "it is unclear which of its commands "+quote(expect.Text)+" is about")
	}
}

func mayFail(word string) string {
	return fmt.Sprintf("%q may mean that it should fail: if so, write \"Expected: fails\"", word)
}

var exception = regexp.MustCompile(`^[A-Z]\w+(Error|Exception)$`)

func isException(t prose.Token) bool { return t.Kind == prose.Word && exception.MatchString(t.Text) }

// failureIn returns a word of failure that no negation comes before.
func failureIn(tokens prose.Tokens) (string, bool) {
	rest := words.Troubles.Find(tokens)
	if at := slices.IndexFunc(tokens, isException); at >= 0 && len(tokens)-at > len(rest) {
		rest = tokens[at:]
	}
	if rest == nil || words.Absences.In(tokens[:len(tokens)-len(rest)]) {
		return "", false
	}
	return rest[0].Text, true
}

// expectedAsides reads the brackets in an expectation. After "Expected" they are more of the same, and after a failure they may say why.
func (r *parser) expectedAsides(w *walk, clauses []prose.Clause, free freedom, fails bool) {
	for _, c := range clauses {
		for _, aside := range c.Asides {
			tokens := prose.Join(aside.Clauses)
			expect := expectationOf(aside.Clauses, r.text, false)
			known := tokens.Longest(grammar.Mishap) > 0 || tokens.Fit(grammar.Dismissal) || tokens.Fit(grammar.Prohibition) || tokens.Fit(grammar.Aside) ||
				expect.Checkable() && !expect.Prose && len(expect.Output) == 0
			work := asksForWork(tokens) || slices.ContainsFunc(aside.Clauses, func(c prose.Clause) bool { return words.Work.Opens(c.Tokens) })
			if free < freeText && (!fails || subordinators.Opens(tokens)) || known || work && !ifNot.Ends(tokens) {
				r.inner(aside, w.scope, false)
				continue
			}
			if hedge := words.Hedges.Find(tokens); hedge != nil {
				r.cannotPlace(r.position, hedge[0])
			}
			r.expects(w.scope, Expectation{Text: expect.Text, Prose: true})
			r.asides(w, aside.Clauses...)
		}
	}
}

// expects gives an expectation to the command that it is about.
func (r *parser) expects(s *scope, expect Expectation) {
	s.expecting, r.asked = true, true
	switch {
	case len(r.found) == 0:
		r.early.merge(expect)
	case s.opener != "":
		// It may be about the command that is set aside.
		r.found[len(r.found)-1].expect.merge(Expectation{Text: expect.Text, Prose: true})
	default:
		r.found[len(r.found)-1].expect.merge(expect)
	}
}
