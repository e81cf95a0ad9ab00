package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"agent-runner/runner/internal/cargo"
	"agent-runner/runner/internal/git"
)

const (
	recordName    = "gate.json"
	recordVersion = 1
	maxAge        = 24 * time.Hour
)

// record is the last green run, by the stages' positions.
type record struct {
	Version int                `json:"version"`
	Stages  map[int]greenStage `json:"stages"`
}

type greenStage struct {
	Key    digest `json:"key"`
	Origin Origin `json:"origin"`
	Tests  tally  `json:"tests"`
	Crates *int   `json:"crates,omitempty"`
}

// witness is a reusable stage that ran, with what it ran on.
type witness struct {
	before inputs
	stamp  digest
	began  time.Time
	tests  tally
}

// reuse decides, for one run, what need not run and what may be recorded.
// Whatever goes wrong here only means that a stage runs.
type reuse struct {
	*Gate
	stages []Stage
	tools  toolchain

	earlier record
	kept    map[int]greenStage
	watched map[int]*witness
	// now is what the inputs are. It is nil when a stage has run since they were read.
	now       *inputs
	forgotten bool
}

func (g *Gate) openReuse(stages []Stage, tools toolchain, fresh bool) *reuse {
	r := &reuse{Gate: g, stages: stages, tools: tools, kept: map[int]greenStage{}, watched: map[int]*witness{}}
	text, err := os.ReadFile(r.path())
	if fresh || err != nil || json.Unmarshal(text, &r.earlier) != nil || r.earlier.Version != recordVersion {
		r.earlier = record{}
	}
	return r
}

func (r *reuse) path() string { return filepath.Join(r.config.StateDir, recordName) }

func (r *reuse) current(ctx context.Context) (inputs, bool) {
	if r.now == nil {
		read, err := r.readInputs(ctx, r.stages, r.tools)
		if err != nil {
			return inputs{}, false
		}
		r.now = &read
	}
	return *r.now, true
}

// find returns a green result that holds for a stage. If there is none, it notes what the stage will run on.
func (r *reuse) find(ctx context.Context, index int) (greenStage, bool) {
	if !r.stages[index].Reuse || r.config.StateDir == "" || ctx.Err() != nil {
		return greenStage{}, false
	}
	now, ok := r.current(ctx)
	if !ok {
		return greenStage{}, false
	}
	earlier := r.earlier.Stages[index]
	if age := time.Since(earlier.Origin.At); earlier.Key == now.key() && 0 <= age && age < maxAge {
		r.kept[index] = earlier
		return earlier, true
	}
	r.watched[index] = &witness{before: now, stamp: now.files.stamp(r.root()), began: time.Now()}
	return greenStage{}, false
}

// forget removes the record before a stage runs, so that no ending but a green one can leave it standing.
func (r *reuse) forget() error {
	if r.forgotten || r.config.StateDir == "" {
		return nil
	}
	r.forgotten = true
	if err := os.Remove(r.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot drop the last green gate: %w", err)
	}
	return nil
}

func (r *reuse) ran(index int, tests tally) {
	r.now = nil
	if w := r.watched[index]; w != nil {
		w.tests = tests
	}
}

// save records a green run. Stages that were reused keep their origin, and so their age.
func (r *reuse) save(ctx context.Context, commit git.Hash, workspace *cargo.Workspace, crates *int) {
	if !r.forgotten {
		return
	}
	if key, ok := r.steadyKey(ctx, workspace); ok {
		for index, w := range r.watched {
			r.kept[index] = greenStage{Key: key, Origin: Origin{Commit: commit, At: w.began.UTC()}, Tests: w.tests, Crates: crates}
		}
	}
	text, err := json.Marshal(record{Version: recordVersion, Stages: r.kept})
	if err == nil && len(r.kept) > 0 && os.MkdirAll(r.config.StateDir, 0o700) == nil {
		_ = renameio.WriteFile(r.path(), text, 0o600, renameio.WithTempDir(r.config.StateDir))
	}
}

// steadyKey returns the inputs' key, if it is what the stages ran on from start to end.
func (r *reuse) steadyKey(ctx context.Context, workspace *cargo.Workspace) (digest, bool) {
	if len(r.watched) == 0 || workspace == nil && !r.configured() {
		return "", false
	}
	after, ok := r.current(ctx)
	if !ok {
		return "", false
	}
	stamp := after.files.stamp(r.root())
	for index, w := range r.watched {
		// Clippy brings the lock file up to date before it checks anything, and fmt does not depend on it.
		mayLock := !r.configured() && r.stages[index].Name != testStage
		if w.stamp != stamp || w.before.rest != after.rest || !mayLock && w.before.key() != after.key() {
			return "", false
		}
	}
	return after.key(), r.selfContained(after.files, workspace)
}
