package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/remote"
)

var notInRefName = regexp.MustCompile(`[^a-z0-9]+`)

// sideBranch names the branch for the commits of a run that could not land them.
func sideBranch(agent string, run handoff.RunID) string {
	return "agent-runner/" + strings.TrimLeft(notInRefName.ReplaceAllString(strings.ToLower(agent), "-")+"-", "-") + string(run)
}

func (j *job) giveUp(trouble string) error {
	j.Commits.Trouble = trouble
	j.Commits.Aside = sideBranch(j.Report.By.Name, j.ID())
	return j.save()
}

// setAside keeps the commits on a side branch, here and on the remote, and leaves the checkout fit for the next entry.
func (j *job) setAside(ctx context.Context) error {
	c := &j.Commits
	if err := j.checkout.SetRef(ctx, "refs/heads/"+c.Aside, c.Head); err != nil {
		return err
	}
	where := "pushed to the side branch " + c.Aside
	pushed, err := j.remote.Push(ctx, c.Aside, "", c.Head)
	switch {
	case err != nil && !remote.Refused(err):
		return err
	case err != nil || !pushed.Landed:
		where = "only on this host, in the branch " + c.Aside + ", which the remote did not accept"
	}
	j.Report.Note("Commits", fmt.Sprintf("%s, %s, since %s", c.Head.Short(), where, c.Trouble))
	j.follow(ctx, j.tip)
	return nil
}

// takenBack names the side branch that was last put into the checkout. What the agent has made of it since is the agent's affair.
type takenBack struct {
	Branch string `json:"branch"`
}

// takeBack puts the side branch of the run that is being resumed into the checkout, since its steps will not make those commits again.
func (s *session) takeBack(ctx context.Context, t *turn, without bool) error {
	branch := sideBranch(t.hop.Agent.Name, t.unstarted.Resumes)
	aside, local, err := s.findAside(ctx, branch)
	if aside == "" || err != nil {
		return err
	}
	base := s.head
	if behind, err := s.contains(ctx, s.tip, s.head); err != nil {
		return err
	} else if behind {
		base = s.tip
	}
	joined, obstacle, err := s.join(ctx, aside, base, local)
	if err != nil {
		return err
	}
	if present, err := s.sameCode(ctx, base, joined); present || err != nil {
		return err
	}
	slot := journal.NewSlot[takenBack](s.store, "taken-back.json")
	switch {
	case without || slot.Cached().Branch == branch:
		missing := fmt.Sprintf("what the earlier steps committed is on the side branch %s, and not on %s as they made it", branch, s.upstream())
		s.noteMissing(t.unstarted, "Side branch", missing)
		return nil
	case obstacle != "":
		s.result.Raise(Refused, fmt.Sprintf("what the earlier steps committed is on the side branch %s, and cannot be taken back: %s", branch, obstacle),
			fmt.Sprintf("git merge %s and resume again, or add --without-side-branch", aside))
		return errTold
	}
	if err := s.repoint(ctx, joined); err != nil {
		return err
	}
	slot.Cache(takenBack{branch})
	s.result.warn("the commits of the side branch " + branch + " are back in this checkout")
	return nil
}

// join replays a side branch onto base. An obstacle says why that takes a person.
func (s *session) join(ctx context.Context, aside, base git.Hash, local bool) (joined git.Hash, obstacle string, err error) {
	if merged, err := s.contains(ctx, base, aside); merged || err != nil {
		return base, "", err
	}
	if !local { // replaying would sign it
		if bad, err := s.unsigned(ctx, aside); err != nil {
			return "", "", err
		} else if bad != nil {
			return "", fmt.Sprintf("commit %s has no listed signature", bad.Commit.Short()), nil
		}
	}
	joined, err = s.checkout.Replay(ctx, aside, base)
	if conflict, ok := errors.AsType[*checkout.Conflict](err); ok {
		return "", conflict.Reason, nil
	}
	return joined, "", err
}

func (s *session) findAside(ctx context.Context, branch string) (commit git.Hash, local bool, err error) {
	if commit, err = s.checkout.Resolve("refs/heads/" + branch); commit != "" || err != nil {
		return commit, true, err
	}
	if commit, err = s.remote.Fetch(ctx, branch, s.tip); errors.Is(err, remote.ErrNoBranch) {
		return "", false, nil
	}
	return commit, false, err
}
