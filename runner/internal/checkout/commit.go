package checkout

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
)

// Content is a file's new text.
type Content struct {
	Path string
	Text []byte
}

// Commit makes a commit on parent, which may be "", that changes only these files. It touches no ref, index or working file.
func (c *Checkout) Commit(ctx context.Context, parent git.Hash, message string, files ...Content) (git.Hash, error) {
	tree := parent
	for _, file := range files {
		var err error
		if tree, err = c.graft(ctx, tree, file); err != nil {
			return "", err
		}
	}
	return c.CommitTree(ctx, tree, parent, message)
}

// CommitTree makes a commit of a tree, signed if commits are to be.
func (c *Checkout) CommitTree(ctx context.Context, tree, parent git.Hash, message string) (git.Hash, error) {
	return c.commitTree(ctx, c.Committer(), tree, parent, message)
}

// graft returns a tree like the given one, which may be "", but with file in it.
func (c *Checkout) graft(ctx context.Context, tree git.Hash, file Content) (git.Hash, error) {
	name, rest, nested := strings.Cut(file.Path, "/")
	var child git.Hash
	var group errgroup.Group
	if !nested {
		group.Go(func() (err error) {
			child, err = c.object(ctx, file.Text, "hash-object", "-w", "--stdin")
			return err
		})
	}
	others, old, err := c.listTree(ctx, tree, name)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return "", err
	}
	kind := "100644 blob"
	switch {
	case nested && (old == nil || old[1] == "tree"):
		var subtree git.Hash
		if old != nil {
			subtree = git.Hash(old[2])
		}
		if child, err = c.graft(ctx, subtree, Content{rest, file.Text}); err != nil {
			return "", err
		}
		kind = "040000 tree"
	case old != nil && (nested || !strings.HasPrefix(old[0], "100")):
		return "", fault.Reject(name+" is a link or directory where the runner must write a file", "set handoff_file to the real file's path")
	case old != nil:
		kind = old[0] + " blob"
	}
	listing := strings.Join(append(others, fmt.Sprintf("%s %s\t%s", kind, child, name)), "\x00") + "\x00"
	return c.object(ctx, []byte(listing), "mktree", "-z", "--missing")
}

// listTree returns a tree's rows but the named one, and that one's mode, type and hash.
func (c *Checkout) listTree(ctx context.Context, tree git.Hash, name string) (others, named []string, err error) {
	if tree == "" {
		return nil, nil, nil
	}
	out, err := c.Git.Run(ctx, "ls-tree", "-z", string(tree))
	others = slices.DeleteFunc(fields(out), func(row string) bool {
		head, rowName, _ := strings.Cut(row, "\t")
		if rowName == name {
			named = strings.Fields(head)
		}
		return rowName == name
	})
	return others, named, err
}

func (c *Checkout) object(ctx context.Context, input []byte, args ...string) (git.Hash, error) {
	out, err := c.Git.Pipe(ctx, bytes.NewReader(input), args...)
	return git.Hash(bytes.TrimSpace(out)), err
}

const signerLimit = 30 * time.Second

// SignOff returns the line that format.signOff asks for at the end of a commit's message, or "".
func (c *Checkout) SignOff(ctx context.Context) string {
	if !c.Config.Bool("format.signoff") {
		return ""
	}
	identity, _ := c.Committer().Run(ctx, "var", "GIT_COMMITTER_IDENT") // without one, the commit fails and says why
	name, _, _ := strings.Cut(identity, ">")
	return "Signed-off-by: " + name + ">"
}

func (c *Checkout) commitTree(ctx context.Context, client git.Client, tree, parent git.Hash, message string) (git.Hash, error) {
	args := append([]string{"-c", "i18n.commitEncoding=UTF-8", "commit-tree", string(tree)}, c.signing()...)
	if parent != "" {
		args = append(args, "-p", string(parent))
	}
	client.Limit = signerLimit
	out, err := client.Pipe(ctx, strings.NewReader(message), args...)
	if err != nil && c.signing() != nil && ctx.Err() == nil {
		return "", fault.Block(fault.Signing, "this host cannot sign its commits: "+err.Error(),
			"git config gpg.format ssh && git config user.signingkey PATH_OF_KEY, with a key that needs no passphrase or is in the ssh-agent")
	}
	return git.Hash(bytes.TrimSpace(out)), err
}

// signing returns the flag that signs a commit, if it is to be signed. commit-tree does not read commit.gpgsign.
func (c *Checkout) signing() []string {
	if c.AlwaysSign || c.Config.Bool("commit.gpgsign") {
		return []string{"-S"}
	}
	return nil
}

// Committer returns a client that has an identity, even if git was never given one, and that opens no window for a passphrase.
func (c *Checkout) Committer() git.Client {
	client := c.Git.With("SSH_ASKPASS_REQUIRE=never")
	name := cmp.Or(c.Author, "runner")
	email := cmp.Or(client.Getenv("EMAIL"), strings.ToLower(strings.ReplaceAll(name, " ", "-"))+"@"+platform.Hostname())
	for _, role := range []string{"author", "committer"} {
		for _, part := range []struct{ key, fallback string }{{"name", name}, {"email", email}} {
			variable := strings.ToUpper("git_" + role + "_" + part.key)
			if cmp.Or(client.Getenv(variable), c.Config.Get(role+"."+part.key), c.Config.Get("user."+part.key)) == "" {
				client = client.With(variable + "=" + part.fallback)
			}
		}
	}
	return client
}
