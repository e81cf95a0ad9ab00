package e2e

import (
	"testing"

	"agent-runner/runner/internal/test/rig"
)

const breakStep = "`echo mine > work.txt && touch red && git add work.txt red && git commit -qm Break`"

func TestResumeTakesBackTheSideBranch(t *testing.T) {
	w, cron := start(t, rig.Config(quickGate))
	w.SendSteps(breakStep)
	cron.Run(1, "relay")
	agent := w.Host("Claude")
	has(t, agent.Run(1, "resume", "Job"), "back in this checkout", "nothing was pushed")
	agent.Commit("Fix", files{"red": rig.Deleted})
	agent.Run(0, "resume", "Job")
	equal(t, "the step's work", w.Git("show", "main:work.txt"), "mine")
	lacks(t, w.File(), "Side branch")
}

func TestResumeWithAConflictingSideBranch(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps(breakStep)
	claude.Run(1, "relay")
	claude.Commit("Redo", files{"work.txt": "better\n"})
	before := state(claude)
	has(t, claude.Run(1, "resume", "Job"), "work.txt", "git merge", "--without-side-branch")
	equal(t, "after the refusal", state(claude), before)
	claude.Run(0, "resume", "Job", "--without-side-branch")
	matches(t, w.File(), `side branch agent-runner/claude-\w+, and not on origin/main`)
}

func TestResumeGoesOnWhereTheStepsWent(t *testing.T) {
	for name, steps := range map[string][]string{
		"manual, on a branch": {"`git switch -c fix/topic`", commitStep, "Decide"},
		"manual, detached":    {"`git switch --detach`", commitStep, "Decide"},
		"failed, on a branch": {"`git switch -c fix/topic`", commitStep, "`test -e ready`"},
		"failed, detached":    {"`git switch --detach`", commitStep, "`test -e ready`"},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			w.SendSteps(append(steps, "`mark \"$(cat work.txt)\"`")...)
			claude.Start("relay").Exit()
			has(t, w.Host("Claude").Run(1, "resume", "Job"), "which this clone lacks")
			claude.Write(files{"ready": ""})
			claude.Run(0, "resume", "Job")
			equal(t, "marks", w.Marks(), "mine")
			lacks(t, w.Git("log", "--format=%s", "main"), "Do the work")
			level(t, claude)
		})
	}
}

func TestResumeRestoresStashedLeftovers(t *testing.T) {
	for _, sameClone := range []bool{true, false} {
		t.Run(map[bool]string{true: "same clone", false: "other clone"}[sameClone], func(t *testing.T) {
			w, claude := start(t, rig.Config("leftovers = 'stash'"))
			w.SendSteps("`echo more >> README.md; touch new.txt; git add new.txt`", "Decide", "`git commit -qam More`")
			claude.Run(5, "relay")
			if !sameClone {
				has(t, w.Host("Claude").Run(1, "resume", "Job"), "is in stash "+claude.Git("rev-parse", "--short=12", "stash"))
				return
			}
			claude.Run(0, "resume", "Job")
			has(t, w.Git("show", "main:README.md"), "more")
			has(t, w.Git("ls-tree", "main"), "new.txt")
		})
	}
}

func TestGateAfterWaitsForTheLastStep(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate), files{"red": ""})
	w.Send(entry{Fields: "- **Gate**: after\n", Steps: []string{commitStep, "Decide", "`git rm -q red && git commit -qm Mend`"}})
	claude.Run(5, "relay")
	claude.Commit("By the agent", files{"agent.txt": ""})
	claude.Run(0, "resume", "Job")
	equal(t, "gates", w.Marks(), "gate")
	matches(t, w.Git("log", "--format=%s", "main"), `^handoff: passed.*\nMend\nBy the agent\nDo the work\nhandoff: running`)
	level(t, claude)
}

func TestGateAfterFromAnotherCloneNamesTheCommits(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Fields: "- **Gate**: after\n", Steps: []string{commitStep, "Decide"}})
	claude.Run(5, "relay")
	has(t, w.Host("Claude").Run(0, "resume", "Job"), "left in the checkout that ran them")
}
