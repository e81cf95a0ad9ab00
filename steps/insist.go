package steps

import "slices"

// source is what a plan was read from.
type source struct {
	text     string
	setting  Setting
	insisted []int
}

func (p *planner) insists(d *draft) bool { return slices.Contains(p.source.insisted, d.Number) }

// Insist returns the plan in which a Manual step runs its Offered commands. It reports false if the step offers none.
// The whole plan is checked again, so it may have new Refusals. What the caller has added to p stays.
func (p Plan) Insist(step int) (Plan, bool) {
	if p.source == nil || step < 1 || step > len(p.Steps) || len(p.Steps[step-1].Offered) == 0 {
		return p, false
	}
	before := read(p.source.text, p.source.setting, p.source.insisted)
	after := read(p.source.text, p.source.setting, append(slices.Clone(p.source.insisted), step))
	if after.Steps[step-1].Kind != Run {
		return p, false
	}
	after.Steps = append(after.Steps, p.Steps[min(len(p.Steps), len(after.Steps)):]...)
	after.Refusals = withChanges(p.Refusals, before.Refusals, after.Refusals)
	after.Warnings = withChanges(p.Warnings, before.Warnings, after.Warnings)
	return after, true
}

// withChanges makes the change from before to after in a caller's problems, whose lines may count from elsewhere.
func withChanges(own, before, after []Problem) []Problem {
	has := func(list []Problem, problem Problem) bool {
		return slices.ContainsFunc(list, func(p Problem) bool { return p.Step == problem.Step && p.Reason == problem.Reason })
	}
	gone := func(p Problem) bool { return has(before, p) && !has(after, p) }
	old := func(p Problem) bool { return has(before, p) }
	return slices.Concat(slices.DeleteFunc(slices.Clone(own), gone), slices.DeleteFunc(slices.Clone(after), old))
}
