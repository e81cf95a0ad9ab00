package steps

import (
	"cmp"
	"slices"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// command takes a clause whose code span stands in a command's place.
func (r *reader) command(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	tokens := opening(c)
	at := tokens.Index(prose.Code)
	if at < 0 || w.bracketed {
		return 0
	}
	before, code, after := tokens[:at], strings.TrimPrefix(tokens[at].Text, "$ "), tokens[at+1:]
	shape := r.shapeOf(code)
	verb := words.Runs.Opens(before) && before.Only(words.Runs, words.Objects, words.Here)
	switch {
	case len(before) == 0 && r.standsBare(w, c, code, shape):
	case verb && shape >= script.Name && (shape > script.Name || !weakVerbs.Opens(before)):
	case doneBy(before) && words.Means.Ends(before) && (shape == script.Known || shape == script.Possible && strings.Contains(code, " ")):
	case w.loose.title && shape >= script.Possible && r.endsBold(before):
	case words.Checks.Is(before) && shape >= script.Possible && len(clauses) > 1 && clauses[1].Joint == prose.Tail && opensExpectation(clauses[1].Tokens):
		w.strict, verb = true, true
	default:
		return 0
	}
	if len(before) > 0 {
		w.lead, w.before = leadsToCommand, leadsToCommand
	}
	r.introduce(w, c.Joint, before, verb, code)
	r.take(w.scope, code, r.line+strings.Count(r.text[:tokens[at].Start], "\n"))
	r.tail(after)
	w.loose = passage{trailing: true, leadsIn: w.LeadsIn}
	r.asides(w, c)
	return 1
}

// doneBy reports whether the code beside a request is the way to do it, rather than the thing that it is done to.
func doneBy(request prose.Tokens) bool {
	performs := words.Runs.Opens(request) || words.Routine.Opens(request) || words.Checks.Opens(request)
	return acts(request) && (performs || !words.Holders.In(request)) && !words.Exceptions.In(request)
}

// endsBold reports whether a label's emphasis ends with it, as in "**Build** `make`".
func (r *reader) endsBold(label prose.Tokens) bool {
	return len(label) > 0 && !words.Checks.Is(label) && strings.HasPrefix(r.text[label[len(label)-1].End:], "**") &&
		(words.Routine.Opens(label) || !asks(label))
}

// weakVerbs take the name of a tool or a file as readily as a command.
var weakVerbs = prose.NewTable("use, try, call, enter, type, issue, do")

func (r *reader) shapeOf(code string) script.Shape {
	if _, ok := r.functions[code]; ok {
		return script.Known
	}
	return script.ShapeOf(code)
}

// standsBare reports whether a span with no verb before it is in a command's place.
func (r *reader) standsBare(w *walk, c prose.Clause, code string, shape script.Shape) bool {
	listed := c.Joint == prose.And || c.Joint == prose.Comma
	switch {
	case shape == script.Data, w.LeadsIn && len(w.Clauses) == 1 && isPath(prose.Token{Text: code}):
		return false // "`deploy.sh`:" names the file whose text follows
	case shape == script.Name && (w.parent != nil || len(w.pending) > 0 || len(w.loose.clauses) > 0 || len(r.found) > 0):
		return false
	case listed && slices.ContainsFunc(w.loose.clauses, func(c prose.Clause) bool { return !preamble(opening(c)) }):
		return false
	case w.loose.trailing && len(w.loose.clauses) == 0 && c.Joint == prose.Colon,
		w.expecting && len(w.loose.clauses) == 0 && c.Joint != prose.Then && shape != script.Known && !r.ranBefore(code):
		r.doubts(unclear(code))
	}
	return true
}

// ranBefore reports whether the step's last command starts with the same program as code.
func (r *reader) ranBefore(code string) bool {
	program, _, _ := strings.Cut(code, " ")
	return len(r.found) > 0 && strings.HasPrefix(r.found[len(r.found)-1].script, program+" ")
}

// scriptsSay reports whether a word occurs in the step's last command.
func (r *reader) scriptsSay(word string) bool {
	return len(r.found) > 0 && slices.Contains(strings.Fields(r.found[len(r.found)-1].script), word)
}

// introduce judges the prose between the last command and this one.
func (r *reader) introduce(w *walk, joint prose.Joint, before prose.Tokens, verb bool, code string) {
	label := w.loose
	if joint != prose.Colon && joint != prose.Arrow {
		r.earlier(label.clauses)
		label.clauses = nil
	}
	if len(before) > 0 && !verb {
		label.clauses = append(label.clauses, prose.Clause{Tokens: before})
	}
	if joint == prose.Then {
		r.settle(w.scope)
	}
	label.leadsIn, label.trailing = true, false
	if len(label.clauses) > 0 || len(before) > 0 {
		w.pending = append(w.pending, label)
	}
	if w.before == leadsToMention {
		w.lead = leadsToEither
	}
	r.labels(w.scope, code)
}

// earlier judges clauses that come before a command in its sentence without being its label.
func (r *reader) earlier(clauses []prose.Clause) {
	if _, ok := r.duties(clauses); ok {
		r.remarks(passage{clauses: clauses})
		return
	}
	for _, c := range clauses {
		if tokens := opening(c); !preamble(tokens) {
			r.doubts(cmp.Or(hedge(tokens), hasMoreWork))
		} else {
			r.cautions(r.reservation(tokens))
		}
	}
}

// preamble reports whether tokens only say when, where or why, and the relay meets that.
func preamble(tokens prose.Tokens) bool {
	return tokens.Only(words.Here) || sequential(tokens) || tokens[0].Key == "to" && acts(tokens[1:])
}

// tail judges the words that follow a command within its clause.
func (r *reader) tail(tokens prose.Tokens) {
	for len(tokens) > 0 && !words.Purposes.Opens(tokens) && words.Here.Opens(tokens) {
		tokens = tokens[words.Here.Prefix(tokens):]
	}
	switch {
	case len(tokens) == 0, sequential(tokens):
	case words.Remedies.Opens(tokens):
		r.doubts("its command is a remedy")
	case len(tokens) > 1 && tokens[0].Key == "to" && words.Checks.Opens(tokens[1:]):
		r.doubts(hedge(tokens[1:]))
	case words.Purposes.Opens(tokens):
		r.doubts(cmp.Or(hedge(tokens), r.reservation(tokens)))
	default:
		r.doubts(cmp.Or(hedge(tokens), "the words after its command may change what is meant"))
	}
}

// bracketedCommand takes the command in "Run the tests (`cargo test`)".
func (r *reader) bracketedCommand(w *walk, c prose.Clause) bool {
	if w.bracketed || len(c.Asides) != 1 || c.Tokens.Has(prose.Code) || !doneBy(opening(c)) || w.LeadsIn {
		return false
	}
	inner := prose.Join(c.Asides[0].Clauses)
	if len(inner) != 1 || inner[0].Kind != prose.Code || r.shapeOf(inner[0].Text) < script.Possible || !strings.Contains(inner[0].Text, " ") {
		return false
	}
	last := len(w.loose.clauses) - 1
	r.earlier(w.loose.clauses[:last])
	w.loose.clauses = w.loose.clauses[last:]
	r.introduce(w, prose.Colon, nil, false, inner[0].Text)
	r.take(w.scope, inner[0].Text, r.line)
	w.loose = passage{trailing: true}
	return true
}

// take adds a command to the step.
func (r *reader) take(s *scope, code string, line int) {
	for at := s; at != nil; at = at.parent {
		if at.wary || at.lead == leadsToEither {
			r.doubts(onlyMentioned)
		}
	}
	s.commands++
	s.expecting = false
	r.commented(code, line)
}
