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
	refusal := notFor(me, e)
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
	plan := s.planOn(t, platform.Current())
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
	s.noteMissing(record, "Missing", missing)
	return record, nil
}
