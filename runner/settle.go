package runner

import (
	"context"
	"fmt"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
)

// settle takes a job whose steps are over to a confirmed outcome. Each phase is journalled first:
// if the link is down, the next run goes on from there without redoing the work.
func (j *job) settle(ctx context.Context) error {
	if j.Phase == journal.Working {
		j.Phase, j.Report.At = journal.Landing, time.Now()
		if j.Commits.Aside == "" {
			j.Commits.Local, j.Commits.Head = "", ""
		}
		j.saveOrWarn()
	}
	// An interrupted run must still say so.
	linger, done := lingering(ctx)
	defer done()
	var err error
	if j.Phase == journal.Landing {
		err = j.finish(ctx, linger)
	}
	if err == nil {
		err = j.deliver(linger)
	}
	if err != nil {
		j.tell(j.Entry, j.entry, j.Report)
		return j.undelivered(err)
	}
	return nil
}

// saveOrWarn is for when the work is done: with a full disk, the result can still reach the remote.
func (j *job) saveOrWarn() {
	if err := j.save(); err != nil {
		j.result.warn(err.Error())
	}
}

func (j *job) undelivered(err error) error {
	f := fault.Of(err)
	if f.Kind == fault.Invalid {
		j.result.warn(fmt.Sprintf("the outcome of %q is kept in the journal until this is mended", j.Entry))
		return err
	}
	return &fault.Error{
		Kind: fault.Undelivered, Cause: f.Cause, Reason: fmt.Sprintf("the outcome of %q (%s) is not confirmed on the remote: %s", j.Entry, j.Report.State, f.Reason),
		Hint: "the next runner relay delivers it and runs no step again; " + f.Hint,
	}
}

// finish deals with what the steps left in the checkout.
func (j *job) finish(ctx, linger context.Context) error {
	if j.Commits.Head == "" {
		if err := j.collect(ctx, linger); err != nil {
			return err
		}
	}
	gates := len(j.Report.Gates)
	trouble, err := j.landOrKeep(ctx)
	if err != nil {
		return err
	}
	j.failAfterSteps(trouble)
	if len(j.Report.Gates) > gates && !j.recovered {
		j.tidyAfterGate(linger)
	}
	j.Phase = journal.Delivering
	if j.Commits.Head != j.Claim {
		j.Report.At = time.Now()
		j.saveOrWarn()
	}
	return nil
}

func (j *job) landOrKeep(ctx context.Context) (trouble string, err error) {
	gateDue := j.GateAfter && !j.SkipGate && len(j.Report.Gates) == 0
	switch {
	case j.Commits.Head == j.Claim && gateDue && j.Report.State == handoff.Passed:
		return j.gateCommit(ctx, j.Claim, true)
	case j.Commits.Head == j.Claim:
		return "", nil
	case gateDue && j.Report.State == handoff.NeedsAgent:
		j.Report.Note("Commits", "not gated or pushed yet; they are in this host's checkout, up to "+j.Commits.Head.Short()+", for runner resume")
		j.Report.Run.Left.Unpushed = j.Commits.Head
		return "", nil
	}
	return j.land(ctx)
}

// failAfterSteps fails a run for something that went wrong once its steps were over, so that resuming repeats none.
func (j *job) failAfterSteps(trouble string) {
	switch {
	case trouble == "":
	case j.Report.State == handoff.NeedsAgent:
		j.Report.End(handoff.Failed, trouble)
	case j.Report.State == handoff.Passed:
		j.Report.End(handoff.Failed, trouble)
		if last := len(j.Report.Steps) - 1; last >= 0 && j.Report.Steps[last].Reason == pushedByRelay {
			j.Report.Steps[last].State, j.Report.Steps[last].Reason = outcome.Failed, "the commits were not pushed to "+j.upstream()
		}
	}
}
