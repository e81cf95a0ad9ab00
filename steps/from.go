package steps

import "slices"

// From returns the plan for a run that resumes at step: problems with earlier steps no longer count.
func (p Plan) From(step int) Plan {
	past := func(problem Problem) bool { return problem.Step > 0 && problem.Step < step }
	p.Refusals = slices.DeleteFunc(slices.Clone(p.Refusals), past)
	p.Warnings = slices.DeleteFunc(slices.Clone(p.Warnings), past)
	return p
}
