package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agent-runner/runner/internal/git"
)

// write runs a command that changes the working tree. It is never cut short, since half of one would be a mess.
func (c *Checkout) write(ctx context.Context, args ...string) error {
	_, err := c.committer().Run(context.WithoutCancel(ctx), args...)
	return err
}

// FastForward moves the current branch on to a commit. Git refuses if a changed, untracked or ignored file is in the way.
// With tidy, git may pack loose objects afterwards, as it does after a pull.
func (c *Checkout) FastForward(ctx context.Context, commit git.Hash, tidy bool) error {
	args := []string{"-c", "branch." + c.Branch(ctx) + ".mergeoptions=", "merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-stat", string(commit)}
	if !tidy {
		args = append([]string{"-c", "maintenance.auto=false"}, args...)
	}
	return c.write(ctx, args...)
}

// CanFastForward returns an error if a file that git does not track is in the way of a fast-forward. It changes nothing.
func (c *Checkout) CanFastForward(ctx context.Context, from, to git.Hash) error {
	if from == "" || from == to {
		return nil
	}
	added, err := c.Git.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", string(from), string(to), "--")
	for _, path := range fields(added) {
		if info, err := os.Lstat(filepath.Join(c.Root, path)); err == nil && !info.IsDir() {
			return fmt.Errorf("the untracked file %s would be overwritten", path)
		}
	}
	return err
}

// Repoint moves a branch to a commit that does not descend from it, and checks it out. The caller must have
// kept the branch's commits elsewhere. Changes in the working tree are carried along, or else git refuses.
func (c *Checkout) Repoint(ctx context.Context, branch string, commit git.Hash) error {
	return c.write(ctx, "checkout", "-q", "--no-overwrite-ignore", "-B", branch, string(commit), "--")
}

// Switch checks out a branch, on the same terms as Repoint.
func (c *Checkout) Switch(ctx context.Context, branch string) error {
	return c.write(ctx, "checkout", "-q", "--no-overwrite-ignore", branch, "--")
}

// Stash puts the changes to tracked files in a stash, and returns its commit.
func (c *Checkout) Stash(ctx context.Context, message string) (git.Hash, error) {
	before, err := c.Resolve("refs/stash")
	if err != nil {
		return "", err
	}
	if err := c.write(ctx, "stash", "push", "-q", "-m", message); err != nil {
		return "", err
	}
	after, err := c.Resolve("refs/stash")
	if after == before { // a changed submodule, which git does not stash
		return "", err
	}
	return after, err
}

// CommitTracked commits the changes to tracked files.
func (c *Checkout) CommitTracked(ctx context.Context, message string) (git.Hash, error) {
	if err := c.write(ctx, append([]string{"commit", "-q", "-a", "-m", message}, c.signing()...)...); err != nil {
		return "", err
	}
	return c.Resolve("HEAD")
}

// MovedBy reports whether the last move of a branch was made with this GIT_REFLOG_ACTION.
func (c *Checkout) MovedBy(ctx context.Context, branch, action string) bool {
	subject, _ := c.Git.Run(ctx, "log", "-g", "-1", "--no-show-signature", "--format=%gs", "refs/heads/"+branch, "--")
	return strings.HasPrefix(subject, action)
}
