// Package lineage follows entries back through the handoff file's commits: which came first,
// and which were there at a given commit, even under another heading.
package lineage

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
)

// Tracer answers for one file. It remembers what it found by entry id, since an entry's past does not change.
type Tracer struct {
	checkout *checkout.Checkout
	path     string
	origins  map[string]origin
	ages     map[git.Hash]int
	history  struct {
		commit git.Hash
		file   *handoff.File
	}
}

// origin is the commit that added an entry, and the headings that it has had since.
type origin struct {
	commit git.Hash
	former []string
}

// trail is an entry of today, as some earlier commit has it.
type trail struct {
	id    string
	entry *handoff.Entry
}

// New returns a tracer for the file at path.
func New(c *checkout.Checkout, path string) *Tracer {
	return &Tracer{checkout: c, path: path, origins: map[string]origin{}}
}

// At returns the file as a commit has it. A version that cannot be read counts as empty.
func (t *Tracer) At(commit git.Hash) *handoff.File {
	if source, err := t.checkout.Read(commit, t.path, handoff.MaxSize); err == nil {
		if file, err := handoff.Parse(t.path, source); err == nil {
			return file
		}
	}
	return &handoff.File{}
}

// Sort puts entries of the file at tip in the order in which they were committed.
// The times in their headings only break ties.
func (t *Tracer) Sort(ctx context.Context, tip git.Hash, file *handoff.File, entries []*handoff.Entry) (err error) {
	if len(entries) < 2 {
		return nil
	}
	if err := t.trace(ctx, tip, file, entries); err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e *handoff.Entry) bool { _, ok := t.ages[t.origins[e.ID].commit]; return !ok }) {
		if t.ages, err = t.checkout.Ages(ctx, tip); err != nil {
			return err
		}
	}
	written := map[*handoff.Entry]time.Time{}
	for _, e := range entries {
		written[e], _ = e.Time()
	}
	slices.SortStableFunc(entries, func(a, b *handoff.Entry) int {
		return cmp.Or(t.ages[t.origins[b.ID].commit]-t.ages[t.origins[a.ID].commit], written[a].Compare(written[b]))
	})
	return nil
}

// Existed returns those of the entries that the file already had at an earlier commit.
// With tip "", the file is not committed, and an edited heading is known only by its unchanged body.
func (t *Tracer) Existed(ctx context.Context, commit, tip git.Hash, file *handoff.File, entries []*handoff.Entry) (map[*handoff.Entry]bool, error) {
	if t.history.commit != commit {
		source, err := t.checkout.Read(commit, t.path, handoff.MaxSize)
		if t.history.file = (&handoff.File{}); err == nil {
			// An unreadable version must not pass for an empty one: all of history would be due.
			if t.history.file, err = handoff.Parse(commit.Short()+":"+t.path, source); err != nil {
				return nil, err
			}
		}
		t.history.commit = commit
	}
	then, gone := t.history.file, vanished(t.history.file, file)
	known := ids(then)
	existed := map[*handoff.Entry]bool{}
	var unknown []*handoff.Entry
	for _, e := range entries {
		switch {
		case known[e.ID]:
			existed[e] = !e.Duplicate || then.Get(e.ID, e.Digest()).Digest() == e.Digest()
		case tip == "":
			existed[e] = renamed(e, gone) != nil
		case len(gone) > 0:
			unknown = append(unknown, e)
		}
	}
	err := t.trace(ctx, tip, file, unknown)
	for _, e := range unknown {
		existed[e] = slices.ContainsFunc(t.origins[e.ID].former, func(id string) bool { return known[id] })
	}
	return existed, err
}

func (t *Tracer) trace(ctx context.Context, tip git.Hash, file *handoff.File, entries []*handoff.Entry) error {
	var trails []trail
	for _, e := range entries {
		if _, done := t.origins[e.ID]; !done {
			t.origins[e.ID] = origin{commit: tip}
			trails = append(trails, trail{e.ID, e})
		}
	}
	return t.follow(ctx, tip, file, trails)
}

// follow blames each heading. A commit that also took lines out may only have moved or renamed the entry,
// and then the search goes on from its parent.
func (t *Tracer) follow(ctx context.Context, commit git.Hash, file *handoff.File, trails []trail) error {
	if len(trails) == 0 || bytes.Count(file.Source, []byte("\n")) < file.Entries[len(file.Entries)-1].Line {
		return nil // to git, a file with bare carriage returns is one line
	}
	var lines []int
	for _, tr := range trails {
		lines = append(lines, tr.entry.Line)
	}
	sources, err := t.checkout.Blame(ctx, commit, t.path, lines)
	if err != nil {
		return err
	}
	byCommit := map[git.Hash][]trail{}
	for _, tr := range trails {
		source := sources[tr.entry.Line]
		t.origins[tr.id] = origin{source.Commit, append(t.origins[tr.id].former, tr.entry.ID)}
		if source.Parent != "" {
			byCommit[source.Commit] = append(byCommit[source.Commit], tr)
		}
	}
	shrinking, err := t.checkout.Shrinking(ctx, slices.Collect(maps.Keys(byCommit)), t.path)
	for blamed := range shrinking {
		if group := byCommit[blamed]; err == nil && len(group) > 0 {
			err = t.stepBack(ctx, blamed, sources[group[0].entry.Line].Parent, group)
		}
	}
	return err
}

func (t *Tracer) stepBack(ctx context.Context, commit, parent git.Hash, trails []trail) error {
	before, after := t.At(parent), t.At(commit)
	gone := vanished(before, after)
	var older []trail
	for _, tr := range trails {
		was := before.Get(tr.entry.ID, "")
		if was == nil {
			was = renamed(cmp.Or(after.Get(tr.entry.ID, ""), tr.entry), gone)
		}
		if was != nil {
			t.origins[tr.id] = origin{parent, append(t.origins[tr.id].former, was.ID)}
			older = append(older, trail{tr.id, was})
		}
	}
	return t.follow(ctx, parent, before, older)
}

func ids(file *handoff.File) map[string]bool {
	set := make(map[string]bool, len(file.Entries))
	for _, e := range file.Entries {
		set[e.ID] = true
	}
	return set
}

// vanished returns the entries of before whose headings after lacks.
func vanished(before, after *handoff.File) []*handoff.Entry {
	still := ids(after)
	return slices.DeleteFunc(slices.Clone(before.Entries), func(e *handoff.Entry) bool { return still[e.ID] })
}

// renamed returns the vanished entry that e is: one with the same body, or written at the same moment.
func renamed(e *handoff.Entry, gone []*handoff.Entry) *handoff.Entry {
	body := e.BodyDigest()
	at, _ := e.Time()
	timed := !at.Equal(at.Truncate(24 * time.Hour))
	for _, old := range gone {
		if oldAt, _ := old.Time(); old.BodyDigest() == body || timed && oldAt.Equal(at) {
			return old
		}
	}
	return nil
}
