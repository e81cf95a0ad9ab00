package e2e

import (
	"regexp"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

const commitStep = "`echo mine > work.txt && git add work.txt && git commit -qm 'Do the work'`"

func TestStepsCommitsAreGatedAndPushed(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps(commitStep)
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "gate gate")
	matches(t, w.Git("log", "--format=%s", "main"), `^handoff: passed.*\nDo the work\nhandoff: running`)
	has(t, w.File(), w.Git("rev-parse", "main^"))
	level(t, claude)
}

func TestBranchMovesUnderTheStepsCommits(t *testing.T) {
	for name, c := range map[string]struct {
		theirs files
		exit   int
	}{
		"rebased":            {files{"other.txt": "theirs\n"}, 0},
		"conflict":           {files{"work.txt": "theirs\n"}, 1},
		"red when put on it": {files{"red": ""}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t, rig.Config(quickGate))
			w.SendSteps(commitStep, "`hold a`")
			run := claude.Start("relay")
			w.Await("a")
			w.Push(c.theirs)
			w.Release("a")
			run.Want(c.exit)
			branch := "main"
			if c.exit != 0 {
				outcomes(t, w, "Claude failed")
				branch = regexp.MustCompile(`agent-runner/claude-\w+`).FindString(w.File())
				lacks(t, w.Git("log", "--format=%s", "main"), "Do the work")
			} else {
				matches(t, w.Marks(), `^gate a( gate)+$`)
			}
			equal(t, "the work", w.Git("show", branch+":work.txt"), "mine")
			equal(t, "merges", w.Git("rev-list", "--merges", "--all"), "")
			level(t, claude)
		})
	}
}

func TestRedCommitsGoToASideBranch(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.Send(entry{Steps: []string{"`touch red && git add red && git commit -qm Break`"}}, entry{Title: "Next", Steps: []string{"`mark next`"}})
	claude.Run(1, "relay")
	outcomes(t, w, "Claude failed, Claude passed")
	equal(t, "side branch", w.Git("log", "-1", "--format=%s", regexp.MustCompile(`agent-runner/claude-\w+`).FindString(w.File())), "Break")
	level(t, claude)
}

func TestPullAndPushStepsAreTheRelays(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps("`hold a`", "`git pull --ff-only`", "`test -f other.txt`", commitStep, "`git push origin main`", "`hold b`")
	run := claude.Start("relay")
	w.Await("a")
	w.Push(files{"other.txt": "theirs\n"})
	w.Proxy.CutAll()
	w.Release("a")
	w.Await("b")
	equal(t, "pushed by the step", w.Git("show", "main:work.txt"), "mine")
	w.Release("b")
	run.Want(0)
	equal(t, "marks", w.Marks(), "gate a gate b")
	equal(t, "connections", w.Proxy.Connections(), 2)
	has(t, w.File(), "Final commit: "+w.Git("rev-parse", "main^"))
}

func TestStepsThatLeaveTheBranch(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps("`git switch -c topic`", commitStep)
	claude.Run(0, "relay")
	has(t, w.File(), claude.Git("rev-parse", "topic"))
	equal(t, "marks", w.Marks(), "gate gate")
	lacks(t, w.Git("log", "--all", "--format=%s"), "Do the work")
	level(t, claude)
}

func TestLeftovers(t *testing.T) {
	for policy, exit := range map[string]int{"keep": 3, "stash": 0, "commit": 0} {
		t.Run(policy, func(t *testing.T) {
			w, claude := start(t, rig.Config("leftovers = '"+policy+"'"))
			w.Send(entry{Steps: []string{"`echo more >> README.md; touch new.txt`"}}, entry{Title: "Next", Steps: []string{"`mark next`"}})
			claude.Run(exit, "relay")
			equal(t, "untracked", claude.Read("new.txt"), "")
			lacks(t, w.Git("ls-tree", "main"), "new.txt")
			switch policy {
			case "keep":
				outcomes(t, w, "Claude passed, Claude blocked")
				has(t, claude.Read("README.md"), "more")
			case "stash":
				has(t, w.File(), claude.Git("rev-parse", "stash"))
				has(t, claude.Git("show", "stash:README.md"), "more")
			case "commit":
				has(t, w.File(), w.Git("log", "-1", "--format=%H", "main", "--", "README.md"))
				has(t, w.Git("show", "main:README.md"), "more")
			}
		})
	}
}

func TestPush(t *testing.T) {
	w, claude := start(t)
	equal(t, "with nothing to push", claude.JSON(0, "push").Verdict, runner.Idle)
	claude.Commit("Mine", files{"mine.txt": "1\n"})
	claude.Write(files{"README.md": "unsaved\n"})
	w.SendSteps("`mark never`")
	before, tip := state(claude), w.Tip()
	equal(t, "dry run", claude.JSON(0, "push", "--dry-run").Verdict, runner.Planned)
	equal(t, "after a dry run", state(claude)+w.Tip(), before+tip)
	equal(t, "over the handoff file", claude.JSON(0, "push").Landing, runner.Landed)
	equal(t, "unsaved work", claude.Read("README.md"), "unsaved\n")

	claude.Commit("Mine again", nil)
	w.Push(files{"theirs.txt": "1\n"})
	has(t, claude.Run(3, "push"), "--rebase")
	claude.Run(0, "push", "--rebase")
	level(t, claude)

	claude.Commit("Clash", files{"theirs.txt": "2\n"})
	w.Push(files{"theirs.txt": "3\n"})
	before = state(claude)
	has(t, claude.Run(3, "push", "--rebase"), "theirs.txt")
	equal(t, "after a conflict", state(claude), before)

	claude.Git("switch", "-qc", "topic")
	claude.Run(0, "push")
	equal(t, "a new branch", w.Git("rev-parse", "topic"), claude.Git("rev-parse", "HEAD"))
	equal(t, "merges", w.Git("rev-list", "--merges", "--all"), "")
	equal(t, "marks", w.Marks(), "")
}
