package runner

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/outcome"
)

// checkIdle returns a fault if git is in the middle of something here.
func (s *session) checkIdle() error {
	if op := s.checkout.Operation(); op != "" {
		return fault.Block("merge", "a "+op+" is in progress in this checkout", "finish it or abort it; git status says how")
	}
	if lock := s.checkout.IndexLock(); lock != "" {
		return fault.Block("index-lock", lock+" exists: git is at work here, or crashed", "if no git is running: rm "+quote(lock))
	}
	return nil
}

// checkClean returns the working tree's status, or a fault unless it is on the branch with no tracked file changed.
func (s *session) checkClean(ctx context.Context) (checkout.Status, error) {
	if err := s.checkIdle(); err != nil {
		return checkout.Status{}, err
	}
	status, err := s.checkout.Status(ctx)
	switch {
	case err != nil:
		return status, err
	case status.Branch != s.project.Branch:
		return status, fault.Block("branch", fmt.Sprintf("the checkout is on %s, not on %s", cmp.Or(status.Branch, "a detached HEAD"), s.project.Branch),
			"git switch "+quote(s.project.Branch))
	}
	s.head = status.Head
	return status, checkUnchanged(status)
}

func checkUnchanged(status checkout.Status) error {
	if len(status.Changed) == 0 {
		return nil
	}
	return fault.Block("dirty", "tracked files have changes that are not committed: "+outcome.List(status.Changed), "commit them and runner push, or git stash")
}

var outcomeSubject = regexp.MustCompile(`^handoff: (running|passed|failed|refused|needs-agent|interrupted|blocked|due|closed), [^:]+: `)

// unpushed lists the commits that the remote lacks. If it once had them, that is a fault.
func (s *session) unpushed(ctx context.Context) ([]Commit, error) {
	if behind, err := s.contains(ctx, s.tip, s.head); behind || err != nil {
		return nil, err
	}
	if err := s.checkRewritten(ctx, s.project.Branch, s.tip); err != nil {
		return nil, err
	}
	own, err := s.checkout.Between(ctx, s.tip, s.head)
	if err != nil {
		return nil, err
	}
	// A git fetch has wiped out the other trace, but a runner's commit is never here before it is on the remote.
	if i := slices.IndexFunc(own, func(c Commit) bool { return outcomeSubject.MatchString(c.Subject) }); i >= 0 {
		return nil, s.forcePushed(s.project.Branch, own[i].Commit)
	}
	return own, nil
}

// checkPushed returns a fault unless the remote has every commit of the checkout.
func (s *session) checkPushed(ctx context.Context) error {
	own, err := s.unpushed(ctx)
	if len(own) == 0 || err != nil {
		return err
	}
	// The runner's own note of this fault moves the remote, which must not make it a new fault.
	if same, err := s.onlyRelayed(ctx); err != nil {
		return err
	} else if same {
		return fault.Block("unpushed", fmt.Sprintf("the checkout has %s that %s lacks", outcome.Count(len(own), "unpushed commit"), s.upstream()), "runner push")
	}
	return fault.Block("diverged", fmt.Sprintf("the checkout has diverged from %s, with %s", s.upstream(), outcome.Count(len(own), "unpushed commit")), "runner push --rebase")
}

// onlyRelayed reports whether the remote has changed only the handoff file since the checkout left its history.
func (s *session) onlyRelayed(ctx context.Context) (bool, error) {
	fork, err := s.checkout.ForkPoint(ctx, s.head, s.tip)
	if err != nil {
		return false, err
	}
	return s.sameCode(ctx, fork, s.tip)
}

func (s *session) trackingRef(branch string) string {
	return "refs/remotes/" + s.project.Remote + "/" + branch
}

// lastShared returns the last commit of the checkout that the remote is known to have, or "".
func (s *session) lastShared(ctx context.Context) (git.Hash, error) {
	tracking, err := s.checkout.Resolve(s.trackingRef(s.project.Branch))
	if err != nil {
		return "", err
	}
	return s.checkout.ForkPoint(ctx, s.head, tracking)
}

// checkRewritten returns a fault if the remote no longer has what it once had.
func (s *session) checkRewritten(ctx context.Context, branch string, tip git.Hash) error {
	before, err := s.checkout.Resolve(s.trackingRef(branch))
	if err != nil {
		return err
	}
	if kept, err := s.contains(ctx, tip, before); kept || err != nil {
		return err
	}
	return s.forcePushed(branch, before)
}

func (s *session) forcePushed(branch string, dropped git.Hash) error {
	return fault.Block("force-pushed", fmt.Sprintf("%s/%s was force-pushed: it no longer has %s, which this checkout keeps", s.project.Remote, branch, dropped.Short()),
		fmt.Sprintf("git fetch, then compare with git log --left-right HEAD...%s/%s; to put back what was dropped: runner push --rebase", s.project.Remote, branch))
}

// pull moves the checkout on to the tip.
func (s *session) pull(ctx context.Context) error {
	if s.head == s.tip {
		return nil
	}
	if s.checkout.Branch(ctx) != s.project.Branch {
		return fault.Block("branch", "the checkout is no longer on "+s.project.Branch, "git switch "+quote(s.project.Branch))
	}
	if err := s.checkout.FastForward(ctx, s.tip, !s.ownTip); err != nil {
		return cannotPull(err)
	}
	s.head = s.tip
	return nil
}

func cannotPull(err error) error {
	hint := "mend what git names, then run again"
	if strings.Contains(strings.ToLower(err.Error()), "untracked") {
		hint = "move those files out of the way; the runner never touches them"
	}
	return fault.Block("pull", "cannot pull: "+strings.Join(strings.Fields(err.Error()), " "), hint)
}

// catchUp pulls if git can do so without touching anyone's work, and otherwise leaves the checkout alone.
func (s *session) catchUp(ctx context.Context) {
	if s.head == s.tip || s.tip == "" || s.DryRun || s.checkout.Branch(ctx) != s.project.Branch || s.checkout.Operation() != "" {
		return
	}
	if err := s.pull(ctx); err != nil {
		if behind, _ := s.contains(ctx, s.tip, s.head); behind {
			s.result.warn(err.Error())
		}
	}
}

// track moves the remote-tracking ref on, so that git status tells the truth. After a force-push it
// stays, and so goes on showing what was lost until a person has fetched.
func (s *session) track(ctx context.Context, branch string, tip git.Hash) {
	ctx = context.WithoutCancel(ctx)
	before, err := s.checkout.Resolve(s.trackingRef(branch))
	if err != nil || s.DryRun || tip == "" || before == tip {
		return
	}
	if kept, _ := s.contains(ctx, tip, before); kept || tip == s.head {
		if err := s.checkout.SetRef(ctx, s.trackingRef(branch), tip); err != nil {
			s.result.warn(err.Error())
		}
	}
}
