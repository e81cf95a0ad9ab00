package runner

import (
	"context"
	"errors"
	"fmt"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/remote"
)

// Push pushes the current branch and confirms that it landed. If the remote has changed only the
// handoff file, the commits are rebased onto it; over other changes, only with rebase.
func Push(ctx context.Context, options Options, rebase bool) Result {
	return within(ctx, options, func(s *session) error {
		s.mayNest, s.result.Landing = true, NotLanded
		if err := s.beginPush(ctx); err != nil {
			return err
		}
		s.mentionRecovered()
		err := s.publish(ctx, rebase, func() error { return nil })
		s.track(ctx, s.project.Branch, s.tip)
		switch {
		case errors.Is(err, remote.ErrUnconfirmed):
			s.result.Landing = Unknown
			return unconfirmed(err, "run runner push again: it finds out first, and never pushes twice")
		case err != nil:
			return err
		case len(s.result.Push) == 0:
			s.result.Landing, s.result.Commit = Landed, s.head
			s.result.Raise(Idle, s.upstream()+" has every commit of this branch", "")
			return nil
		case !s.DryRun:
			s.result.Landing, s.result.Commit = Landed, s.head
		}
		commits := outcome.Count(len(s.result.Push), "commit")
		s.done(fmt.Sprintf("%s landed on %s", commits, s.upstream()), fmt.Sprintf("would push %s to %s", commits, s.upstream()))
		return nil
	})
}

// beginPush makes the current branch the session's. The relay's own branch may have a result to deliver first.
func (s *session) beginPush(ctx context.Context) error {
	branch := s.checkout.Branch(ctx)
	if err := s.checkIdle(); err != nil {
		return err
	}
	switch {
	case branch == "" || s.head == "":
		return fault.Block("branch", "HEAD is detached or has no commit, so there is no branch to push", "git switch -c NAME")
	case branch == s.project.Branch:
		if err := s.begin(ctx, RunOptions{}); !errors.Is(err, remote.ErrNoBranch) {
			return err
		}
		return nil
	}
	if !s.calledByStep() {
		if err := s.lock(); err != nil {
			return err
		}
	}
	// Signatures guard the relay's branch. Nothing is run from another, and it must not move what is trusted.
	s.project.Branch, s.host.AllowedSigners, s.offBranch = branch, "", true
	if err := s.fetch(ctx); !errors.Is(err, remote.ErrNoBranch) {
		return err
	}
	return nil
}

// publish pushes the checkout's own commits, if it has any. vet sees HEAD before each try.
func (s *session) publish(ctx context.Context, rebase bool, vet func() error) error {
	for race := s.newRace(); ; {
		if pushed, err := s.contains(ctx, s.tip, s.head); pushed || err != nil {
			return err
		}
		if err := s.update(ctx, rebase); err != nil {
			return err
		}
		if err := s.listOwn(ctx); err != nil || s.DryRun || len(s.result.Push) == 0 {
			return err
		}
		if err := s.checkOwnSignature(ctx, s.head); err != nil {
			return err
		}
		if err := vet(); err != nil {
			return err
		}
		if landed, err := s.push(ctx, s.head); landed || err != nil {
			return err
		}
		if err := race.lost(ctx, s.fetch); err != nil {
			return err
		}
	}
}

func (s *session) listOwn(ctx context.Context) (err error) {
	base := s.tip
	if base == "" { // a new branch
		base, _ = s.checkout.Resolve("refs/remotes/" + s.project.Remote + "/HEAD")
	}
	if base != "" {
		s.result.Push, err = s.checkout.Between(ctx, base, s.head)
	}
	if s.tip == "" && len(s.result.Push) == 0 {
		s.result.Push = []Commit{{Commit: s.head, Subject: "a new branch"}}
	}
	return err
}

// update brings the checkout up to the tip, with its own commits on top.
func (s *session) update(ctx context.Context, rebase bool) error {
	if ahead, err := s.contains(ctx, s.head, s.tip); err != nil || ahead && s.head == s.tip {
		return err
	} else if ahead {
		return s.checkRewritten(ctx, s.project.Branch, s.tip)
	}
	if behind, err := s.contains(ctx, s.tip, s.head); err != nil || behind && s.DryRun {
		return err
	} else if behind {
		return s.pull(ctx)
	}
	if err := s.checkRewritten(ctx, s.project.Branch, s.tip); err != nil {
		return err
	}
	if same, err := s.onlyRelayed(ctx); err != nil {
		return err
	} else if !same && !rebase {
		return fault.Block("diverged", fmt.Sprintf("the checkout has diverged: %s has changed more than the handoff file", s.upstream()), "add --rebase to put your commits on top")
	}
	return s.rebaseCheckout(ctx)
}

func (s *session) rebaseCheckout(ctx context.Context) error {
	head, err := s.checkout.Replay(ctx, s.head, s.tip)
	if conflict, ok := errors.AsType[*checkout.Conflict](err); ok {
		return fault.Block("conflict", "cannot rebase, so nothing was changed: "+conflict.Reason,
			fmt.Sprintf("git pull --rebase %s %s, resolve it, and run again", quote(s.project.Remote), quote(s.project.Branch)))
	}
	if err != nil || s.DryRun {
		return err
	}
	if err = s.repoint(ctx, head); err == nil {
		s.Progress.Say("rebased onto " + s.upstream())
	}
	return err
}

// repoint moves the branch to a commit that holds all of its work.
func (s *session) repoint(ctx context.Context, head Hash) error {
	if now, err := s.checkout.Resolve("HEAD"); err != nil || now != s.head || s.checkout.Branch(ctx) != s.project.Branch {
		return fault.Block("branch", "the checkout moved while the runner was rebasing it", "run again")
	}
	if err := s.checkout.Repoint(ctx, s.project.Branch, head); err != nil {
		return cannotPull(err)
	}
	s.head = head
	return nil
}

// errTold ends a command whose result says all there is to say.
var errTold = errors.New("see the result")

// publishGated pulls, gates the checkout and pushes its commits. The gate is run again only if a rebase brings in other code.
// Unless evenRed, a red gate pushes nothing and returns errTold.
func (s *session) publishGated(ctx context.Context, rebase, evenRed bool) (g outcome.Gate, err error) {
	vet := func() (err error) {
		if same, err := s.sameCode(ctx, g.Commit, s.head); err != nil || same {
			g.Commit = s.head
			return err
		}
		if g, err = s.gateHere(ctx); err == nil && !g.Result.Green() && !evenRed {
			s.result.Raise(Failed, g.Trouble()+"; nothing was pushed", gateLogHint)
			return errTold
		}
		return err
	}
	if err = s.update(ctx, rebase); err == nil {
		err = vet()
	}
	if err == nil {
		err = s.publish(ctx, rebase, vet)
	}
	if s.result.Baseline != nil {
		s.result.Baseline.Commit = g.Commit
	}
	return g, unconfirmed(err, "run the same command again: it finds out first, and never pushes twice")
}
