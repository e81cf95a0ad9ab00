package steps

import (
	"cmp"
	"strings"

	"agent-runner/steps/internal/outline"
	"agent-runner/steps/internal/prose"
)

// Reasons that several rules give.
const (
	isProse       = "it is prose"
	isConditional = "it is conditional or optional"
	needsPerson   = "it awaits a person"
	onlyMentioned = "its command may be only mentioned"
	hasMoreWork   = "it asks for more than its command"
	isElsewhere   = "it is to run in some other place or way"
	isUnreadable  = "its Markdown is too tangled to read"
)

// found is a script in a command's place.
type found struct {
	script string
	line   int
	expect Expectation
}

// reader gathers what one step says. Every rule may add a doubt, and none may take one away.
type reader struct {
	*planner
	found []found
	// early is an expectation that came before its command.
	early Expectation
	// said are the clauses that were neither commands nor set aside.
	said []prose.Clause
	// forbidden are the code spans that the step says not to run.
	forbidden []string
	reports   facts

	// doubt makes the step Manual. caveat does so only if it has a command.
	doubt, caveat string
	// aside says why something in the step was passed over, and foreign that it was for someone else.
	aside, foreign string
	// dismissed calls the step's one command off, and void the whole step.
	dismissed, void string
	// tagged is set by a tag for this agent, and manual by one for no runner at all.
	tagged, manual bool
	// holdsOthers is set if it forbids other steps.
	holdsOthers bool
	// unclosed is the line of a fence that does not end.
	unclosed int

	// text and line are those of the paragraph that is being read.
	text string
	line int
}

func (p *planner) read(item *outline.Item) *reader {
	r := &reader{planner: p}
	r.item(item, nil)
	if r.early.Text != "" && len(r.found) > 0 {
		r.found[len(r.found)-1].expect.merge(r.early)
	} else if r.early.Text != "" {
		r.doubts(isProse)
	}
	for _, f := range r.found {
		for _, span := range r.forbidden[:min(len(r.forbidden), MaxSteps)] {
			if f.script == span {
				r.doubts("it both asks for and forbids " + quote(span))
			}
		}
	}
	return r
}

func (r *reader) doubts(reason string) { r.doubt = cmp.Or(r.doubt, reason) }

func (r *reader) cautions(reason string) { r.caveat = cmp.Or(r.caveat, reason) }

// reserved reports whether the text would hold back a command.
func (r *reader) reserved() bool {
	return r.caveat != "" || r.doubt == isConditional || r.doubt == needsPerson
}

func (r *reader) verdict() verdict {
	switch commands := len(r.found); {
	case r.manual:
		return verdict{Manual, "it is marked as manual"}
	case r.void != "":
		return verdict{Skipped, r.void}
	case r.doubt != "":
		return verdict{Manual, cmp.Or(r.caveat, r.doubt)}
	case commands > 0 && r.caveat != "":
		return verdict{Manual, r.caveat}
	case commands > 1 && r.dismissed != "":
		return verdict{Manual, "some of it is called off"}
	case r.dismissed != "":
		return verdict{Skipped, r.dismissed}
	case commands > 0:
		return verdict{kind: Run}
	case r.aside != "":
		return verdict{Skipped, r.aside}
	}
	return verdict{Manual, isProse}
}

// add makes a step of what was read. around is what the text round the list makes of it.
func (p *planner) add(item *outline.Item, r *reader, around verdict) {
	d := &draft{Step: Step{Number: len(p.drafts) + 1, Line: item.Line, Text: item.Text}, reports: r.reports}
	v := r.verdict()
	if len(r.found) == 0 && v.kind == Manual && !r.manual && r.caveat == "" {
		v = cmp.Or(p.covered(r.said, d), verifies(r.said, d), v)
	}
	if r.holdsOthers {
		p.holdAll()
	}
	if around.kind != "" && v.kind != Skipped {
		v = around
	}
	d.Kind, d.Reason = v.kind, v.reason
	if r.unclosed > 0 && d.Kind != Skipped {
		p.refuse(d.Number, r.unclosed, "a code fence is not closed within its step", "close it, and indent every line of it as far as its opening")
	}
	p.compile(d, r)
	p.drafts = append(p.drafts, d)
}

func unclear(code string) string {
	return "it is unclear whether " + quote(code) + " is a command or output"
}

// quote shows the start of a script in a message.
func quote(script string) string {
	line, _, more := strings.Cut(script, "\n")
	if len(line) > 60 {
		line, more = strings.ToValidUTF8(line[:60], ""), true
	}
	if more {
		line += " …"
	}
	return "`" + line + "`"
}
