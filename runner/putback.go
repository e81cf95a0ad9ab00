package runner

import (
	"cmp"
	"context"
	"fmt"

	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
)

// keeper names the ref that keeps what a run's steps committed on a detached HEAD.
func keeper(run handoff.RunID) string { return "refs/agent-runner/" + string(run) }

// noteWhere records where a step has left HEAD, since the next one must start there even if it is resumed.
func (j *job) noteWhere(ctx context.Context) {
	left := &j.Report.Run.Left
	left.Branch, left.Detached = j.checkout.Branch(context.WithoutCancel(ctx)), ""
	switch left.Branch {
	case j.project.Branch:
		left.Branch = ""
	case "":
		left.Detached, _ = j.checkout.Resolve("HEAD")
	}
}

// leaveDetour returns to the relay's branch for the claim, from where the earlier steps went.
// It refuses if this clone could not take the later steps there again.
func (s *session) leaveDetour(ctx context.Context, t *turn) error {
	left := &t.unstarted.Report.Run.Left
	if left.Branch == "" && left.Detached == "" {
		return nil
	}
	revision, name := "refs/heads/"+left.Branch, "the branch "+left.Branch
	if left.Branch == "" {
		revision, name = string(left.Detached), "commit "+left.Detached.Short()
	}
	commit, err := s.checkout.Resolve(revision)
	if err != nil || commit == "" && !s.hasCommandsAhead(t) {
		return err
	}
	if commit == "" {
		s.result.Raise(Refused, fmt.Sprintf("the earlier steps went to %s, which this clone lacks, so the later ones would run on other code", name),
			"resume from the checkout that ran it, or "+s.command("retry", t.entry.ID))
		return errTold
	}
	status, err := s.checkout.Status(ctx)
	if err != nil || s.DryRun || status.Branch != left.Branch {
		return err
	}
	if err := cmp.Or(s.checkIdle(), checkUnchanged(status)); err != nil {
		return err
	}
	if left.Branch == "" { // the agent may have committed there
		left.Detached = status.Head
		if err := s.checkout.SetRef(ctx, keeper(t.unstarted.ID()), status.Head); err != nil {
			return err
		}
	}
	if err := s.checkout.Switch(ctx, s.project.Branch); err != nil {
		return cannotPull(err)
	}
	return nil
}

// putBack makes the checkout again what the earlier steps left, if any command is still to run in it.
func (j *job) putBack(ctx context.Context) (err error) {
	left := &j.Report.Run.Left
	if commit, _ := j.checkout.Resolve(string(left.Unpushed)); commit == "" && left.Unpushed != "" {
		j.noteMissing(j.Record, "Not here", fmt.Sprintf("the earlier steps' commits, up to %s, were left in the checkout that ran them", left.Unpushed.Short()))
	}
	switch left.Unpushed = ""; {
	case len(commandsAhead(j.plan, j.From)) == 0:
		return nil
	case left.Branch != "":
		err = j.checkout.Switch(ctx, left.Branch)
	case left.Detached != "":
		err = j.checkout.Detach(ctx, left.Detached)
	}
	if err != nil {
		return fmt.Errorf("cannot return to where the earlier steps went: %w", err)
	}
	if left.Stash == "" {
		return nil
	}
	if commit, _ := j.checkout.Resolve(string(left.Stash)); commit == "" || j.checkout.Unstash(ctx, commit) != nil {
		j.noteMissing(j.Record, "Not restored", fmt.Sprintf("what the earlier steps changed and did not commit is in stash %s, which this clone lacks or which no longer fits", left.Stash.Short()))
	}
	left.Stash = ""
	return nil
}

// noteMissing tells both the agent and the outcome what a resumed run goes on without.
func (s *session) noteMissing(record *journal.Record, label, text string) {
	s.result.warn(text)
	record.Report.Note(label, text)
}
