package steps

import "slices"

// From returns the plan for a run that resumes at step: problems with earlier steps no longer count.
func (p Plan) From(step int) Plan {
	past := func(problem Problem) bool { return problem.Step > 0 && problem.Step < step }
	p.Refusals = slices.DeleteFunc(slices.Clone(p.Refusals), past)
	p.Warnings = slices.DeleteFunc(slices.Clone(p.Warnings), past)
	return p
}

// Insist returns the plan in which a Manual step runs its Offered commands. It reports false if the step offers none.
func (p Plan) Insist(step int) (Plan, bool) {
	if step < 1 || step > len(p.Steps) || len(p.Steps[step-1].Offered) == 0 {
		return p, false
	}
	p.Steps = slices.Clone(p.Steps)
	insisted := &p.Steps[step-1]
	insisted.Kind, insisted.Reason, insisted.Commands = Run, "", insisted.Offered
	return p, true
}
