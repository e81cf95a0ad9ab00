package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps/shell"
)

// recover finds the remote's tip, and settles every job that an earlier run left in the journal. It runs no step.
func (s *session) recover(ctx context.Context) error {
	if s.connect() == nil { // fetch reports what went wrong
		s.remote.Warm(ctx)
	}
	records, err := s.store.Records()
	if err != nil {
		return err
	}
	var jobs []*job
	for _, record := range records {
		if record.Phase != journal.Claiming && s.DryRun {
			s.result.warn(fmt.Sprintf("a run of %q is in progress, or its outcome is still to be delivered", record.Entry))
		} else if record.Phase != journal.Claiming {
			j := &job{session: s, Record: record, recovered: true}
			j.openLog()
			defer j.close()
			j.endSurvivor()
			jobs = append(jobs, j)
		}
	}
	if err = s.fetch(ctx); err == nil && len(records) > 0 {
		err = s.read()
	}
	for _, j := range jobs {
		if err != nil {
			s.tell(j.Entry, nil, j.Report)
			return j.undelivered(err)
		}
		s.checkout.Author = j.Report.By.Name
		if err := j.settle(ctx); err != nil {
			return err
		}
	}
	if err != nil || s.DryRun {
		return err
	}
	if err := s.forgetLostClaims(records); err != nil {
		return err
	}
	return s.sendOutbox(ctx)
}

// mentionRecovered turns what recover has delivered into warnings, for a command whose result is about something else.
func (s *session) mentionRecovered() {
	for _, e := range s.result.Entries {
		s.result.warn(strings.TrimSuffix(fmt.Sprintf("an earlier run left %q unfinished, and it is now %s on %s: %s", e.ID, e.State, s.upstream(), e.Reason), ": "))
	}
	s.result.Verdict, s.result.Reason, s.result.Hint = Idle, "", ""
	s.result.Entries, s.result.Text, s.result.Commit = []Entry{}, "", ""
}

// endSurvivor ends whatever a killed run left running, and marks that run as interrupted.
func (j *job) endSurvivor() {
	if j.Process == nil && j.Phase != journal.Working {
		return
	}
	if j.Process != nil {
		j.keepSurvivors(j.Process.Stop())
		j.Process = nil
	}
	const how = "the runner was killed, or the host went down"
	switch run := j.Report.Run; {
	case j.Phase != journal.Working:
	case run.Next > 0 || run.Step == 0:
		j.Report.End(handoff.Interrupted, fmt.Sprintf("stopped before step %d: %s", max(run.Next, 1), how))
	default:
		item := &j.Report.Steps[run.Step-1]
		item.State, item.Interrupted, item.Reason = outcome.Failed, true, how+"; how far the step got is unknown"
		j.failStep(item)
	}
	j.saveOrWarn()
}

// forgetLostClaims drops the claims that did not land and no longer can. One that did land is taken up
// by the queue, and on an unmoved tip a claim may still arrive.
func (s *session) forgetLostClaims(records []*journal.Record) error {
	for _, record := range records {
		if record.Phase != journal.Claiming || record.Base == s.tip {
			continue
		}
		_, outcomes := s.view.file.Claimed(record.ID())
		if !slices.ContainsFunc(outcomes, func(o *handoff.Outcome) bool { return o.State == handoff.Running && !o.Earlier() }) {
			if err := s.store.Forget(record); err != nil {
				return err
			}
		}
	}
	return nil
}

type survivorList struct {
	Processes []shell.Process `json:"processes"`
}

func (s *session) survivorSlot() journal.Slot[survivorList] {
	return journal.NewSlot[survivorList](s.store, "survivors.json")
}

func processNames(processes []shell.Process) string {
	var list []string
	for _, p := range processes {
		list = append(list, p.String())
	}
	return outcome.List(list)
}

// keepSurvivors records processes that could not be ended. They block the checkout while they live.
func (j *job) keepSurvivors(processes []shell.Process) {
	if len(processes) == 0 {
		return
	}
	j.Report.Note("Still running", processNames(processes)+", which could not be signalled; this checkout is blocked while they live")
	list := j.survivorSlot().Cached()
	if err := j.survivorSlot().Save(survivorList{append(list.Processes, processes...)}); err != nil {
		j.result.warn(err.Error())
	}
}

func (s *session) checkSurvivors(context.Context) error {
	list, err := s.survivorSlot().Load()
	if err != nil || len(list.Processes) == 0 {
		return err
	}
	if alive := slices.DeleteFunc(list.Processes, func(p shell.Process) bool { return !p.Alive() }); len(alive) > 0 {
		return fault.Block("survivors", "processes of an earlier step are still running: "+processNames(alive), fmt.Sprintf("wait for them, or end them: sudo kill %d", alive[0].PID))
	}
	if s.DryRun {
		return nil
	}
	return s.survivorSlot().Clear()
}
