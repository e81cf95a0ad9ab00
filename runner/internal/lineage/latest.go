package lineage

import (
	"context"
	"strings"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/forge"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
)

// NewCached is New: a tracer needs nothing on disk.
func NewCached(c *checkout.Checkout, path, _ string) *Tracer { return New(c, path) }

// Trailer returns the line by which a runner's commit names an entry that it changes.
func Trailer(id string) string { return forge.Defuse(plainTrailer(id)) }

// plainTrailer is the line as older runners write it.
func plainTrailer(id string) string { return "Entry: " + markdown.Cut(markdown.OneLine(id), 500) }

// Latest returns the last outcome that a runner wrote for a hop, or nil, and the commit that has it.
func (t *Tracer) Latest(ctx context.Context, tip git.Hash, e *handoff.Entry, recipient string) (*handoff.Outcome, git.Hash, error) {
	out, err := t.checkout.Git.Run(ctx, "rev-list", "--date-order", "--fixed-strings", "--grep="+Trailer(e.ID), "--grep="+plainTrailer(e.ID), string(tip), "--")
	for commit := range strings.FieldsSeq(out) {
		then := t.At(git.Hash(commit)).Get(e.ID, e.Digest())
		if then == nil {
			continue
		}
		if o := then.Outcome(recipient); o != nil && o.Run.ID != "" {
			return o, git.Hash(commit), nil
		}
	}
	return nil, "", err
}
