package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/shellstate"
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
	return len(commandsAhead(s.plan(s.roster(s.view.file), t.entry, t.hop.Agent, platform.Current()), t.unstarted.From)) > 0
}

// resumable returns a function that finds the hop to resume on the current tip. It is always the same
// stop that is resumed: if another clone got there first, its next stop is not this agent's to pass.
func (s *session) resumable(ctx context.Context, id string, how ResumeOptions) func() (*turn, error) {
	var record *journal.Record
	return func() (*turn, error) {
		t, err := s.stoppedTurn(id)
		if err != nil || t.hop.State == handoff.Running {
			return t, err
		}
		stop := t.hop.Outcome
		if record != nil && record.Resumes != cmp.Or(stop.Run.ID, handWritten) {
			return nil, fault.Reject(fmt.Sprintf("%q was resumed elsewhere just now", t.entry.ID), "runner status shows where it stands")
		}
		if !how.Fail {
			if err := s.checkUnedited(ctx, t.entry, stop); err != nil {
				return nil, err
			}
		}
		if record == nil {
			if record, err = s.resumption(*t, how); err != nil {
				return nil, err
			}
		}
		record.Report.Run.Entry, t.unstarted = t.entry.Digest(), record
		return t, nil
	}
}

// handWritten stands for the run id of an outcome that has none.
const handWritten handoff.RunID = "by-hand"

func (s *session) stoppedTurn(id string) (*turn, error) {
	if err := s.read(); err != nil {
		return nil, err
	}
	e, err := s.findCurrent(id)
	if err != nil {
		return nil, err
	}
	me, err := s.whoAmI()
	if err != nil {
		return nil, err
	}
	records, err := s.store.Records()
	if err != nil {
		return nil, err
	}
	refusal := fault.Reject(fmt.Sprintf("%q is for %s, not for %s", e.ID, handoff.FormatRoute(e.Route), outcome.List(me)), "choose the agent with --as")
	for _, hop := range e.Hops() {
		t := turn{entry: e, hop: hop, unstarted: unstartedClaim(records, e, hop)}
		switch {
		case !me.has(hop.Agent.Name):
		case slices.Contains([]State{handoff.NeedsAgent, handoff.Failed, handoff.Interrupted}, hop.State), hop.State == handoff.Running && t.unstarted != nil:
			return &t, s.checkPlatform(e, hop.Agent)
		case hop.State.IsDue():
			refusal = fault.Reject(fmt.Sprintf("%q has not been started", e.ID), s.command("relay --entry", e.ID))
		default:
			refusal = fault.Reject(fmt.Sprintf("%q is %s for %s, so there is nothing to resume", e.ID, hop.State, hop.Agent.Name), s.command("retry", e.ID)+" starts it over")
		}
	}
	return nil, refusal
}

// checkUnedited refuses to go on by step number in a list that has changed since.
func (s *session) checkUnedited(ctx context.Context, e *handoff.Entry, stop *handoff.Outcome) error {
	if stop.Run.Entry == e.Digest() || stop.Run.ID == "" {
		return nil
	}
	claim, err := s.checkout.Introducing(ctx, s.tip, s.project.HandoffFile, "id="+string(stop.Run.ID))
	if err != nil {
		return err
	}
	if then, _ := s.tracer.At(claim).Claimed(stop.Run.ID); len(then) > 0 && then[0].Text(handoff.Steps) == e.Text(handoff.Steps) {
		return nil
	}
	s.result.Raise(Refused, fmt.Sprintf("the steps of %q were edited after it stopped, so their numbers may mean something else", e.ID), s.command("retry", e.ID)+" runs the new steps from the start")
	return errTold
}

var removal = regexp.MustCompile(`\b(rm|rmdir|mv|shred|truncate|clean|reset)\b|-delete\b`)

// resumption returns the record from which a resumed job starts.
func (s *session) resumption(t turn, how ResumeOptions) (*journal.Record, error) {
	stop := t.hop.Outcome
	record := &journal.Record{From: stop.ResumeAt(), Resumes: cmp.Or(stop.Run.ID, handWritten), Report: s.newReport(t.entry, t.hop.Agent, handoff.Running)}
	record.Judged, record.Report.Run.Left = stop.State == handoff.NeedsAgent, stop.Run.Left
	records, err := s.store.Records()
	for _, earlier := range records {
		if earlier.Phase == journal.Claiming && earlier.Resumes == record.Resumes && earlier.Entry == t.entry.ID {
			record.Report.Run.ID = earlier.ID() // that claim may still land
		}
	}
	record.Report.Note("Resumed", fmt.Sprintf("from step %d, after it was %s", record.From, stop.State))
	if how.Note != "" {
		record.Report.Note("Note", how.Note)
	}
	if _, absent := os.Stat(s.stateDir(record.Resumes)); absent == nil || how.Fail || err != nil {
		return record, err
	}
	plan := s.plan(s.roster(s.view.file), t.entry, t.hop.Agent, platform.Current())
	lost, ahead := shellstate.SetBefore(plan, record.From), commandsAhead(plan, record.From)
	if len(lost.Names) == 0 || len(ahead) == 0 {
		return record, nil
	}
	missing := "this clone lacks the shell state of the earlier steps: " + outcome.List(lost.Names)
	for _, command := range ahead {
		if removal.MatchString(command.Script) && lost.Affects(command.Script) {
			s.result.Raise(Refused, missing+"; without it, a later step could remove the wrong files", "resume from the checkout that ran it, or "+s.command("retry", t.entry.ID))
			return nil, errTold
		}
	}
	s.result.warn(missing)
	record.Report.Note("Missing", missing)
	return record, nil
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
