package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-runner/platform"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/elevate"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/remote"
	"agent-runner/steps"
)

// take claims a turn, works it, and delivers the outcome. find names the turn afresh on each new tip,
// where it may have been changed, withdrawn or taken.
func (s *session) take(ctx context.Context, run RunOptions, find func() (*turn, error)) error {
	j, err := s.claim(ctx, run, find)
	if j == nil || err != nil {
		return err
	}
	if j.Report.State == handoff.Refused {
		s.conclude(ctx, j.Entry, j.entry, j.Report)
		s.catchUp(ctx)
		return nil
	}
	defer j.close()
	if err := j.start(ctx); err != nil {
		return err
	}
	if run.Claimed != nil {
		entry := describe(j.entry, nil)
		entry.State, entry.Agent, entry.Hint = handoff.Running, j.Report.By.Name, s.command("wait", j.Entry)
		run.Claimed(entry)
	}
	j.work(ctx)
	return j.settle(ctx)
}

// claim pushes a claim, or a refusal if the entry must not run. The job is nil if the turn is gone.
func (s *session) claim(ctx context.Context, run RunOptions, find func() (*turn, error)) (*job, error) {
	var j, journalled *job
	err := s.amend(ctx, func() (*change, error) {
		t, err := find()
		if j = nil; t == nil || err != nil {
			return nil, err
		}
		s.remote.ExpectPush(ctx)
		if j, err = s.prepare(ctx, *t, run); err != nil || t.hop.State == handoff.Running && j.Report.State == handoff.Running {
			return nil, err
		}
		if j.Report.State == handoff.Refused {
			return s.record(t.entry, j.Report), nil
		}
		c := s.record(t.entry, outcome.Report{State: handoff.Running, By: j.Report.By, At: j.Report.At, Run: j.Report.Run})
		c.prepared = func(commit git.Hash) error {
			// The id goes to disk first, so that the next run knows a claim that landed unseen.
			j.Claim, journalled = commit, j
			return s.store.Save(j.Record)
		}
		return c, nil
	})
	if errors.Is(err, remote.ErrUnconfirmed) {
		f := fault.Of(err)
		return nil, fault.Block(f.Cause, "the claim is not confirmed, so nothing ran: "+f.Reason, "run again: the claim is taken up if it did land")
	}
	if journalled != nil && (j == nil || j.Report.State == handoff.Refused) && err == nil {
		err = s.store.Forget(journalled.Record)
	}
	return j, err
}

// record returns the change that makes a report its recipient's outcome.
func (s *session) record(e *handoff.Entry, reports ...outcome.Report) *change {
	c := &change{edit: s.view.file.Edit()}
	for _, report := range reports {
		s.addRecord(c, e, report)
	}
	return c
}

func (s *session) addRecord(c *change, e *handoff.Entry, report outcome.Report) {
	if old := e.Outcome(report.By.Name); old != nil && (old.State.IsDue() || old.Run.ID == report.Run.ID) {
		report.Run.Unknown = old.Run.Unknown
	}
	c.edit.Supersede(e, report.By.Name, report.Redacted(s.redact).Block())
	c.subject = fmt.Sprintf("handoff: %s, %s: %s", report.State, report.By.Name, e.ID)
	if !slices.Contains(c.entries, e.ID) {
		c.entries = append(c.entries, e.ID)
	}
}

// newReport starts an outcome that this host writes for a recipient.
func (s *session) newReport(e *handoff.Entry, recipient steps.Agent, state handoff.State) outcome.Report {
	by := s.project.Complete(recipient)
	// Anyone may reopen or close, which says nothing of where the recipient is.
	if state != handoff.Due && state != handoff.Closed || by.Host == "" || by.OS == "" {
		by = here(by.Name)
	}
	return outcome.Report{State: state, By: by, At: time.Now(), Run: handoff.Run{ID: handoff.NewRunID(), Entry: e.Digest()}}
}

// prepare checks all that can be known before a claim, pulls, and plans.
func (s *session) prepare(ctx context.Context, t turn, run RunOptions) (*job, error) {
	if err := s.checkPlatform(t.entry, t.hop.Agent); err != nil {
		return nil, err
	}
	j := s.newJob(t, run)
	status, err := s.checkClean(ctx)
	if err == nil && !j.Carries {
		err = s.checkPushed(ctx)
	}
	if err == nil {
		err = s.checkSurvivors(ctx)
	}
	if err != nil {
		return nil, err
	}
	j.Untracked = status.Untracked
	if j.plan, err = s.planTurn(t, platform.Current(), j.From); err != nil {
		return nil, err
	}
	if len(j.plan.Refusals) > 0 {
		s.refuse(&j.Report, j.plan)
		return j, nil
	}
	if err := j.moveUp(ctx); err != nil {
		return nil, err
	}
	j.Report.Steps = listSteps(j.plan, j.From, outcome.NotRun)
	if t.entry.Unchecked.Line > 0 {
		j.Report.Note("Not checked", "the Expected field, which belongs to no step")
	}
	return j, j.checkHost(ctx)
}

func (s *session) newJob(t turn, run RunOptions) *job {
	record := &journal.Record{Phase: journal.Claiming, Entry: t.entry.ID, Base: s.tip, From: 1, SkipGate: run.SkipGate, GateAfter: t.entry.GateAfter}
	record.Report = s.newReport(t.entry, t.hop.Agent, handoff.Running)
	if earlier := t.unstarted; earlier != nil {
		record.From, record.Resumes, record.Report.Notes = earlier.From, earlier.Resumes, earlier.Report.Notes
		record.Judged, record.Carries = earlier.Judged, earlier.Carries
		record.Report.Run.ID, record.Report.Run.Left = earlier.ID(), earlier.Report.Run.Left
		if t.hop.State == handoff.Running {
			record.Claim = s.tip
		}
		if earlier.Report.Run.Entry != t.entry.Digest() && earlier.Resumes != "" {
			t.entry.Problems = append(t.entry.Problems, handoff.Problem{Line: t.entry.Line, Reason: "the entry was edited while it was being resumed", Hint: s.command("retry", t.entry.ID)})
		}
	}
	record.Report.Run.Step, record.Report.Sent = record.From-1, t.entry.Baseline()
	s.checkout.Author = record.Report.By.Name
	return &job{session: s, Record: record, entry: t.entry, stepTimeout: run.StepTimeout}
}

// checkHost looks for what would fail late for no fault of the work: a missing tool, a password prompt.
func (j *job) checkHost(ctx context.Context) error {
	toolchain, err := j.theGate(ctx).Ready(ctx)
	if err != nil && !j.SkipGate {
		return err
	}
	host := j.describeHost(ctx)
	j.Report.Host = strings.TrimSuffix(fmt.Sprintf("%s %s, %s", host.Release, host.Arch, toolchain), ", ")
	asked, before := map[string]bool{}, ""
	for _, command := range commandsAhead(j.plan, j.From) {
		for _, use := range command.Elevators {
			if key := fmt.Sprint(use); !asked[key] {
				asked[key] = true
				if err := elevate.Check(ctx, use, j.elevationDir(command), j.Env); err != nil {
					return err
				}
			}
		}
		if _, err := os.Stat(j.isoDir()); err != nil && isPreflight(command) && !strings.Contains(before, filepath.Base(j.isoDir())) {
			return fault.Block("iso-dir", "the preflight's directory is missing: "+j.isoDir(), "clone the ISO checkout there, or mend dir under [iso]")
		}
		before += command.Script + "\n"
	}
	return nil
}

func isPreflight(command steps.Command) bool {
	return slices.ContainsFunc(command.Parts, func(p steps.Part) bool { return p.Preflight })
}

func (j *job) elevationDir(command steps.Command) string {
	if _, err := os.Stat(j.isoDir()); err == nil && isPreflight(command) {
		return j.isoDir()
	}
	return j.checkout.Root
}

func (s *session) isoDir() string {
	if s.project.ISODir == "" {
		return s.checkout.Root
	}
	return config.Expand(s.project.ISODir, s.getenv("HOME"), s.checkout.Root)
}
