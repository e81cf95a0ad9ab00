package checkout

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agent-runner/runner/internal/git"
)

// Summary is a commit and its subject.
type Summary struct {
	Commit  git.Hash `json:"commit"`
	Subject string   `json:"subject"`
}

// Between lists the commits that to has and from lacks, oldest first.
func (c *Checkout) Between(ctx context.Context, from, to git.Hash) ([]Summary, error) {
	if from == to {
		return nil, nil
	}
	out, err := c.Git.Run(ctx, "log", "--reverse", "-z", "--no-show-signature", "--format=%H %s", string(from+".."+to), "--")
	var commits []Summary
	for _, line := range fields(out) {
		hash, subject, _ := strings.Cut(line, " ")
		commits = append(commits, Summary{git.Hash(hash), subject})
	}
	return commits, err
}

// ForkPoint returns the last commit that a and b share, or "".
func (c *Checkout) ForkPoint(ctx context.Context, a, b git.Hash) (git.Hash, error) {
	out, err := c.Git.Run(ctx, "merge-base", string(a), string(b))
	if git.Exited(err, 1) {
		return "", nil
	}
	return git.Hash(out), err
}

// SameApartFrom reports whether two commits differ in no file but the given ones.
func (c *Checkout) SameApartFrom(ctx context.Context, a, b git.Hash, paths ...string) (bool, error) {
	if a == b || a == "" || b == "" {
		return a == b, nil
	}
	out, err := c.Git.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", string(a), string(b), "--")
	return err == nil && !slices.ContainsFunc(fields(out), func(path string) bool { return !slices.Contains(paths, path) }), err
}

// Source is where a line of a file comes from.
type Source struct {
	Commit git.Hash
	// Line is the line's number in that commit.
	Line int
	// Parent is the commit before, if that has the file.
	Parent git.Hash
}

var blameHeader = regexp.MustCompile(`^([0-9a-f]{40,64}) (\d+) (\d+)`)

// Blame returns the source of each of the given lines, by line number.
func (c *Checkout) Blame(ctx context.Context, commit git.Hash, path string, lines []int) (map[int]Source, error) {
	args := []string{"blame", "--porcelain", "-w", "--no-textconv", "--ignore-revs-file="}
	for _, line := range lines {
		args = append(args, fmt.Sprintf("-L%d,%d", line, line))
	}
	out, err := c.Git.Run(ctx, append(args, string(commit), "--", path)...)
	sources, parents := map[int]Source{}, map[git.Hash]git.Hash{}
	var source Source
	var final int
	for line := range strings.Lines(out) {
		if m := blameHeader.FindStringSubmatch(line); m != nil {
			source.Commit = git.Hash(m[1])
			source.Line, _ = strconv.Atoi(m[2])
			final, _ = strconv.Atoi(m[3])
		} else if previous, ok := strings.CutPrefix(line, "previous "); ok {
			parents[source.Commit] = git.Hash(strings.Fields(previous)[0])
		} else if line[0] == '\t' {
			source.Parent = parents[source.Commit]
			sources[final] = source
		}
	}
	return sources, err
}

// Shrinking returns those of the commits that took lines out of a file, or changed some.
func (c *Checkout) Shrinking(ctx context.Context, commits []git.Hash, path string) (map[git.Hash]bool, error) {
	var input strings.Builder
	for _, commit := range commits {
		fmt.Fprintln(&input, commit)
	}
	out, err := c.Git.Pipe(ctx, strings.NewReader(input.String()), "diff-tree", "--stdin", "-m", "-r", "--numstat", "--", ":(literal)"+path)
	shrinking := map[git.Hash]bool{}
	var commit git.Hash
	for line := range strings.Lines(string(out)) {
		if columns := strings.Split(line, "\t"); len(columns) == 1 {
			commit = git.Hash(strings.TrimSpace(line))
		} else if columns[1] != "0" {
			shrinking[commit] = true
		}
	}
	return shrinking, err
}

// Ages numbers the commits of a history from its tip: a parent is always older than its child, whatever their clocks said.
func (c *Checkout) Ages(ctx context.Context, tip git.Hash) (map[git.Hash]int, error) {
	out, err := c.Git.Run(ctx, "rev-list", "--date-order", string(tip), "--")
	ages := map[git.Hash]int{}
	for i, hash := range strings.Fields(out) {
		ages[git.Hash(hash)] = i
	}
	return ages, err
}

// Introducing returns the first commit in which a file holds text, or "".
func (c *Checkout) Introducing(ctx context.Context, tip git.Hash, path, text string) (git.Hash, error) {
	out, err := c.Git.Run(ctx, "log", "--reverse", "--no-show-signature", "--format=%H", "-S"+text, string(tip), "--", ":(literal)"+path)
	first, _, _ := strings.Cut(out, "\n")
	return git.Hash(first), err
}

// Unsigned returns the oldest commit of tip's history, past the trusted ones, that lacks
// a good SSH signature by a key in the signers file. It returns nil if there is none.
func (c *Checkout) Unsigned(ctx context.Context, signers string, tip git.Hash, trusted []git.Hash) (*Summary, error) {
	// Without the other two programs, a key in the user's GnuPG keyring cannot pass for a listed one.
	args := []string{"-c", "gpg.ssh.allowedSignersFile=" + signers, "-c", "gpg.program=false", "-c", "gpg.openpgp.program=false", "-c", "gpg.x509.program=false",
		"log", "--reverse", "--topo-order", "-z", "--no-show-signature", "--format=%G? %H %s", string(tip), "--not"}
	for _, commit := range trusted {
		args = append(args, string(commit))
	}
	out, err := c.Git.Run(ctx, append(args, "--")...)
	for _, line := range fields(out) {
		if parts := strings.SplitN(line, " ", 3); len(parts) == 3 && parts[0] != "G" {
			return &Summary{git.Hash(parts[1]), parts[2]}, err
		}
	}
	return nil, err
}
