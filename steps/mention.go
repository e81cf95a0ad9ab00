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
