package lineage

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
)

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
	if len(trails) == 0 {
		return nil
	}
	if bytes.Count(file.Source, []byte("\n"))+1 < file.Entries[len(file.Entries)-1].Line {
		return t.stepBackWhole(ctx, commit, trails)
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
	old, now, gone := byID(before), byID(after), vanished(before, after)
	var older []trail
	for _, tr := range trails {
		was := old[tr.entry.ID]
		if was == nil {
			was = gone.renamed(cmp.Or(now[tr.entry.ID], tr.entry))
		}
		if was != nil {
			t.origins[tr.id] = origin{parent, append(t.origins[tr.id].former, was.ID)}
			older = append(older, trail{tr.id, was})
		}
	}
	return t.follow(ctx, parent, before, older)
}

// stepBackWhole is for a file with bare carriage returns, which to git is one line.
func (t *Tracer) stepBackWhole(ctx context.Context, commit git.Hash, trails []trail) error {
	sources, err := t.checkout.Blame(ctx, commit, t.path, []int{1})
	if err != nil {
		return err
	}
	for _, tr := range trails {
		t.origins[tr.id] = origin{sources[1].Commit, t.origins[tr.id].former}
	}
	return t.stepBack(ctx, sources[1].Commit, sources[1].Parent, trails)
}
