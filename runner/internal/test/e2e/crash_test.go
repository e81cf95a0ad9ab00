package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agent-runner/platform"
	"agent-runner/runner/internal/test/rig"
)

// stubborn is a step with a child that ignores SIGTERM, and writes its id to the file pid.
const stubborn = "`sh -c 'trap \"\" TERM; echo $$ >\"$WORLD/pid\"; mark b; while [ -d \"$WORLD\" ]; do sleep 0.1; done'`"

func childLives(w *rig.World) bool {
	text, err := os.ReadFile(filepath.Join(w.Dir, "pid"))
	w.Must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	w.Must(err)
	process, err := platform.FindProcess(pid)
	return err == nil && !process.Zombie
}

func TestSignalDeliversInterrupted(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			w, claude := start(t)
			w.Send(entry{Steps: []string{"`mark a`", "`hold b`", "`mark c`"}}, entry{Title: "Next", Steps: []string{"`mark next`"}})
			run := claude.Start("relay", "--json")
			w.Await("b")
			w.Must(run.Process.Signal(signal))
			has(t, run.Result(1).Reason, "step 2", "SIG")
			outcomes(t, w, "Claude interrupted")
			w.Release("b")
			claude.Run(0, "resume", "Job")
			equal(t, "marks", w.Marks(), "a b b c")
		})
	}
}

func TestNohupRidesOutAHangup(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`hold a`", "`sleep 0.3; mark b`")
	run := claude.Command("nohup", rig.Binary(t), "relay")
	w.Must(run.Start())
	t.Cleanup(func() { _ = run.Process.Kill() })
	w.Await("a")
	w.Must(run.Process.Signal(syscall.SIGHUP))
	w.Release("a")
	w.Must(run.Wait())
	outcomes(t, w, "Claude passed")
	equal(t, "marks", w.Marks(), "a b")
}

func TestKilledRunIsReportedAndNotRerun(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`mark a`", stubborn, "`mark never`")
	run := claude.Start("relay")
	w.Await("b")
	w.Must(run.Process.Kill())
	run.Exit()
	equal(t, "the step outlives the runner", childLives(w), true)
	has(t, claude.JSON(1, "relay").Reason, "step 2")
	equal(t, "the step lives", childLives(w), false)
	outcomes(t, w, "Claude interrupted")
	has(t, w.File(), " step=2 ")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a b")
}

func TestKilledRunsCommitsAreKept(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps(commitStep, "`hold a`")
	run := claude.Start("relay")
	w.Await("a")
	w.Must(run.Process.Kill())
	run.Exit()
	claude.Run(1, "relay")
	outcomes(t, w, "Claude interrupted")
	has(t, w.Git("log", "--all", "--format=%s"), "Do the work")
	w.Release("a")
	claude.Run(0, "resume", "Job")
	equal(t, "the work, once resumed", w.Git("show", "main:work.txt"), "mine")
	level(t, claude)
}

func TestKilledWhileRebasingTheStepsCommits(t *testing.T) {
	w, claude := start(t)
	w.SendSteps(commitStep, "`hold a`")
	run := claude.Start("relay")
	w.Await("a")
	w.Push(files{"first.txt": ""})
	claude.Write(files{".git/hooks/post-checkout": "#!/bin/sh\nrm \"$0\"\nhold moved\n"})
	w.Release("a")
	w.Await("moved")
	w.Must(run.Process.Kill())
	run.Exit()
	w.Release("moved")
	w.Push(files{"second.txt": ""})
	claude.Run(0, "relay")
	equal(t, "the work", strings.Count(w.Git("log", "--format=%s", "main"), "Do the work"), 1)
	level(t, claude)
}

func TestTimeOutEndsTheWholeTree(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Steps: []string{stubborn, "`mark never`"}, Fields: "- **Timeout**: 2s\n"})
	equal(t, "reason", claude.JSON(1, "relay").Reason, "step 1 timed out after 2s")
	equal(t, "the child lives", childLives(w), false)
	equal(t, "marks", w.Marks(), "b")
}

func TestTimeOutEndsWhatEarlierCommandsOfTheStepStarted(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("Both:\n- `hold child & echo $! >\"$WORLD/pid\"`\n- `sleep 60`")
	claude.Run(1, "relay", "--step-timeout", "2s")
	equal(t, "the child lives", childLives(w), false)
}

func TestServiceOutlivesItsStepWithoutTheLock(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`hold service & echo $! >\"$WORLD/pid\"`", "`sleep 60`")
	claude.Run(1, "relay", "--step-timeout", "2s")
	equal(t, "the service lives", childLives(w), true)
	claude.Run(0, "relay")
	w.Release("service")
}

func TestEntryChangesWhileItRuns(t *testing.T) {
	other := func(string) string {
		return "# Handoffs\n\n### Other\n\n- **Agent From**: Hermes\n- **Agent To**: Scout\n- **Steps**:\n  1. `mark never`\n"
	}
	for name, c := range map[string]struct {
		edit           func(string) string
		exit           int
		outcomes, said string
	}{
		"edited":      {replace("`mark b`", "`mark never`"), 0, "Claude passed", "earlier text"},
		"retitled":    {replace("- Job", "- Job, renamed"), 0, "Claude passed", "earlier text"},
		"claim wiped": {func(text string) string { return strings.Split(text, "- **Outcome")[0] }, 0, "Claude passed", "Step 2 passed"},
		"replaced":    {other, 1, "", "Other"},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			w.SendSteps("`hold a`", "`mark b`")
			run := claude.Start("relay")
			w.Await("a")
			w.Edit(c.edit)
			w.Release("a")
			run.Want(c.exit)
			outcomes(t, w, c.outcomes)
			has(t, w.File(), c.said)
			has(t, claude.Run(0, "logs", "Job"), "outcome: passed")
			claude.Run(0, "relay")
			equal(t, "marks", w.Marks(), "a b")
		})
	}
}

func TestResultAfterATakeOverIsKept(t *testing.T) {
	w, claude := start(t)
	hermes := w.Host("Hermes")
	w.SendSteps("`hold a`")
	run := claude.Start("relay")
	w.Await("a")
	has(t, hermes.Run(2, "retry", "Job", "--to", "scout"), "--force")
	hermes.Run(0, "retry", "Job", "--to", "scout", "--force")
	w.Release("a")
	has(t, run.Want(0), "Earlier Outcome")
	outcomes(t, w, "Scout due")
	has(t, w.File(), "**Earlier Outcome**: passed, Claude")
}

// A file where the journal's directory belongs fails each write, as a full disk does.
func TestUnwritableJournalRunsNothing(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`mark a`")
	claude.Write(files{".git/agent-runner/journal": ""})
	has(t, claude.Run(3, "relay"), "journal")
	equal(t, "marks", w.Marks(), "")
	claude.Write(files{".git/agent-runner/journal": rig.Deleted})
	claude.Run(0, "relay")
	outcomes(t, w, "Claude passed")
}

func TestClosedOutputDoesNotEndARun(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`mark a`", "`mark b`")
	read, write, err := os.Pipe()
	w.Must(err)
	defer write.Close()
	read.Close()
	run := claude.Prepare("relay")
	run.Stdout, run.Stderr = write, write
	w.Must(run.Start())
	run.Want(0)
	outcomes(t, w, "Claude passed")
}
