package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agent-runner/platform"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
)

// ResumeOptions say how to go on with an entry.
type ResumeOptions struct {
	RunOptions
	// Note is the agent's account of what it did.
	Note string
	// Fail ends the entry as failed instead.
	Fail bool
	// Rebase puts the agent's commits on top of the remote, whatever has changed there.
	Rebase bool
	// WithoutSideBranch goes on without the commits that the stopped run left on its side branch.
	WithoutSideBranch bool
}

// Resume claims a stopped entry again and goes on: after a manual step from the next, after a failed
// or interrupted step from that step. What the agent committed is gated and pushed first.
func Resume(ctx context.Context, options Options, id string, how ResumeOptions) Result {
	return within(ctx, options, func(s *session) error {
		if err := s.begin(ctx, how.RunOptions); err != nil {
			return err
		}
		defer func() { s.track(ctx, s.project.Branch, s.tip) }()
		// What was recovered is news that the agent has not seen, so it is no basis for going on.
		if s.concluded && slices.ContainsFunc(s.result.Entries, func(e Entry) bool { return handoff.Mentions(e.ID, id) && e.State != handoff.Interrupted }) {
			return nil
		}
		s.mentionRecovered()
		find := s.resumable(ctx, id, how)
		t, err := find()
		switch {
		case err != nil:
			return err
		case how.Fail:
			return s.giveUpOn(ctx, find, how.Note)
		}
		if err := s.leaveDetour(ctx, t); err != nil {
			return err
		}
		if s.DryRun {
			s.result.Raise(Planned, "nothing was run", "")
			return s.previewTurn(*t, platform.Current(), t.unstarted.From, how.SkipGate)
		}
		if _, err := s.checkClean(ctx); err != nil {
			return err
		}
		if err := s.takeBack(ctx, t, how.WithoutSideBranch); err != nil {
			return err
		}
		if err := s.publishFix(ctx, t, how); err != nil {
			return err
		}
		return s.take(ctx, how.RunOptions, find)
	})
}

// publishFix pushes the agent's own commits, once they have passed the gate.
// If the gate comes after steps that are still to run, the commits wait for it.
func (s *session) publishFix(ctx context.Context, t *turn, how ResumeOptions) error {
	if pushed, err := s.contains(ctx, s.tip, s.head); pushed || err != nil {
		return err
	}
	if t.entry.GateAfter && s.hasCommandsAhead(t) {
		t.unstarted.Carries = true
		return s.update(ctx, how.Rebase)
	}
	if how.SkipGate {
		return unconfirmed(s.publish(ctx, how.Rebase, func() error { return nil }), "run the same command again")
	}
	g, err := s.publishGated(ctx, how.Rebase, false)
	if err == nil {
		s.gates.handed, s.result.Gate, s.result.Baseline = &g, nil, nil
	}
	return err
}

func (s *session) hasCommandsAhead(t *turn) bool {
	return len(commandsAhead(s.planOn(*t, platform.Current()), t.unstarted.From)) > 0
}

// giveUpOn ends a stopped hop as failed, on the agent's word.
func (s *session) giveUpOn(ctx context.Context, find func() (*turn, error), note string) error {
	var report outcome.Report
	var t *turn
	err := s.amend(ctx, func() (_ *change, err error) {
		if t, err = find(); err != nil {
			return nil, err
		}
		stop := t.hop.Outcome
		report = s.newReport(t.entry, t.hop.Agent, handoff.Failed)
		report.Run.Entry, report.Run.Step, report.Run.Next = cmp.Or(stop.Run.Entry, report.Run.Entry), stop.Run.Step, stop.Run.Next
		report.Run.Left = stop.Run.Left
		if report.Reason = fmt.Sprintf("the agent ended it at step %d", stop.Run.Step); note != "" {
			report.Reason += ": " + note
		}
		return s.record(t.entry, report), nil
	})
	if err != nil || s.DryRun {
		s.result.Raise(Planned, "would end it as failed", "")
		return unconfirmed(err, "runner status shows whether it did")
	}
	s.conclude(ctx, t.entry.ID, t.entry, report)
	if stop := t.hop.Outcome; stop.Baseline != nil {
		s.notify().final(ctx, &journal.Record{Entry: t.entry.ID, Base: stop.Baseline.Commit, Report: report})
	}
	s.catchUp(ctx)
	return nil
}
