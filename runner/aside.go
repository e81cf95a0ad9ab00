package runner

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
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
	case err != nil && (errors.Is(err, remote.ErrUnconfirmed) || fault.Of(err).Cause != "refused"):
		return err
	case err != nil || !pushed.Landed:
		where = "only on this host, in the branch " + c.Aside + ", which the remote did not accept"
	}
	j.Report.Note("Commits", fmt.Sprintf("%s, %s, since %s", c.Head.Short(), where, c.Trouble))
	j.follow(ctx, j.tip)
	return nil
}

// takeBack deals with the side branch of the run that is being resumed, since its steps will not make those commits again.
// An interrupted run's were only never gated, so they return to the checkout. Any others are the agent's to judge.
func (s *session) takeBack(ctx context.Context, t *turn) error {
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
	joined, err := s.checkout.Replay(ctx, aside, base)
	if _, conflict := errors.AsType[*checkout.Conflict](err); err != nil && !conflict {
		return err
	} else if !conflict {
		if present, err := s.sameCode(ctx, base, joined); present || err != nil {
			return err
		}
		if local && t.hop.State == handoff.Interrupted {
			return s.repoint(ctx, joined)
		}
	}
	missing := fmt.Sprintf("what the earlier steps committed is on the side branch %s, and not on %s as they made it", branch, s.upstream())
	s.result.warn(missing)
	t.unstarted.Report.Note("Side branch", missing)
	return nil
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
