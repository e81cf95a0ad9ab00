package runner

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/logs"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/remote"
)

// delivery is where an outcome ended up.
type delivery int

const (
	inPlace  delivery = iota // it decides for its recipient
	late                     // it is on record as an Earlier Outcome
	homeless                 // the entry is gone
)

// deliver pushes the outcome, and forgets the job once the remote has it.
func (j *job) deliver(ctx context.Context) error {
	j.polish()
	var where delivery
	bare := false
	decide := func() (c *change, _ error) {
		c, where = j.place(bare)
		return c, nil
	}
	err := j.amend(ctx, decide)
	// A server that scans for secrets would refuse the same text for ever, and with it all later work.
	if bare = remote.Refused(err); bare {
		reason := fault.Of(err).Reason
		if err = j.amend(ctx, decide); err == nil {
			j.result.warn("the outcome went without its details, which the log has: " + reason)
		}
	}
	if err != nil {
		return err
	}
	block := j.Report.Redacted(j.redact).Block()
	fmt.Fprintf(j.log, "\n==> outcome: %s\n%s\n", block.First, strings.Join(block.Lines, "\n"))
	for _, a := range j.Report.Artifacts {
		fmt.Fprintf(j.log, "%s  %s (%d bytes)\n", a.SHA256, a.Path, a.Bytes)
	}
	if where == homeless { // the log will be its only copy
		if err := j.log.Sync(); err != nil {
			return err
		}
	}
	if err := j.store.Forget(j.Record); err != nil {
		j.result.warn(err.Error())
	}
	j.report(ctx, where)
	if j.checkout.Branch(ctx) == j.project.Branch && j.Commits.Local == j.head {
		j.catchUp(ctx)
	}
	j.prune()
	return nil
}

// polish adds what to do next, and drops from the Run line what goes without saying.
func (j *job) polish() {
	r := &j.Report
	if plain := (handoff.Outcome{State: r.State, Run: handoff.Run{Step: r.Run.Step}}); r.State == handoff.Passed || r.Run.Next == plain.ResumeAt() {
		r.Run.Next = 0
	}
	switch r.State {
	case handoff.Passed:
		r.Run.Left = handoff.Left{}
	case handoff.NeedsAgent:
		r.Hint = j.command("resume", j.Entry) + " --note 'what you did'"
	case handoff.Interrupted:
		r.Hint = j.command("resume", j.Entry)
	case handoff.Failed:
		r.Hint = j.command("logs", j.Entry)
	}
	if err := j.log.Err(); err != nil {
		r.Note("Log", "incomplete: "+err.Error())
	}
}

// place decides where on the tip the outcome belongs. The change is nil if there is nothing to write.
func (j *job) place(bare bool) (*change, delivery) {
	e, claim := j.findClaim()
	switch {
	case e == nil:
		return nil, homeless
	case claim != nil && claim.State != handoff.Running && claim.Earlier():
		return nil, late
	case claim != nil && claim.State != handoff.Running:
		return nil, inPlace // a push that was not confirmed has landed
	}
	if e.Digest() != j.Report.Run.Entry {
		j.Report.Note("Edited", "the entry was changed while it ran; this outcome is for the earlier text, as commit "+j.Base.Short()+" has it")
	}
	report := j.Report
	if bare {
		report = report.Bare()
	}
	current := e.Outcome(j.Report.By.Name)
	_, recipient := e.Recipient(j.Report.By.Name)
	// An entry whose claim was wiped out has no outcome, and would be run a second time.
	if current == claim && (claim != nil || recipient && len(e.Closers()) == 0) {
		return j.record(e, report), inPlace
	}
	c := &change{edit: j.view.file.Edit(), subject: fmt.Sprintf("handoff: %s (late), %s: %s", j.Report.State, j.Report.By.Name, e.ID), entries: []string{e.ID}}
	if block := report.Redacted(j.redact).Block(); claim != nil {
		c.edit.Replace(e, claim, handoff.EarlierOutcome, block)
	} else {
		c.edit.Append(e, handoff.EarlierOutcome, block)
	}
	return c, late
}

// findClaim returns the job's entry as the tip has it, and the outcome in it with the job's id. Either may be nil.
// A claim that was copied, or left under another entry's heading, does not make that entry the job's.
func (j *job) findClaim() (*handoff.Entry, *handoff.Outcome) {
	holders, outcomes := j.view.file.Claimed(j.ID())
	for i, e := range holders {
		if e.ID == j.Entry {
			return e, outcomes[i]
		}
	}
	if e := j.view.file.Get(j.Entry, j.Report.Run.Entry); e != nil {
		return e, nil
	}
	then := j.tracer.At(j.Claim)
	for i, e := range holders {
		if then.Get(e.ID, "") == nil {
			return e, outcomes[i] // renamed
		}
	}
	return nil, nil
}

func (j *job) report(ctx context.Context, where delivery) {
	e, _ := j.findClaim()
	j.conclude(ctx, j.Entry, e, j.Report)
	j.notify().final(ctx, j.Record)
	switch where {
	case late:
		j.result.warn(fmt.Sprintf("%q was closed or taken over while it ran, so this result is kept as an Earlier Outcome", j.Entry))
	case homeless:
		reason := fmt.Sprintf("%q was removed from %s while it ran; its outcome (%s) is kept in the logs", j.Entry, j.project.HandoffFile, j.Report.State)
		if !j.result.Raise(Failed, reason, j.command("logs", j.Entry)) {
			j.result.warn(reason)
		}
	}
}

// conclude tells the caller and the webhook of an outcome that the remote has.
func (s *session) conclude(ctx context.Context, id string, e *handoff.Entry, report outcome.Report) {
	s.tell(id, e, report)
	s.concluded = true
	reason := report.Reason
	if report.State == handoff.Passed {
		reason = "the outcome is on " + s.upstream()
	}
	s.result.Raise(Verdict(report.State), reason, report.Hint)
	s.notify().post(ctx, Result{Verdict: Verdict(report.State), Reason: reason, Hint: report.Hint, Entries: s.result.Entries[len(s.result.Entries)-1:], Agents: []string{report.By.Name}})
}

// prune removes logs past their limits, and shell state that nobody will resume.
func (j *job) prune() {
	logs.Prune(j.logDir(), logs.Default)
	if j.Report.State == handoff.Passed {
		os.RemoveAll(j.stateDir(j.ID()))
	}
	states, _ := os.ReadDir(j.store.Path("shell"))
	for _, state := range states {
		if info, err := state.Info(); err == nil && time.Since(info.ModTime()) > logs.Default.Age {
			os.RemoveAll(j.stateDir(handoff.RunID(state.Name())))
		}
	}
}
