package runner

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/logs"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/release"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

// runVariable tells a runner that a step has called it, and from which run.
const runVariable = "AGENT_RUNNER_RUN"

// job is one claim being worked. All that a later run would need of it is in its Record.
type job struct {
	*session
	*journal.Record
	// entry and plan are empty in a job that was recovered from the journal, which runs no step.
	entry       *handoff.Entry
	plan        steps.Plan
	stepTimeout time.Duration
	recovered   bool

	// earlier are the commands of the current step that have ended, and may have left children.
	earlier []shell.Process

	shell  *shell.Session
	ledger release.Ledger
	log    *logs.Log
}

func (s *session) logDir() string { return s.store.Path("logs") }

// stateDir holds a run's shell state, for as long as it may be resumed.
func (s *session) stateDir(run handoff.RunID) string { return s.store.Path("shell", string(run)) }

// reflogAction marks the moves of the branch that this job and its steps make.
func (j *job) reflogAction() string { return "runner " + string(j.ID()) }

func (j *job) openLog() {
	j.log = logs.Open(j.logDir(), j.ID(), j.Entry, logs.Default)
	j.checkout.Git = j.checkout.Git.With("GIT_REFLOG_ACTION=" + j.reflogAction())
}

func (j *job) close() {
	if j.log != nil {
		j.log.Close()
	}
}

// start moves the checkout to the claim. If it cannot, nothing has run, and the claim is still unstarted.
func (j *job) start(ctx context.Context) error {
	if err := j.moveUp(ctx); err != nil {
		return err
	}
	j.Commits.Start = j.head
	j.openLog()
	j.Progress.Say(fmt.Sprintf("claimed for %s: %s", j.Report.By.Name, j.Entry))
	j.Report.Baseline = &handoff.Baseline{Commit: j.Base}
	j.notify().pending(ctx, j.Record)
	if j.Resumes != "" {
		_ = os.Rename(j.stateDir(j.Resumes), j.stateDir(j.ID())) // another clone has none, which the outcome says
		j.ledger = j.ledgerSlot().Cached()
	}
	return nil
}

// moveUp brings the checkout to the tip, under any commits that the job carries.
func (j *job) moveUp(ctx context.Context) error {
	if j.Carries {
		return j.update(ctx, true)
	}
	return j.pull(ctx)
}

// work runs the gate and the steps, and leaves the result in the report.
func (j *job) work(ctx context.Context) {
	j.Phase, j.Report.Run.Next = journal.Working, j.From
	switch {
	case j.SkipGate:
		j.Report.Gates = []outcome.Gate{{Commit: j.Base, Skipped: true}}
	case j.GateAfter:
	case !j.gateFirst(ctx):
		return
	}
	if len(j.plan.Steps) == 0 && !j.Judged {
		j.Report.End(handoff.NeedsAgent, "the entry has no steps, so it takes an agent's judgement")
		return
	}
	if err := j.putBack(ctx); err != nil {
		j.Report.End(handoff.Interrupted, fmt.Sprintf("stopped before step %d: %v", j.From, err))
		return
	}
	for _, step := range j.plan.Steps[min(j.From-1, len(j.plan.Steps)):] {
		if j.step(ctx, step); j.Report.State != handoff.Running {
			return
		}
	}
	if err := j.collectArtifacts(true); err != nil {
		j.Report.End(handoff.Failed, err.Error())
		return
	}
	j.Report.End(handoff.Passed, "")
}

func (j *job) gateFirst(ctx context.Context) (green bool) {
	g, err := j.runGate(ctx, j.Base, j.checkout.Git, j.output(io.Discard), j.started)
	j.Process = nil
	if err == nil {
		j.Report.Gates, j.Report.Baseline = append(j.Report.Gates, g), g.Baseline()
		j.keepSurvivors(g.Result.Survivors)
	}
	switch {
	case ctx.Err() != nil:
		j.Report.End(handoff.Interrupted, "stopped in the gate, before step "+fmt.Sprint(j.From)+": "+context.Cause(ctx).Error())
	case err != nil:
		j.Report.End(handoff.Interrupted, "the gate could not be run: "+err.Error())
	case !g.Result.Green():
		j.Report.End(handoff.Failed, g.Trouble())
	default:
		j.Commits.Green = j.Claim
	}
	return j.Report.State == handoff.Running
}

// started journals a process before it may do anything.
func (j *job) started(p shell.Process) error {
	j.Process = &p
	return j.save()
}

func (j *job) save() error {
	record := *j.Record
	record.Report = record.Report.Redacted(j.redact)
	return j.store.Save(&record)
}

// output returns where a stage's or step's output goes. Nothing past it sees a secret.
func (j *job) output(also io.Writer) io.WriteCloser {
	return j.secrets().Writer(io.MultiWriter(j.log, j.Progress, also))
}

func (j *job) openShell() (err error) {
	if j.shell != nil {
		return nil
	}
	env := git.Client{Env: j.Env}.With("GIT_REFLOG_ACTION="+j.reflogAction(), runVariable+"="+string(j.ID())).Env
	if j.shell, err = shell.Open(shell.Config{Root: j.checkout.Root, StateDir: j.stateDir(j.ID()), Env: env, PreflightDir: j.isoDir()}); err == nil {
		j.secrets().Learn(j.shell.Assigned()) // a resumed run starts with some
	}
	return err
}

func (j *job) timeout() time.Duration {
	return cmp.Or(j.stepTimeout, j.entry.Timeout, j.project.StepTimeout)
}

// calledByStep reports whether a step of this checkout's running relay is the caller, as with
// "runner handoff" for a last step. Such a call works under that relay's lock.
func (s *session) calledByStep() bool {
	run := handoff.RunID(s.getenv(runVariable))
	if run == "" || !s.mayNest || !s.store.Held() {
		return false
	}
	records, _ := s.store.Records()
	for _, record := range records {
		if record.ID() == run && record.Phase == journal.Working {
			return true
		}
	}
	return false
}
