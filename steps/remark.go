package steps

import (
	"cmp"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// settle judges the prose that no command came to follow.
func (r *reader) settle(s *scope) {
	for _, p := range s.pending {
		r.remarks(p)
	}
	s.pending = nil
}

// remarks lets prose pass that only explains, or that asks for what the relay does anyway. The rest is work.
func (r *reader) remarks(p passage) {
	explaining := false
	for i, c := range p.clauses {
		tokens := opening(c)
		if reports, ok := r.duties(p.clauses[i:]); ok && !explaining {
			r.reports = r.reports.with(reports)
			return
		}
		gloss := p.trailing && i == 0 && (c.Joint == prose.Colon || c.Joint == prose.Aside) && len(tokens) == len(c.Tokens)
		switch {
		case len(tokens) == 0:
		case gloss && !p.bracketed && len(literals(tokens)) == len(tokens):
			r.doubts(unclear(tokens[0].Text))
		case gloss && !glossAsks(tokens, p.bracketed), explains(tokens), explaining && c.Joint != prose.Then && !asks(tokens):
			explaining = true
			r.cautions(r.reservation(tokens))
		default:
			r.doubts(cmp.Or(hedge(tokens), r.work()))
			r.keepRequested(tokens)
		}
	}
}

func (r *reader) work() string {
	if len(r.found) > 0 {
		return hasMoreWork
	}
	return isProse
}

// glossAsks reports whether words after a dash or in brackets ask for work, rather than name what the command does.
func glossAsks(tokens prose.Tokens, bracketed bool) bool {
	return words.Judgements.Opens(tokens) || words.Checks.Opens(tokens) || words.Obligations.In(tokens) ||
		asks(tokens) && (tokens.Has(prose.Code) || sequencing.In(tokens) || bracketed && len(tokens) > 2 && !words.Routine.Opens(tokens)) ||
		words.Places.Opens(tokens) && !tokens.Only(words.Here) || words.Means.Opens(tokens) && tokens.Has(prose.Code)
}

var sequencing = prose.NewTable("first, before, beforehand, after, afterwards, too, also")

func explains(tokens prose.Tokens) bool {
	return tokens.Only(words.Here) || sequential(tokens) || (words.Statements.Opens(tokens) || words.Purposes.Opens(tokens)) && !words.Obligations.In(tokens)
}

// reservation returns why a remark leaves it open whether the command is to be run, if it does.
func (r *reader) reservation(tokens prose.Tokens) string {
	if tokens.Only(words.Here) || sequential(tokens) {
		return ""
	}
	telling := words.Statements.Opens(tokens) && !words.Necessity.In(tokens)
	switch reason := hedge(tokens); {
	case reason == needsPerson, reason != "" && !telling:
		return reason
	case words.Withdrawals.In(tokens), words.Handovers.In(tokens), pastResult.Is(tokens), words.Remedies.Opens(tokens):
		return onlyMentioned
	case words.Negations.In(tokens) && (len(tokens) == 1 || words.Necessity.In(tokens)) && (tokens[0].Key != "no" || len(tokens) != 3 || tokens[1].Key == "longer"):
		return onlyMentioned
	case words.Elsewhere.In(tokens) && !telling && !r.scriptsSay("sudo"), r.namesOthers(tokens), tokens[len(tokens)-1].Key == "only":
		return isElsewhere
	}
	return ""
}

var pastResult = prose.NewTable("passed, failed, worked, verified, tested, broken")

// keepRequested keeps a command that a manual step's prose asks for, so that the order of the plan can be checked.
func (r *reader) keepRequested(tokens prose.Tokens) {
	for i := 1; i < len(tokens); i++ {
		requested := words.Runs.Is(tokens[i-1:i]) || words.Means.Is(tokens[i-1:i])
		code := tokens[i].Kind == prose.Code && script.ShapeOf(tokens[i].Text) == script.Known || tokens[i].Text == "build.sh" || tokens[i].Text == "./build.sh"
		if requested && code && !words.Negations.In(tokens[:i]) {
			r.found = append(r.found, found{script: tokens[i].Text, line: r.line})
		}
	}
}
