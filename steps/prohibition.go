package steps

import (
	"cmp"
	"slices"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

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
