package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/release"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

const pushedByRelay = "left to the relay, which pushes before the outcome"

// stepFailure is a step that ran and did not pass. Any other error means that the runner could not see it through.
type stepFailure struct{ reason string }

func (f *stepFailure) Error() string { return f.reason }

// step takes one step. If the run cannot go on, it ends the report.
func (j *job) step(ctx context.Context, step steps.Step) {
	item := &j.Report.Steps[step.Number-1]
	if ctx.Err() != nil {
		j.Report.End(handoff.Interrupted, fmt.Sprintf("stopped before step %d: %v", step.Number, context.Cause(ctx)))
		return
	}
	if step.Kind == steps.Verify && !j.ledger.Built {
		step.Kind, item.State, item.Reason = steps.Manual, outcome.Manual, "no cargo release build has run here for this entry, so the binaries may be stale"
	}
	j.Report.Run.Step, j.Report.Run.Next = step.Number, 0
	switch step.Kind {
	case steps.Manual:
		j.Report.End(handoff.NeedsAgent, fmt.Sprintf("step %d needs an agent: %s", step.Number, markdown.Cut(markdown.OneLine(step.Text), 300)))
		return
	case steps.Run, steps.Verify:
		if !j.perform(ctx, step, item) {
			return
		}
		j.noteWhere(ctx)
	}
	j.Report.Run.Next = step.Number + 1
	// After the last step, the journal is written as the run settles.
	if step.Kind == steps.Run && step.Number < len(j.plan.Steps) {
		if err := j.save(); err != nil {
			j.Report.End(handoff.Interrupted, fmt.Sprintf("stopped after step %d: %v", step.Number, err))
		}
	}
}

func (j *job) perform(ctx context.Context, step steps.Step, item *Step) (passed bool) {
	title := fmt.Sprintf("step %d/%d", step.Number, len(j.plan.Steps))
	j.Progress.Begin(title + ": " + markdown.Cut(markdown.OneLine(j.redact(cmp.Or(item.Script, item.Text))), 100))
	limited, cancel := context.WithTimeout(ctx, j.timeout())
	defer cancel()
	var excerpt outcome.Excerpt
	began := time.Now()
	err := j.runStep(limited, step, item, &excerpt)
	if limited.Err() != nil && err != nil {
		for _, p := range j.earlier { // the step's last command has been ended already
			j.keepSurvivors(p.Stop())
		}
	}
	j.earlier = nil
	item.Seconds, item.State, j.Process = time.Since(began).Round(time.Millisecond).Seconds(), outcome.Failed, nil
	_, failed := errors.AsType[*stepFailure](err)
	_, missing := errors.AsType[*release.Missing](err)
	switch {
	case err == nil:
		item.State = outcome.Passed
	case ctx.Err() != nil:
		item.Interrupted, item.Reason = true, context.Cause(ctx).Error()
	case limited.Err() != nil:
		item.Reason = "timed out after " + j.timeout().String()
	default:
		item.Interrupted, item.Reason = !failed && !missing, err.Error()
	}
	j.Progress.Say(fmt.Sprintf("%s %s (%s)", title, item.State, outcome.FormatDuration(time.Since(began))))
	if err != nil {
		item.Output = excerpt.Lines(j.redact)
		j.failStep(item)
	}
	return err == nil
}

func (j *job) failStep(item *Step) {
	if item.Interrupted {
		j.Report.End(handoff.Interrupted, fmt.Sprintf("step %d was interrupted: %s", item.Number, item.Reason))
		return
	}
	separator := ": "
	if verb := firstWord(item.Reason); verb == "exited" || verb == "timed" || verb == "was" {
		separator = " "
	}
	j.Report.End(handoff.Failed, fmt.Sprintf("step %d%s%s", item.Number, separator, item.Reason))
}

func firstWord(text string) (word string) {
	_, _ = fmt.Sscan(text, &word)
	return word
}

func (j *job) runStep(ctx context.Context, step steps.Step, item *Step, excerpt *outcome.Excerpt) error {
	if step.Kind == steps.Verify {
		item.Checked = true
		return j.ledger.Require(step.Binaries, step.Count)
	}
	if err := j.openShell(); err != nil {
		return err
	}
	for _, command := range step.Commands {
		if j.Process != nil {
			j.earlier, j.Process = append(j.earlier, *j.Process), nil
		}
		*excerpt = outcome.Excerpt{}
		fmt.Fprintf(j.log, "\n==> step %d: %s\n", step.Number, j.redact(command.Script))
		var err error
		if command.Git != "" && !command.Expect.Checkable() && j.inCheckout(ctx) {
			err = j.gitStep(ctx, command.Git, step.Number)
		} else {
			err = j.runCommand(ctx, command, item, excerpt)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *job) runCommand(ctx context.Context, command steps.Command, item *Step, excerpt *outcome.Excerpt) error {
	parts := command.Parts
	if err := j.beforePart(ctx, parts); err != nil {
		return err
	}
	out := j.output(excerpt)
	result, err := j.shell.Run(ctx, command, out, shell.Hooks{Started: j.started, Passed: func(part steps.Part) error {
		parts = parts[min(len(parts), 1):]
		j.secrets().Learn(j.shell.Assigned())
		if err := j.afterPart(ctx, part); err != nil {
			return err
		}
		return j.beforePart(ctx, parts)
	}})
	j.secrets().Learn(j.shell.Assigned())
	out.Close()
	j.keepSurvivors(result.Exit.Survivors)
	item.Checked = item.Checked || result.Checked
	if err == nil && !result.Passed {
		if item.Expected = result.Wanted; len(parts) > 0 && parts[0].Consumes {
			j.Report.Note("Preflight", "failed")
		}
		return &stepFailure{result.Reason}
	}
	return err
}

// inCheckout reports whether the steps are still on the relay's branch, in the relay's repository.
func (j *job) inCheckout(ctx context.Context) bool {
	top := j.shell.Dir()
	if top != j.checkout.Root {
		top, _ = git.Client{Dir: top, Env: j.Env}.Run(ctx, "rev-parse", "--show-toplevel")
	}
	return top == j.checkout.Root && j.checkout.Branch(ctx) == j.project.Branch
}

// gitStep pulls or pushes in a step's place, with the relay's retries and checks.
func (j *job) gitStep(ctx context.Context, action steps.GitAction, number int) (err error) {
	if j.head, err = j.checkout.Resolve("HEAD"); err != nil {
		return err
	}
	if action == steps.GitPull {
		err := j.fetch(ctx)
		if err == nil {
			err = j.update(ctx, false)
		}
		if err != nil && (fault.Of(err).Cause == "diverged" || fault.Of(err).Cause == "pull" || fault.Of(err).Cause == "conflict") {
			return &stepFailure{err.Error()}
		}
		return err
	}
	if len(commandsAhead(j.plan, number+1)) == 0 && len(j.plan.Steps[number-1].Commands) == 1 {
		j.Report.Steps[number-1].Reason = pushedByRelay
		return nil // settling pushes next, and can leave that to a later run if the link is down
	}
	if _, foreign := j.whoMoved(ctx, j.head); foreign {
		return &stepFailure{mixedCommits}
	}
	j.Commits.Local, j.Commits.Head = j.head, j.head
	trouble, err := j.land(ctx)
	if err == nil && trouble != "" {
		return &stepFailure{trouble}
	}
	return err
}
