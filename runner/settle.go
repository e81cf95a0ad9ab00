package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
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
	if j.Commits.Head != j.Claim {
		j.Report.At = time.Now()
		j.Phase = journal.Delivering
		j.saveOrWarn()
	}
	j.Phase = journal.Delivering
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
			j.Report.Steps[last].State = outcome.Failed
		}
	}
}

// collect looks at what the steps did to the checkout, and notes which commits are theirs.
func (j *job) collect(ctx, linger context.Context) error {
	status, err := j.checkout.Status(linger)
	if err != nil {
		return err
	}
	if fresh := slices.DeleteFunc(slices.Clone(status.Untracked), func(p string) bool { return slices.Contains(j.Untracked, p) }); len(fresh) > 0 {
		j.Report.Note("New untracked files", outcome.List(fresh))
	}
	j.head = status.Head
	j.tidy(linger, status, j.project.Leftovers)
	head := j.head
	if status.Branch != j.project.Branch {
		if err := j.comeBack(ctx, status); err != nil {
			return err
		}
		if head, err = j.checkout.Resolve("refs/heads/" + j.project.Branch); err != nil {
			return err
		}
	}
	if head != j.Claim && j.recovered && !j.checkout.MovedBy(linger, j.project.Branch, j.reflogAction()) {
		j.Report.Note("Commits", "someone else has moved the checkout since, so any that the steps made are left there")
		head = j.Claim
	}
	j.Commits.Local, j.Commits.Head = cmp.Or(head, j.Claim), cmp.Or(head, j.Claim)
	return nil
}

// tidy does with changed tracked files what the project has asked for.
func (j *job) tidy(ctx context.Context, status checkout.Status, policy config.Leftovers) {
	if len(status.Changed) == 0 {
		return
	}
	files := outcome.List(status.Changed)
	message := (&change{subject: "handoff: left by " + j.Entry, entries: []string{j.Entry}}).message(j.project.HandoffFile)
	label, fate := "Changed and not committed", files
	var err error
	switch {
	case j.checkout.Operation() != "" || policy == config.Keep:
	case policy == config.Commit && status.Branch == j.project.Branch:
		var commit Hash
		if commit, err = j.checkout.CommitTracked(ctx, message); err == nil {
			j.head, label, fate = commit, "Leftovers", fmt.Sprintf("%s, in commit %s", files, commit)
		}
	default:
		var stash Hash
		if stash, err = j.checkout.Stash(ctx, "runner: left by "+j.Entry); stash != "" {
			label, fate = "Stashed", fmt.Sprintf("%s, in stash %s on this host", files, stash)
		}
	}
	if err != nil {
		fate += "; " + err.Error()
	}
	if i := slices.IndexFunc(j.Report.Notes, func(n Note) bool { return n.Label == "Stashed" }); i >= 0 && label == "Stashed" {
		fate = j.Report.Notes[i].Text + "; " + fate
	}
	j.Report.Note(label, fate)
}

// tidyAfterGate deals with what the last gate changed, such as Cargo.lock. It is too late to commit that.
func (j *job) tidyAfterGate(ctx context.Context) {
	policy := j.project.Leftovers
	if policy == config.Commit {
		policy = config.Stash
	}
	if status, err := j.checkout.Status(ctx); err == nil {
		j.tidy(ctx, status, policy)
	}
}

// comeBack gates the other code that the steps checked out, and returns to the branch, so that later entries can run.
func (j *job) comeBack(ctx context.Context, status checkout.Status) error {
	if j.recovered {
		return nil // it may be a person who has switched
	}
	trouble, err := j.gateCommit(ctx, status.Head, false)
	if err != nil {
		return err
	}
	j.failAfterSteps(trouble)
	where := fmt.Sprintf("%s, on %s, which the runner does not push", status.Head, cmp.Or(status.Branch, "a detached HEAD"))
	if j.Report.State != handoff.NeedsAgent && j.checkout.Operation() == "" {
		if status.Branch == "" {
			err = j.checkout.SetRef(context.WithoutCancel(ctx), "refs/agent-runner/"+string(j.ID()), status.Head)
		}
		if err == nil && j.checkout.Switch(ctx, j.project.Branch) == nil {
			where += "; the checkout is back on " + j.project.Branch
			j.head, err = j.checkout.Resolve("HEAD")
		}
	}
	j.Report.Note("Final commit", where)
	return err
}
