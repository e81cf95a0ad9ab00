package e2e

import (
	"regexp"
	"syscall"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func TestCommitByAPersonDuringARunIsNotPushed(t *testing.T) {
	for name, c := range map[string]struct {
		steps []string
		exit  int
	}{
		"alone":              {[]string{"`hold a`"}, 0},
		"under a step's":     {[]string{"`hold a`", commitStep}, 1},
		"before a push step": {[]string{"`hold a`", "`git push`", "`mark never`"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			w.SendSteps(c.steps...)
			run := claude.Start("relay")
			w.Await("a")
			claude.Commit("Private", files{"draft.txt": ""})
			w.Release("a")
			run.Want(c.exit)
			has(t, w.File(), "someone else")
			lacks(t, w.Git("log", "--all", "--format=%s"), "Private")
			has(t, claude.Git("log", "--format=%s"), "Private")
		})
	}
}

// killedRun leaves a run in the journal that was killed in its last step.
func killedRun(t *testing.T, w *rig.World, h *rig.Host, before ...string) {
	t.Helper()
	w.SendSteps(append(before, "`hold a`")...)
	run := h.Start("relay")
	w.Await("a")
	if err := run.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	run.Exit()
}

func TestEditsAfterAKillAreNeverCommitted(t *testing.T) {
	w, claude := start(t, rig.Config("leftovers = 'commit'"))
	killedRun(t, w, claude)
	claude.Write(files{"README.md": "private\n"})
	has(t, claude.Run(1, "relay"), claude.Git("rev-parse", "stash"))
	equal(t, "stashed", claude.Git("show", "stash:README.md"), "private")
	lacks(t, w.Git("log", "--all", "-p"), "private")
}

func TestKilledRunLeavesTheBranchFitWhenAnotherIsCheckedOut(t *testing.T) {
	w, claude := start(t)
	killedRun(t, w, claude, commitStep)
	claude.Git("switch", "-qc", "topic")
	claude.Run(1, "relay")
	claude.Git("switch", "-q", "main")
	w.Send(entry{Title: "Next", Steps: []string{"`mark next`"}})
	claude.Run(0, "relay")
	level(t, claude)
}

func TestPushAndHandoffReportTheirOwnResult(t *testing.T) {
	for _, args := range [][]string{{"push"}, {"handoff", "--to", "Scout", "--title", "Onward", "--step", "true"}} {
		t.Run(args[0], func(t *testing.T) {
			w, claude := start(t)
			killedRun(t, w, claude)
			claude.Commit("Mine", nil)
			result := claude.JSON(0, args...)
			equal(t, "verdict", result.Verdict, runner.Passed)
			has(t, result.Warnings[0], "interrupted")
			outcomes(t, w, "Claude interrupted")
			has(t, w.Git("log", "--format=%s", "main"), "Mine")
		})
	}
}

func TestCommitsOfAClosedEntryGoToASideBranch(t *testing.T) {
	w, claude := start(t)
	w.SendSteps(commitStep, "`hold a`")
	run := claude.Start("relay")
	w.Await("a")
	has(t, w.Host("Scout").Run(0, "close", "Job", "--note", "Not wanted"), "does not stop")
	w.Release("a")
	run.Want(1)
	lacks(t, w.Git("log", "--format=%s", "main"), "Do the work")
	equal(t, "the work", w.Git("show", regexp.MustCompile(`agent-runner/claude-\w+`).FindString(w.File())+":work.txt"), "mine")
}

func TestOutcomeThatTheServerRefusesGoesWithoutDetails(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`echo forbidden | tr a-z A-Z; false`")
	w.Hook("pre-receive", "#!/bin/sh\nread old new ref\n! git show $new | grep -q FORBIDDEN\n")
	has(t, claude.Run(1, "relay"), "without its details")
	outcomes(t, w, "Claude failed")
	has(t, claude.Run(0, "logs", "Job"), "FORBIDDEN")
}

func TestStepsCannotLandABrokenSharedFile(t *testing.T) {
	for file, text := range map[string]string{".agent-runner.toml": "[[", ".agent-handoff.md": `<<<<<<< a\n=======\n>>>>>>> b`} {
		t.Run(file, func(t *testing.T) {
			w, claude := start(t)
			w.SendSteps("`printf '\\n" + text + "\\n' >> " + file + " && git commit -qam Break`")
			has(t, claude.Run(1, "relay"), "break a file", file)
			outcomes(t, w, "Claude failed")
			level(t, claude)
		})
	}
}

func TestRelayGetsPastSettingsThatWereMended(t *testing.T) {
	w, claude := start(t)
	claude.Run(0, "relay")
	good := claude.Read(".agent-runner.toml")
	w.Push(files{".agent-runner.toml": "[["})
	claude.Git("pull", "-q", "--ff-only")
	has(t, claude.Run(2, "relay"), ".agent-runner.toml:1")
	w.Push(files{".agent-runner.toml": good})
	w.SendSteps("`mark a`")
	claude.Run(0, "relay")
	claude.Write(files{".agent-runner.toml": "[["})
	claude.Run(2, "relay")
}

func TestForcePushIsReportedWhenIdleAndAfterAFetch(t *testing.T) {
	w, claude := start(t)
	before := w.Tip()
	w.SendSteps("`mark a`")
	claude.Run(0, "relay")
	w.Git("update-ref", "refs/heads/main", before)
	equal(t, "when idle", claude.JSON(3, "relay").Cause, "force-pushed")
	claude.Git("fetch", "-q")
	equal(t, "after a fetch", claude.JSON(3, "relay").Cause, "force-pushed")
	claude.Run(0, "push", "--rebase")
	outcomes(t, w, "Claude passed")
}

func TestSecretsThatStepsSet(t *testing.T) {
	const set = "API_TOKEN=$(echo s3cr3tvalue99 | tr a-z A-Z)"
	for name, steps := range map[string][]string{
		"not exported":     {"`" + set + "`", "`echo $API_TOKEN; false`"},
		"by the same step": {"`" + set + "; echo $API_TOKEN; false`"},
		"before a resume":  {"`export " + set + "`", "Decide", "`echo $API_TOKEN; false`"},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			w.SendSteps(steps...)
			args := []string{"relay"}
			if len(steps) == 3 {
				claude.Run(5, "relay")
				args = []string{"resume", "Job"}
			}
			shown := claude.Run(1, append(args, "--json")...) + w.File()
			if len(steps) > 1 {
				shown += claude.Run(0, "logs", "Job")
			}
			has(t, w.File(), "[redacted]")
			lacks(t, shown, "S3CR3TVALUE99")
		})
	}
}
