package runner

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"

	"agent-runner/platform"
	"agent-runner/runner/internal/gate"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/logs"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps/shell"
)

// gates is what a session keeps between runs of the gate.
type gates struct {
	fresh  bool
	host   *platform.Host
	gate   *gate.Gate
	stages []gate.Stage
	// handed is a green run that was made only to push, and that the claim which follows need not repeat.
	handed *outcome.Gate
}

func (s *session) describeHost(ctx context.Context) platform.Host {
	if s.gates.host == nil {
		host := platform.Describe(ctx)
		s.gates.host = &host
	}
	return *s.gates.host
}

func (s *session) newGate(ctx context.Context, tree git.Client, stateDir string) *gate.Gate {
	return gate.New(gate.Config{
		Git: tree, Env: s.Env, Stages: s.project.Gate, StateDir: stateDir, Ignore: s.ownFiles(),
		OSVersion: s.describeHost(ctx).Release, Redact: s.redact,
	})
}

// theGate returns the checkout's gate, as the settings now have it.
func (s *session) theGate(ctx context.Context) *gate.Gate {
	if s.gates.gate == nil || !reflect.DeepEqual(s.gates.stages, s.project.Gate) {
		s.gates.gate, s.gates.stages = s.newGate(ctx, s.checkout.Git, s.store.Path("gate")), s.project.Gate
	}
	return s.gates.gate
}

// runGate gates a working tree, which is at commit, and closes out.
func (s *session) runGate(ctx context.Context, commit git.Hash, tree git.Client, out io.WriteCloser, started func(shell.Process) error) (outcome.Gate, error) {
	defer out.Close()
	if handed := s.gates.handed; handed != nil {
		s.gates.handed = nil
		if same, _ := s.sameCode(ctx, handed.Commit, commit); same {
			return outcome.Gate{Commit: commit, Result: handed.Result}, nil
		}
	}
	g := s.theGate(ctx)
	if tree.Dir != s.checkout.Root {
		g = s.newGate(ctx, tree, tree.Dir+".state")
	}
	limited, cancel := context.WithTimeout(ctx, s.project.GateTimeout)
	defer cancel()
	result, err := g.Run(limited, gate.Options{
		Commit: commit, Fresh: s.gates.fresh, Output: out, Started: started,
		Begin: func(stage gate.Stage) {
			s.Progress.Begin("gate: " + stage.Name)
			fmt.Fprintf(out, "\n==> gate %s: %s\n", stage.Name, stage.Run)
		},
		End: func(stage gate.StageResult) { s.Progress.Say("gate: " + outcome.StageSummary(stage)) },
	})
	for i := range result.Stages {
		if stage := &result.Stages[i]; stage.State == gate.Interrupted && ctx.Err() == nil {
			stage.State, stage.Reason = gate.Failed, "timed out after "+s.project.GateTimeout.String()
		}
	}
	return outcome.Gate{Commit: commit, Result: result}, err
}

// gateHere gates the checkout outside any claim, and puts what it found in the result.
func (s *session) gateHere(ctx context.Context) (outcome.Gate, error) {
	if _, err := s.theGate(ctx).Ready(ctx); err != nil {
		return outcome.Gate{}, err
	}
	logs.Remove(s.logDir(), gateLog)
	log := logs.Open(s.logDir(), gateLog, gateLog, logs.Default)
	defer log.Close()
	g, err := s.runGate(ctx, s.head, s.checkout.Git, s.secrets().Writer(io.MultiWriter(log, s.Progress)), nil)
	if err == nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		s.result.Gate, s.result.Baseline = stagesOf(g.Result), g.Baseline()
	}
	return g, err
}

// gateLog names the log of the last gate that ran outside a claim.
const (
	gateLog     = "gate"
	gateLogHint = "runner logs " + gateLog
)

// plannedStages lists the gate that a commit would get.
func (s *session) plannedStages(commit git.Hash) ([]Stage, error) {
	hasCargo, err := s.checkout.Has(commit, "Cargo.toml")
	stages := []Stage{}
	for _, stage := range gate.Stages(s.project.Gate, hasCargo) {
		stages = append(stages, Stage{Name: stage.Name, State: "planned", Command: stage.Run})
	}
	return stages, err
}

// Gate runs the gate on the working tree as it is, and counts the baseline. It needs no remote.
func Gate(ctx context.Context, options Options, fresh bool) Result {
	return within(ctx, options, func(s *session) (err error) {
		if s.gates.fresh = fresh; s.DryRun {
			s.result.Gate, err = s.plannedStages(s.head)
			s.result.Raise(Planned, "would run the gate", "")
			return err
		}
		if err := s.verifyPulled(ctx); err != nil {
			return err
		}
		status, err := s.checkout.Status(ctx)
		if err != nil {
			return err
		}
		if len(status.Changed) > 0 {
			s.result.warn("the baseline includes changes that are not committed: " + outcome.List(status.Changed))
		}
		g, err := s.gateHere(ctx)
		switch {
		case err != nil:
		case len(g.Result.Stages) == 0:
			s.result.Raise(Idle, "no gate: there is no Cargo.toml and no [[gate]]", "")
		case g.Result.Green():
			s.result.Raise(Passed, strings.ReplaceAll(outcome.FormatBaseline(*g.Baseline()), "`", ""), "")
		default:
			s.result.Raise(Failed, g.Trouble(), gateLogHint)
		}
		return err
	})
}

// verifyPulled checks the signatures of what was pulled by hand. The user's own unpushed commits need none to be gated.
func (s *session) verifyPulled(ctx context.Context) error {
	if s.host.AllowedSigners == "" {
		return nil
	}
	pulled, err := s.lastShared(ctx)
	if pulled == "" || err != nil {
		return err
	}
	if err := s.verify(ctx, pulled); err != nil {
		return err
	}
	return s.loadLocalProject(ctx)
}
