package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

func (r *relay) elsewhere() bool { return r.Platform != "" && r.Platform != platform.Current() }

// previewAgents returns the agents of the system that is previewed, if they have work and --as names nobody.
func (r *relay) previewAgents(ctx context.Context) names {
	if !r.elsewhere() || r.As != "" {
		return nil
	}
	var theirs names
	for _, agent := range r.everyone(r.view.file) {
		if agent.OS == r.Platform {
			theirs = theirs.with(agent.Name)
		}
	}
	if turns, _ := r.queue(ctx, theirs); len(turns) == 0 && r.chosenName() != "" {
		return nil
	}
	return theirs
}

// preview is a relay that stops at the plan.
func (r *relay) preview(ctx context.Context, turns []turn) (err error) {
	if r.result.Pull, err = r.checkout.Between(ctx, r.head, r.tip); err != nil {
		return err
	}
	if len(turns) == 0 {
		return r.rest(ctx)
	}
	r.result.Raise(Planned, "nothing was run", "")
	for _, t := range turns {
		if t.heldBy != nil {
			continue
		}
		if err := r.checkPlatform(t.entry, t.hop.Agent); err != nil && !r.elsewhere() {
			r.result.fail(err)
		} else if err := r.previewTurn(t, cmp.Or(r.Platform, platform.Current()), r.newJob(t, r.RunOptions).From, r.SkipGate); err != nil {
			return err
		}
	}
	if r.tellHeld(turns); r.elsewhere() {
		return nil
	}
	return r.previewHost(ctx)
}

func (s *session) previewTurn(t turn, os platform.OS, from int, skipGate bool) error {
	plan, err := s.planTurn(t, os, from)
	if err != nil {
		return err
	}
	report := outcome.Report{State: handoff.Due, By: s.project.Complete(t.hop.Agent), Steps: listSteps(plan, from, outcome.Planned)}
	stop := slices.IndexFunc(plan.Steps, func(step steps.Step) bool { return step.Number >= from && step.Kind == steps.Manual })
	switch {
	case len(plan.Refusals) > 0:
		s.refuse(&report, plan)
		report.Steps = listSteps(plan, from, outcome.NotRun)
		s.result.Raise(Refused, "would be refused: "+report.Reason, report.Hint)
	case len(plan.Steps) == 0 && from == 1:
		report.Note("Stops", "after the gate, for an agent, since there are no steps")
	case stop >= 0:
		report.Note("Stops", fmt.Sprintf("at step %d, for an agent", stop+1))
	}
	for _, w := range plan.Warnings {
		s.result.warn(s.locate(w))
	}
	if slices.ContainsFunc(commandsAhead(plan, from), isPreflight) {
		report.Note("Preflight", "runs in "+cmp.Or(s.project.ISODir, "."))
	}
	s.tell(t.entry.ID, t.entry, report)
	entry := &s.result.Entries[len(s.result.Entries)-1]
	if entry.GateSkipped = skipGate; !skipGate {
		entry.Gate, err = s.plannedStages(s.tip)
	}
	return err
}

// previewHost makes the checks of this host that run nothing but git.
func (r *relay) previewHost(ctx context.Context) error {
	if _, err := r.checkClean(ctx); err != nil {
		return err
	}
	if err := cmp.Or(r.checkPushed(ctx), r.checkSurvivors(ctx)); err != nil {
		return err
	}
	if err := r.checkout.CanFastForward(ctx, r.head, r.tip); err != nil {
		return cannotPull(err)
	}
	hasCargo, err := r.checkout.Has(r.tip, "Cargo.toml")
	if _, missing := shell.LookPath("cargo", r.Env); missing != nil && hasCargo && r.project.Gate == nil && !r.SkipGate {
		return fault.Block("toolchain", "cargo is not installed, or not on PATH", "install Rust with rustfmt and clippy")
	}
	return err
}
