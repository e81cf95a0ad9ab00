package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/remote"
)

// land gates what the steps committed and pushes it. If that cannot be, trouble says why, and the commits are on a side branch.
func (j *job) land(ctx context.Context) (trouble string, err error) {
	linger, done := lingering(ctx)
	defer done()
	if j.recovered && j.Commits.Aside == "" { // it may have been killed between a rebase and the checkout's move
		j.follow(linger, j.Commits.Head)
	}
	for race := j.newRace(); j.Commits.Aside == ""; {
		landed, err := j.tryToLand(ctx, linger, race)
		if landed || err != nil {
			return j.Commits.Trouble, err
		}
	}
	return j.Commits.Trouble, j.setAside(linger)
}

func (j *job) tryToLand(ctx, linger context.Context, race *race) (landed bool, err error) {
	c := &j.Commits
	if c.Trouble == "" {
		if c.Trouble, err = j.gateCommit(ctx, c.Head, false); err != nil {
			return false, err
		}
	}
	j.saveOrWarn()
	if race.losses == 0 { // the steps may have pulled or pushed by themselves
		if err := j.fetch(linger); err != nil {
			return false, err
		}
	}
	if landed, err = j.contains(linger, j.tip, c.Head); landed || err != nil {
		j.Report.Note("Final commit", fmt.Sprintf("%s, on %s", c.Head, j.upstream()))
		return landed, err
	}
	if c.Trouble == "" {
		c.Trouble = j.objection(c.Head)
	}
	if c.Trouble != "" {
		return false, j.giveUp(c.Trouble)
	}
	if rebased, err := j.rebase(linger); rebased || err != nil {
		return false, err
	}
	landed, err = j.push(linger, c.Head)
	switch {
	case remote.Refused(err):
		return false, j.giveUp("the steps' commits were not accepted: " + fault.Of(err).Reason)
	case err != nil:
		return false, err
	case landed:
		j.Report.Note("Final commit", fmt.Sprintf("%s, on %s", c.Head, j.upstream()))
		return true, nil
	}
	return false, race.lost(linger, j.fetch)
}

// objection says why a commit must not land although it is green, or "".
func (j *job) objection(commit git.Hash) string {
	if j.read() == nil {
		if _, claim := j.findClaim(); claim != nil && claim.Earlier() {
			return "the entry was closed or taken over while it ran"
		}
	}
	// Either file, once broken on the branch, would stop every host and this very outcome.
	text, err := j.projectText(commit)
	if err == nil {
		_, err = config.ParseProject(text)
	}
	if err == nil {
		_, err = j.readFile(commit, j.project.HandoffFile)
	}
	if err != nil && fault.Of(err).Kind == fault.Invalid {
		return "the steps' commits break a file that every host reads: " + fault.Of(err).Reason
	}
	return ""
}

// rebase moves the commits onto the tip if the branch has moved, or if they lack the signature that other hosts ask for.
func (j *job) rebase(ctx context.Context) (changed bool, err error) {
	c := &j.Commits
	ahead, err := j.contains(ctx, c.Head, j.tip)
	if err != nil {
		return false, err
	}
	unsigned, err := j.unsigned(ctx, c.Head)
	if err != nil || ahead && unsigned == nil {
		return false, err
	}
	head, err := j.checkout.Replay(ctx, c.Head, j.tip)
	if conflict, ok := errors.AsType[*checkout.Conflict](err); ok {
		return true, j.giveUp("the steps' commits cannot be rebased: " + conflict.Reason)
	}
	if err == nil {
		err = j.checkOwnSignature(ctx, head)
	}
	if err != nil {
		return false, err
	}
	c.Head = head
	j.saveOrWarn()
	j.follow(ctx, head)
	return true, nil
}

// follow points the checkout's branch at a commit, unless someone else has moved it since the job did.
func (j *job) follow(ctx context.Context, commit git.Hash) {
	head, err := j.checkout.Resolve("refs/heads/" + j.project.Branch)
	checkedOut := j.checkout.Branch(ctx) == j.project.Branch
	switch {
	case head == commit:
	case err != nil || head != j.Commits.Local || j.checkout.Operation() != "":
		return
	case checkedOut:
		err = j.checkout.Repoint(ctx, j.project.Branch, commit)
	default:
		err = j.checkout.MoveBranch(ctx, j.project.Branch, commit)
	}
	if err != nil {
		j.Report.Note("Checkout", "still at "+head.Short()+": "+err.Error())
		return
	}
	if j.Commits.Local = commit; checkedOut {
		j.head = commit
	}
}

// gateCommit gates a commit after the steps, unless that code has passed already. It returns why it is not green, or "".
// With asIs, changes that the steps did not commit count too.
func (j *job) gateCommit(ctx context.Context, commit git.Hash, asIs bool) (trouble string, err error) {
	if same, err := j.sameCode(context.WithoutCancel(ctx), j.Commits.Green, commit); same || j.SkipGate || err != nil {
		return "", err
	}
	const ungated = "the run was interrupted before the gate could pass"
	if ctx.Err() != nil || j.Report.State == handoff.Interrupted {
		return j.interruptedAfterSteps(ungated), nil
	}
	tree, dirty, remove, err := j.treeAt(ctx, commit, asIs)
	defer remove()
	if err != nil {
		return "", err
	}
	g, err := j.runGate(ctx, commit, tree, j.output(io.Discard), j.started)
	j.Process, g.After = nil, true
	if ctx.Err() != nil {
		return j.interruptedAfterSteps(ungated), nil
	}
	if err != nil {
		return "", err
	}
	j.keepSurvivors(g.Result.Survivors)
	if len(g.Result.Stages) > 0 || len(j.Report.Gates) == 0 {
		j.Report.Gates = append(j.Report.Gates[:min(len(j.Report.Gates), 1)], g)
	}
	if dirty {
		j.Report.Note("Gated", "with changes that are not committed, so the commit itself may be red")
	} else if j.GateAfter {
		j.Report.Baseline = g.Baseline()
		if commit == j.Claim {
			j.Report.Baseline.Commit = j.Base
		}
	}
	if g.Result.Green() {
		j.Commits.Green = commit
		return "", nil
	}
	return "after the steps, " + g.Trouble(), nil
}

func (j *job) interruptedAfterSteps(reason string) string {
	if j.Report.State == handoff.Passed {
		j.Report.End(handoff.Interrupted, reason)
	}
	return reason
}

// treeAt returns a working tree that holds exactly a commit: the checkout if it does, and otherwise a scratch copy.
func (j *job) treeAt(ctx context.Context, commit git.Hash, asIs bool) (tree git.Client, dirty bool, remove func(), err error) {
	status, err := j.checkout.Status(ctx)
	if dirty = len(status.Changed) > 0; err != nil || status.Head == commit && (!dirty || asIs) {
		return j.checkout.Git, dirty, func() {}, err
	}
	scratch := j.store.Path("scratch")
	remove = func() { os.RemoveAll(scratch) }
	remove()
	tree, err = j.checkout.Export(ctx, j.store.Path("scratch", "tree"), commit)
	return tree, false, remove, err
}
