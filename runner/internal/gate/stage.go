package gate

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"agent-runner/runner/internal/cargo"
	"agent-runner/runner/internal/redact"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

// execute runs one stage and reads its output twice: as it is for the counts, which a secret such as
// "passed" would spoil, and redacted for whatever may be quoted.
func (r *run) execute(ctx context.Context, stage Stage) (StageResult, tally, error) {
	tests, found := newCounter(r.workspace, !r.configured() && stage.Name == testStage), newFindings(r.root())
	counted, quoted := &lineWriter{line: tests.line}, &lineWriter{line: found.line}
	redacted := redact.New(r.config.Env).Writer(quoted)
	outputs := []io.Writer{counted, redacted}
	if r.Output != nil {
		outputs = append(outputs, r.Output)
	}
	ended, err := r.start(ctx, stage, io.MultiWriter(outputs...))
	_ = redacted.Close() // a lineWriter cannot fail
	counted.flush()
	quoted.flush()
	tests.finish()
	r.result.Survivors = ended.Exit.Survivors
	switch {
	case ctx.Err() != nil && (ended.Exit.Stopped || err != nil):
		reason := r.oneLine(context.Cause(ctx).Error())
		return StageResult{State: Interrupted, Reason: reason, Details: r.excerpt(found.tail.lines(), keepEnd)}, tally{Partial: true}, nil
	case err != nil:
		return StageResult{State: NotRun}, tally{Partial: true}, fmt.Errorf("gate stage %s: %w", stage.Name, err)
	case ended.Passed && len(tests.unfinished) == 0:
		return StageResult{State: Passed}, tests.total, nil
	}
	return r.explain(ctx, ended.Reason, tests, found), tests.total, nil
}

func (r *run) start(ctx context.Context, stage Stage, output io.Writer) (shell.Result, error) {
	if ctx.Err() != nil {
		return shell.Result{}, ctx.Err()
	}
	if r.configured() {
		return r.startScript(ctx, stage.Run, output)
	}
	spec := shell.Spec{Argv: strings.Fields(stage.Run), Dir: r.config.Git.Dir, Env: cargo.Plain(r.config.Env), Output: output, Started: r.Started}
	exit, err := shell.Exec(ctx, spec)
	ended := shell.Result{Passed: exit.Code == 0 && !exit.Stopped, Reason: fmt.Sprintf("exited %d", exit.Code), Exit: exit}
	if exit.Signal != "" {
		ended.Reason = "ended by " + exit.Signal
	}
	return ended, err
}

// startScript judges a configured stage as a step is judged. Each stage gets a shell of
// its own, because one that is reused could not leave its variables to the next.
func (r *run) startScript(ctx context.Context, script string, output io.Writer) (shell.Result, error) {
	scratch, err := r.makeScratch()
	if err != nil {
		return shell.Result{}, err
	}
	defer os.RemoveAll(scratch)
	session, err := shell.Open(shell.Config{Root: r.config.Git.Dir, StateDir: scratch, Env: cargo.Plain(r.config.Env)})
	if err != nil {
		return shell.Result{}, err
	}
	return session.Run(ctx, steps.Command{Script: script}, output, shell.Hooks{Started: r.Started})
}

func (g *Gate) makeScratch() (string, error) {
	if g.config.StateDir != "" {
		if err := os.MkdirAll(g.config.StateDir, 0o700); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(g.config.StateDir, "stage-")
}
