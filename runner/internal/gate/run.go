package gate

import (
	"context"
	"time"

	"agent-runner/runner/internal/cargo"
)

// run is one pass through the stages.
type run struct {
	*Gate
	Options
	reuse  *reuse
	result Result
	// tests sums the stages' counts.
	tests tally
	// workspace is nil until a stage has to run, and stays so if cargo cannot describe it.
	workspace *cargo.Workspace
}

// Run runs the stages up to the first that does not pass. A red or interrupted stage is no error:
// an error is a problem of the host, and the result that comes with it is not green.
func (g *Gate) Run(ctx context.Context, options Options) (Result, error) {
	stages := Stages(g.config.Stages, g.hasCargoToml())
	if len(stages) == 0 {
		return Result{}, nil
	}
	r := &run{Gate: g, Options: options}
	for _, stage := range stages {
		r.result.Stages = append(r.result.Stages, StageResult{Name: stage.Name, State: NotRun})
	}
	tools, err := g.toolchain(ctx)
	if err != nil && ctx.Err() == nil {
		return r.result, err
	}
	r.reuse = g.openReuse(stages, tools, options.Fresh)
	for i, stage := range stages {
		if r.result.Stages[i], err = r.take(ctx, i, stage); err != nil || r.result.Stages[i].State != Passed {
			break
		}
	}
	r.count()
	if r.result.Green() {
		r.reuse.save(ctx, options.Commit, r.workspace, r.result.Crates)
	}
	return r.result, err
}

func (r *run) take(ctx context.Context, index int, stage Stage) (StageResult, error) {
	if r.Begin != nil {
		r.Begin(stage)
	}
	result, err := r.reuseOrRun(ctx, index, stage)
	if r.End != nil {
		r.End(result)
	}
	return result, err
}

func (r *run) reuseOrRun(ctx context.Context, index int, stage Stage) (StageResult, error) {
	if earlier, ok := r.reuse.find(ctx, index); ok {
		r.tests.add(earlier.Tests)
		r.result.Crates = earlier.Crates
		return StageResult{Name: stage.Name, State: Passed, Reused: &earlier.Origin}, nil
	}
	if err := r.reuse.forget(); err != nil {
		return StageResult{Name: stage.Name, State: NotRun}, err
	}
	r.describeWorkspace(ctx)
	began := time.Now()
	result, tests, err := r.execute(ctx, stage)
	result.Name, result.Took = stage.Name, time.Since(began)
	r.tests.add(tests)
	r.reuse.ran(index, tests)
	return result, err
}

// describeWorkspace keeps quiet about a broken manifest, which the first stage reports better.
func (r *run) describeWorkspace(ctx context.Context) {
	if r.workspace != nil || !r.hasCargoToml() {
		return
	}
	if workspace, err := r.tool.Workspace(ctx); err == nil {
		r.workspace, r.result.Crates = &workspace, new(len(workspace.Packages))
	}
}

func (r *run) count() {
	if r.tests.Runs > 0 && !r.tests.Partial {
		r.result.Tests, r.result.Ignored = new(r.tests.Passed), new(r.tests.Ignored)
	}
}
