package steps

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// The rules in this file take the clauses whose code is not to be run.

// remedy takes "if it fails, …" and "rollback: …", to the end of the sentence.
func (r *reader) remedy(w *walk, clauses []prose.Clause) int {
	head := opening(clauses[0])
	condition, body := cutCondition(head)
	onFailure := words.Conditions.Opens(head) && words.Failures.In(condition)
	if !onFailure && !words.Remedies.Opens(head) {
		return 0
	}
	body = slices.Concat(body, prose.Join(clauses[1:]))
	plain := words.Remedies.Is(condition) || onFailure && withoutNumbers(condition).Only(words.Earlier, words.Failures)
	offers := body.Has(prose.Code) || asks(words.Fillers.Trim(body)) || words.Prohibitions.Opens(body)
	switch {
	case w.wary && otherwise.Opens(head) && offers: // the other side of a remedy is the work itself
		r.doubts(isConditional)
	case clauses[0].Joint == prose.Tail, !offers && !w.LeadsIn && len(r.found) > 0:
		r.cautions("its command is a remedy")
	case !plain && (len(r.found) == 0 || !onFailure), len(r.drafts) == 0 && len(r.found) == 0 && onFailure && !w.bracketed:
		r.doubts(isConditional)
	case !offers && w.bracketed:
		r.cautions("its command is a remedy")
	}
	r.aside = cmp.Or(r.aside, "it is a remedy or a rollback")
	w.wary = true
	w.announce(body.Only(words.Runs, words.Objects, words.Fillers))
	return len(clauses)
}

var otherwise = prose.NewTable("otherwise, else, or else, if not")

// cutCondition cuts "if it fails run `x`" before its request.
func cutCondition(tokens prose.Tokens) (condition, rest prose.Tokens) {
	for i := max(1, words.Remedies.Prefix(tokens)); i < len(tokens); i++ {
		if words.Runs.Opens(tokens[i:]) || words.Means.Opens(tokens[i:]) || tokens[i].Kind == prose.Code && !words.Failures.In(tokens[i:]) {
			return tokens[:i], tokens[i:]
		}
	}
	return tokens, nil
}

// announce says that what follows the sentence is only mentioned, or, if that is not clear, that it may be.
func (w *walk) announce(certain bool) {
	w.lead = leadsToEither
	if certain && w.LeadsIn {
		w.lead, w.dangling = leadsToMention, true
	}
}

func isDismissal(tokens prose.Tokens) bool {
	return words.Dismissals.Opens(tokens) && tokens.Only(words.Dismissals, words.Pointers) && !insists(tokens)
}

// insists reports whether tokens open with a double negative, such as "never skip".
func insists(tokens prose.Tokens) bool {
	n := words.Prohibitions.Prefix(tokens)
	return n > 0 && words.Omissions.Opens(tokens[n:])
}

// dismissal takes "done", "skip this" and their like, before or after the command that they call off.
func (r *reader) dismissal(w *walk, clauses []prose.Clause) int {
	head := opening(clauses[0])
	ticked := len(head) > 1 && words.Dismissals.Is(head[:1]) && words.Successes.Is(head[:1])
	if !ticked && !isDismissal(head) {
		return 0
	}
	const reason = "it is done, or called off"
	rest := slices.Concat(head, prose.Join(clauses[1:]))
	r.doubts(hedge(rest))
	if w.bracketed || !rest.Has(prose.Code) && !w.LeadsIn {
		r.dismissed = reason
		r.cautionsAhead(rest)
		r.asides(w, clauses[0])
		return 1
	}
	if w.loose.trailing || slices.ContainsFunc(clauses[1:], requestsCode) {
		r.doubts(onlyMentioned)
	}
	r.aside, w.wary = reason, true
	w.announce(true)
	return len(clauses)
}

// cautionsAhead stops at a step that speaks of the steps after it.
func (r *reader) cautionsAhead(tokens prose.Tokens) {
	if len(r.found) == 0 && words.Forward.In(tokens) {
		r.cautions("it holds other steps back")
		r.doubts(onlyMentioned)
	}
}

func requestsCode(c prose.Clause) bool {
	return c.Joint == prose.Then || c.Joint != prose.Colon && asks(opening(c))
}

// prohibition takes "do not …" and "instead of …".
func (r *reader) prohibition(w *walk, clauses []prose.Clause) int {
	head := opening(clauses[0])
	contrast := words.Contrasts.Opens(clauses[0].Tokens)
	if !contrast && (!words.Prohibitions.Opens(head) || head.Only(words.Here)) {
		return 0
	}
	n := 1
	for !contrast && n < len(clauses) && !insteadRuns(clauses[n]) {
		if requestsCode(clauses[n]) || words.Runs.Opens(opening(clauses[n])) {
			r.doubts(onlyMentioned)
		}
		n++
	}
	tokens := prose.Join(clauses[:n])
	r.forbid(tokens)
	r.aside = cmp.Or(r.aside, "it says what not to do")
	if !contrast {
		r.doubts(r.demands(head, tokens))
	}
	switch {
	case contrast:
		r.doubts(hedge(tokens))
		r.asides(w, clauses[0])
		return n
	case !head.Has(prose.Code) && (tokens.Has(prose.Code) || w.LeadsIn && !w.bracketed):
		r.doubts(onlyMentioned)
	case !head.Has(prose.Code):
		r.bareProhibition(tokens)
	case len(r.found) == 0 && !w.bracketed && exceptions.In(tokens):
		r.doubts(isConditional)
	}
	if len(w.pending) == 0 && len(w.loose.clauses) == 0 || w.LeadsIn {
		w.announce(false)
	}
	return n
}

var (
	exceptions = prose.NewTable("if, unless, except")
	instead    = prose.NewTable("instead, just, only")
)

// demands returns why a prohibition asks for something after all: a wait, or the very thing that must not be left out.
func (r *reader) demands(head, tokens prose.Tokens) string {
	verb := words.Prohibitions.Trim(head)
	switch {
	case words.Approvals.In(tokens) && !head.Has(prose.Code) && len(r.found) == 0:
		return needsPerson
	case words.Proceeding.Opens(verb) && (limits.In(tokens) || words.Proceeding.Is(verb)) && (len(verb) < 2 || verb[1].Kind != prose.Code):
		return isConditional
	case insists(head) && tokens.Has(prose.Code), doing.In(tokens), byDoing(tokens):
		return "it may ask for what it seems to forbid"
	}
	return ""
}

// byDoing finds the request in "avoid downtime by draining the node".
func byDoing(tokens prose.Tokens) bool {
	at := slices.IndexFunc(tokens, func(t prose.Token) bool { return t.Key == "by" })
	return at >= 0 && at+1 < len(tokens) && strings.HasSuffix(tokens[at+1].Key, "ing")
}

var (
	limits = prose.NewTable("until, till, unless, before, without, while, if, yet")
	doing  = prose.NewTable("without running, without first, before running")
)

func insteadRuns(c prose.Clause) bool {
	return words.Runs.Opens(opening(c)) && instead.In(c.Tokens)
}

func (r *reader) forbid(tokens prose.Tokens) {
	for _, token := range tokens {
		if token.Kind == prose.Code {
			r.forbidden = append(r.forbidden, token.Text)
		}
	}
}

// bareProhibition judges one that names no code. It is harmless only if it plainly forbids something else.
func (r *reader) bareProhibition(tokens prose.Tokens) {
	rest := words.Prohibitions.Trim(words.Fillers.Trim(tokens))
	other := asks(rest) && !words.Runs.Opens(rest) || len(rest) > 1 && rest[0].Key == "use" && !words.Pointers.Opens(rest[1:]) || harmless.Opens(rest)
	if !other || words.Necessity.In(rest[1:]) || hedge(rest) != "" && !harmless.Opens(rest) || r.scriptsSay(rest[0].Key) {
		r.cautions("it may forbid its own command")
	}
	r.cautionsAhead(tokens)
	if otherSteps.In(tokens) && len(r.found) == 0 && (words.Runs.In(tokens) || tokens[0].Key == "skip") {
		r.holdsOthers = true
		r.doubts(onlyMentioned)
	}
}

var otherSteps = prose.NewTable("skip step, skip steps, run step, run steps, above, previous step")

var harmless = prose.NewTable("worry, panic, interrupt, cancel, touch, force, force-push, pass, ignore, be alarmed")

// mention takes a note or an account, to the end of the sentence.
func (r *reader) mention(w *walk, clauses []prose.Clause) int {
	head := opening(clauses[0])
	if !words.Notes.Opens(head) || words.Reports.Opens(head) && len(head) > 1 && head[1].Key != "that" {
		return 0
	}
	r.note(clauses)
	if !prose.Join(clauses).Has(prose.Code) {
		r.asides(w, clauses...)
	}
	r.aside = cmp.Or(r.aside, "it only informs")
	if w.LeadsIn || prose.Join(clauses).Has(prose.Code) && len(w.pending) == 0 {
		w.announce(len(r.found) > 0 && len(clauses) == 1)
	}
	return len(clauses)
}

// note looks through information for a request, or for a reservation about the step's command.
func (r *reader) note(clauses []prose.Clause) {
	code := prose.Join(clauses).Has(prose.Code)
	r.noteOnSteps(prose.Join(clauses))
	for i, c := range clauses {
		tokens := opening(c)
		if i == 0 && words.Notes.Opens(tokens) && (code || !words.Withdrawals.In(tokens)) {
			tokens = words.Notes.Trim(tokens)
		}
		switch {
		case words.Prohibitions.Opens(tokens) && tokens.Has(prose.Code):
			r.forbid(tokens)
		case words.Prohibitions.Opens(tokens):
			r.bareProhibition(tokens)
		case asks(tokens) && (i > 0 || len(tokens) == len(c.Tokens)), words.Obligations.In(tokens):
			r.doubts(hasMoreWork)
		default:
			r.cautions(r.reservation(tokens))
		}
	}
}

var stepWords = prose.NewTable("step, steps")

// noteOnSteps stops at a note that makes other steps wait, or calls them off.
func (r *reader) noteOnSteps(tokens prose.Tokens) {
	tokens = words.Notes.Trim(tokens)
	numbered := false
	for i := 1; i < len(tokens); i++ {
		if number, _, _ := strings.Cut(tokens[i].Key, "-"); stepWords.Is(tokens[i-1:i]) && number != "" && strings.Trim(number, "0123456789") == "" {
			n, _ := strconv.Atoi(number)
			numbered, r.holdsOthers = true, r.holdsOthers || n <= len(r.drafts) && (words.Approvals.In(tokens) || words.Dismissals.In(tokens))
		}
	}
	switch {
	case len(r.found) > 0:
	case words.Approvals.In(tokens) && !tokens.Has(prose.Code) && (numbered || words.Forward.In(tokens) || words.Backward.In(tokens)):
		r.doubts(needsPerson)
	case numbered && words.Dismissals.In(tokens):
		r.doubts(onlyMentioned)
	}
}
