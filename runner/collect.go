package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
)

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
	// After a kill, a person may have edited the files since.
	if stash := j.tidy(linger, status, !j.recovered); stash != "" {
		j.Report.Run.Left.Stash = cmp.Or(j.Report.Run.Left.Stash, stash)
	}
	head := j.head
	if status.Branch != j.project.Branch {
		if err := j.comeBack(ctx, status); err != nil {
			return err
		}
		if head, err = j.checkout.Resolve("refs/heads/" + j.project.Branch); err != nil {
			return err
		}
	}
	if own, foreign := j.whoMoved(linger, head); foreign {
		j.Report.Note("Commits", "someone else has moved the checkout meanwhile, so none were pushed; they are left there, up to "+head.Short())
		if head = j.Claim; own {
			j.failAfterSteps(mixedCommits)
		}
	}
	j.Commits.Local, j.Commits.Head = cmp.Or(head, j.Claim), cmp.Or(head, j.Claim)
	return nil
}

const mixedCommits = "someone else committed in the checkout during the run, so nothing was pushed"

// whoMoved tells who took the branch to head: the job, or someone whose commits are not the runner's to publish, or both.
func (j *job) whoMoved(ctx context.Context, head Hash) (own, foreign bool) {
	start := cmp.Or(j.Commits.Start, j.Claim)
	if head == start {
		return j.Carries, false
	}
	ours, others := j.checkout.Moves(ctx, j.project.Branch, start, j.reflogAction())
	if len(ours)+len(others) == 0 { // without a reflog, only the time that has passed casts doubt
		return true, j.recovered
	}
	fetched, _ := j.checkout.Resolve(j.trackingRef(j.project.Branch))
	return len(ours) > 0 || j.Carries, slices.ContainsFunc(others, func(commit Hash) bool {
		public, _ := j.contains(ctx, fetched, commit)
		return !public
	})
}

// tidy does with changed tracked files what the project has asked for, and returns the stash if it made one.
// Without mayCommit, it stashes what it would have committed.
func (j *job) tidy(ctx context.Context, status checkout.Status, mayCommit bool) (stash Hash) {
	if len(status.Changed) == 0 {
		return ""
	}
	policy := j.project.Leftovers
	files := outcome.List(status.Changed)
	message := (&change{subject: "handoff: left by " + j.Entry, entries: []string{j.Entry}}).message(j.project.HandoffFile)
	label, fate := "Changed and not committed", files
	var err error
	switch {
	case j.checkout.Operation() != "" || policy == config.Keep:
	case policy == config.Commit && mayCommit && status.Branch == j.project.Branch:
		var commit Hash
		if commit, err = j.checkout.CommitTracked(ctx, message); err == nil {
			j.head, label, fate = commit, "Leftovers", fmt.Sprintf("%s, in commit %s", files, commit)
		}
	default:
		if stash, err = j.checkout.Stash(ctx, "runner: left by "+j.Entry); stash != "" {
			label, fate = "Stashed", fmt.Sprintf("%s, in stash %s on this host", files, stash)
		}
	}
	if err != nil {
		fate += "; " + err.Error()
	}
	if i := slices.IndexFunc(j.Report.Notes, func(n Note) bool { return n.Label == "Stashed" }); i >= 0 && stash != "" {
		fate = j.Report.Notes[i].Text + "; " + fate
	}
	if stash != "" && j.recovered {
		j.result.warn("a killed run left the checkout changed, and any later edits are among these: " + fate)
	}
	j.Report.Note(label, fate)
	return stash
}

// tidyAfterGate deals with what the last gate changed, such as Cargo.lock. It is too late to commit that.
func (j *job) tidyAfterGate(ctx context.Context) {
	if status, err := j.checkout.Status(ctx); err == nil {
		j.tidy(ctx, status, false)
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
			err = j.checkout.SetRef(context.WithoutCancel(ctx), keeper(j.ID()), status.Head)
		}
		if err == nil && j.checkout.Switch(ctx, j.project.Branch) == nil {
			where += "; the checkout is back on " + j.project.Branch
			j.head, err = j.checkout.Resolve("HEAD")
		}
	}
	j.Report.Note("Final commit", where)
	return err
}
