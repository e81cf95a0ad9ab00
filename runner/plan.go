package runner

import (
	"fmt"
	"strings"

	"agent-runner/platform"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

// plan reads an entry's steps for one recipient on one system, which may be unknown. Its problems' lines are lines of the file,
// and what is wrong with the entry's other fields is among its refusals.
func (s *session) plan(roster []steps.Agent, e *handoff.Entry, recipient steps.Agent, os platform.OS) steps.Plan {
	setting := steps.Setting{
		Agent: s.project.Complete(recipient), Roster: roster, Commands: s.project.Commands, ISO: s.project.ISO,
		Remote: s.project.Remote, Branch: s.project.Branch, HandoffFile: s.project.HandoffFile,
	}
	if setting.Agent.OS = os; os == "" { // whoever this is may run anything
		setting.Agent.OS, setting.Commands, setting.ISO.OS = platform.Current(), platform.Commands{}, ""
	}
	for _, agent := range e.Recipients() {
		setting.Recipients = append(setting.Recipients, s.project.Complete(agent))
	}
	field, _ := e.Field(handoff.Steps)
	plan := steps.Read(field.Value, setting)
	for _, problems := range [][]steps.Problem{plan.Refusals, plan.Warnings} {
		for i := range problems {
			problems[i].Line = field.Line + max(problems[i].Line, 1) - 1
		}
	}
	addStrays(&plan, e)
	var broken []steps.Problem
	for _, p := range e.Problems {
		broken = append(broken, steps.Problem{Line: p.Line, Reason: p.Reason, Hint: p.Hint})
	}
	plan.Refusals = append(broken, plan.Refusals...)
	return plan
}

// addStrays keeps an entry from passing on part of its work: what may be more steps becomes a last step, for an agent.
func addStrays(plan *steps.Plan, e *handoff.Entry) {
	if more := e.MoreSteps; more.Line > 0 {
		reason := fmt.Sprintf("line %d looks like a step, and is not in the Steps field", more.Line)
		plan.Steps = append(plan.Steps, steps.Step{Number: len(plan.Steps) + 1, Text: more.Text, Kind: steps.Manual, Reason: reason})
		plan.Warnings = append(plan.Warnings, steps.Problem{Line: more.Line, Reason: "this looks like a step, and is not in the Steps field", Hint: "indent it under Steps, or label it as a note"})
	}
	if e.Unchecked.Line > 0 {
		plan.Warnings = append(plan.Warnings, steps.Problem{Line: e.Unchecked.Line, Reason: "an expectation that is a field of its own is not checked", Hint: "indent it under its step"})
	}
}

// planOn reads a turn's entry for its recipient, with the tip's roster.
func (s *session) planOn(t turn, os platform.OS) steps.Plan {
	return s.plan(s.roster(s.view.file), t.entry, t.hop.Agent, os)
}

// planTurn plans a turn from a step on, and adds what this checkout knows.
func (s *session) planTurn(t turn, os platform.OS, from int) (steps.Plan, error) {
	plan := s.planOn(t, os).From(from)
	held, err := s.checkHolds(t, plan, from)
	plan.Refusals = append(plan.Refusals, held...)
	return plan, err
}

func problemText(p steps.Problem) string {
	if p.Step > 0 && !strings.HasPrefix(p.Reason, "step ") {
		return fmt.Sprintf("step %d: %s", p.Step, p.Reason)
	}
	return p.Reason
}

func (s *session) locate(p steps.Problem) string {
	return fmt.Sprintf("%s:%d: %s", s.project.HandoffFile, p.Line, problemText(p))
}

// refuse ends a report with a plan's refusals.
func (s *session) refuse(report *outcome.Report, plan steps.Plan) {
	var reasons []string
	for _, p := range plan.Refusals[:min(len(plan.Refusals), 5)] {
		reasons = append(reasons, s.locate(p))
	}
	report.End(handoff.Refused, strings.Join(reasons, "; "))
	report.Hint = plan.Refusals[0].Hint
}

// listSteps tells a plan's steps before any has run. Those that will run get the state pending.
func listSteps(plan steps.Plan, from int, pending outcome.StepState) []Step {
	list := []Step{}
	for _, step := range plan.Steps {
		item := Step{Number: step.Number, Text: step.Text, Reason: step.Reason, State: pending, Earlier: step.Number < from}
		var scripts, expected []string
		for _, command := range step.Commands {
			scripts = append(scripts, command.Script)
			if command.Expect.Text != "" {
				expected = append(expected, unquote(command.Expect.Text))
			}
			item.Unchecked = item.Unchecked || command.Expect.Prose
		}
		switch step.Kind {
		case steps.Run:
			item.Script, item.Expected = strings.Join(scripts, "\n"), strings.Join(expected, "; ")
		case steps.Manual:
			item.State = outcome.Manual
		case steps.Covered:
			item.State = outcome.Covered
		case steps.Skipped:
			item.State = outcome.Skipped
		}
		if item.Earlier && item.State == pending {
			item.State, item.Reason = outcome.Skipped, "done in an earlier run"
		}
		list = append(list, item)
	}
	return list
}

// unquote takes the backticks off text that is one code span.
func unquote(text string) string {
	if inner := strings.Trim(text, "`"); strings.HasPrefix(text, "`") && strings.HasSuffix(text, "`") && !strings.Contains(inner, "`") {
		return inner
	}
	return text
}

// commandsAhead returns the commands that a run would reach before it stops for an agent.
func commandsAhead(plan steps.Plan, from int) []steps.Command {
	var commands []steps.Command
	for _, step := range plan.Steps {
		if step.Number >= from && step.Kind == steps.Manual {
			break
		}
		if step.Number >= from && step.Kind == steps.Run {
			commands = append(commands, step.Commands...)
		}
	}
	return commands
}
