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

func summary(row string) *Summary {
	hash, subject, _ := strings.Cut(row, " ")
	return &Summary{git.Hash(hash), subject}
}

// logging returns the start of a git log whose output no configuration changes. Each commit's text ends in a NUL.
func logging(format string) []string {
	return []string{"-c", "log.follow=false", "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=" + format}
}

func (c *Checkout) log(ctx context.Context, format string, args ...string) (string, error) {
	return c.Git.Run(ctx, append(logging(format), args...)...)
}

// Between lists the commits that to has and from lacks, oldest first. Either may be "", which has none.
func (c *Checkout) Between(ctx context.Context, from, to git.Hash) ([]Summary, error) {
	if from == to || to == "" {
		return nil, nil
	}
	span := strings.TrimPrefix(string(from+".."+to), "..")
	out, err := c.log(ctx, "%H %s", "--reverse", "--date-order", span, "--")
	var commits []Summary
	for _, row := range fields(out) {
		commits = append(commits, *summary(row))
	}
	return commits, err
}

// ForkPoint returns the last commit that a and b share, or "".
func (c *Checkout) ForkPoint(ctx context.Context, a, b git.Hash) (git.Hash, error) {
	if a == "" || b == "" {
		return "", nil
	}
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
	out, err := c.Git.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(a), string(b), "--")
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

// maxBlamed is how many lines are named on a command line. Past it, the whole file is blamed.
const maxBlamed = 10_000

var blameHeader = regexp.MustCompile(`^([0-9a-f]{40,64}) (\d+) (\d+)`)

// Blame returns the source of each of the given lines, by line number.
func (c *Checkout) Blame(ctx context.Context, commit git.Hash, path string, lines []int) (map[int]Source, error) {
	args := []string{"blame", "--porcelain", "-w", "--no-textconv", "--no-ignore-revs-file"}
	if len(lines) <= maxBlamed {
		for _, line := range lines {
			args = append(args, fmt.Sprintf("-L%d,%d", line, line))
		}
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
	if len(commits) == 0 {
		return nil, nil
	}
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
	out, err := c.log(ctx, "%H", "--reverse", "--date-order", "--root", "--no-textconv", "-S"+text, string(tip), "--", ":(literal)"+path)
	first, _, _ := strings.Cut(out, "\x00")
	return git.Hash(first), err
}
