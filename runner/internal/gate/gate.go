// Package gate runs the checks that must be green before any step, and explains them when they are red.
package gate

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"agent-runner/runner/internal/cargo"
	"agent-runner/runner/internal/git"
	"agent-runner/steps/shell"
)

// Stage is one check.
type Stage struct {
	Name, Run string
	// Reuse says that a green result holds while the tree and the host are unchanged.
	Reuse bool
	// JUnit is a report that the stage writes, relative to the root. Counts and failures come from it.
	JUnit string
}

const testStage = "test"

// Stages returns the stages that a gate would run.
func Stages(configured []Stage, hasCargoToml bool) []Stage {
	if len(configured) > 0 || !hasCargoToml {
		return configured
	}
	return []Stage{
		{Name: "fmt", Run: "cargo fmt --all --check", Reuse: true},
		{Name: "clippy", Run: "cargo clippy --workspace --all-targets -- -D warnings", Reuse: true},
		{Name: testStage, Run: "cargo test --workspace --no-fail-fast", Reuse: true},
	}
}

// Config describes a checkout's gate.
type Config struct {
	// Git runs in the root of the checkout.
	Git git.Client
	// Env is the stages' whole environment.
	Env []string
	// Stages replace cargo's three.
	Stages []Stage
	// StateDir is private to this checkout. It holds the record of the last green run.
	StateDir string
	// Ignore lists files, relative to the root, that no stage depends on.
	Ignore    []string
	OSVersion string
	// Redact takes secrets out of reasons and details. It may be nil.
	Redact func(string) string
}

// Gate reads the checkout anew on each call, so it may be made before a pull.
type Gate struct {
	config Config
	tool   cargo.Tool

	mu     sync.Mutex
	probes map[digest]toolchain
}

// New starts no process and reads no file.
func New(config Config) *Gate {
	if config.Redact == nil {
		config.Redact = func(text string) string { return text }
	}
	if config.Env == nil {
		config.Env = os.Environ()
	}
	return &Gate{config: config, tool: cargo.Tool{Dir: config.Git.Dir, Env: config.Env}, probes: map[digest]toolchain{}}
}

func (g *Gate) root() string { return g.tool.Ancestors()[0] }

func (g *Gate) configured() bool { return len(g.config.Stages) > 0 }

func (g *Gate) hasCargoToml() bool {
	_, err := os.Stat(filepath.Join(g.config.Git.Dir, "Cargo.toml"))
	return err == nil
}

// Options are the settings of one run. Output and the functions may be nil.
type Options struct {
	// Commit is what a later run that reuses this one will name as its origin.
	Commit git.Hash
	// Fresh runs every stage, whatever could be reused.
	Fresh bool
	// Output receives all that the stages print, not redacted.
	Output io.Writer
	// Begin and End enclose each stage that is run or reused.
	Begin func(Stage)
	End   func(StageResult)
	// Started is told of a stage's process before that can do anything.
	Started func(shell.Process) error
}

// Result is what a run found.
type Result struct {
	Stages []StageResult `json:"stages,omitempty"`
	// Tests passed, Ignored tests did not run, and the workspace has Crates. Nil means unknown.
	Tests   *int `json:"tests,omitempty"`
	Ignored *int `json:"ignored,omitempty"`
	Crates  *int `json:"crates,omitempty"`
	// Untracked are the files, neither tracked nor ignored, that the build read. The result then speaks of no commit.
	// Unless ReadsKnown is set, it cannot be known what some stage read, and Untracked lists all such files.
	Untracked  []string `json:"untracked,omitempty"`
	ReadsKnown bool     `json:"reads_known,omitempty"`
	// Changed are the tracked files that were written while the gate ran, even if they got their content back.
	// The result then speaks of no commit.
	Changed []string `json:"changed,omitempty"`
	// Rewrote are the tracked files that the gate's own tools brought up to date, such as Cargo.lock.
	Rewrote []string `json:"rewrote,omitempty"`
	// Survivors are the processes of an interrupted stage that could not be ended.
	Survivors []shell.Process `json:"survivors,omitempty"`
}

// Green reports whether every stage passed. So it is true when there are none.
func (r Result) Green() bool {
	return !slices.ContainsFunc(r.Stages, func(s StageResult) bool { return s.State != Passed })
}

// State is how a stage ended.
type State string

// The states of a stage.
const (
	Passed      State = "passed"
	Failed      State = "failed"
	NotRun      State = "not-run"
	Interrupted State = "interrupted"
)

// StageResult is how one stage went.
type StageResult struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Took is zero for a stage that was reused.
	Took time.Duration `json:"took,omitempty"`
	// Reason is one line on why the stage did not pass, and Details are the lines that explain it. Both are redacted.
	Reason  string   `json:"reason,omitempty"`
	Details []string `json:"details,omitempty"`
	Reused  *Origin  `json:"reused,omitempty"`
}

// Origin is the run that a reused result comes from.
type Origin struct {
	Commit git.Hash  `json:"commit"`
	At     time.Time `json:"at"`
}
