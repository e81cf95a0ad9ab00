package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent-runner/platform"
	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

// inBothModes runs a test in the checkout, and again with a board.
func inBothModes(t *testing.T, settings string, test func(*testing.T, *rig.World, *rig.Host)) {
	t.Parallel()
	t.Run("checkout", func(t *testing.T) {
		w, claude := start(t, rig.Config(settings))
		test(t, w, claude)
	})
	t.Run("board", func(t *testing.T) {
		w, claude := startBoard(t, settings)
		test(t, w, claude)
	})
}

func TestAnOutcomeThatVanishedIsPutBack(t *testing.T) {
	inBothModes(t, "", func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.SendSteps("`mark a`")
		stale := w.File()
		claude.Run(0, "relay")
		for _, host := range []*rig.Host{claude, w.Host("Claude")} {
			w.Edit(func(string) string { return stale })
			has(t, host.Run(0, "relay"), "had vanished", "put back")
			outcomes(t, w, "Claude passed")
		}
		w.Edit(func(string) string { return strings.Replace(stale, "It is new.", "It is edited.", 1) })
		has(t, claude.Run(1, "relay"), "not run again unasked")
		equal(t, "marks", w.Marks(), "a")
		claude.Run(0, "retry", "Job")
		claude.Run(0, "relay")
		equal(t, "marks after a retry", w.Marks(), "a a")
	})
}

func TestAShallowCloneFindsARunThatIsOlderThanItsHistory(t *testing.T) {
	w, claude := start(t, files{rig.ConfigFile: "history = \"none\"\n"})
	w.SendSteps("`mark a`")
	stale := w.File()
	claude.Run(0, "relay")
	w.Edit(func(string) string { return stale })
	shallow := w.Host("Claude")
	shallow.Git("clone", "-q", "--depth=1", testbed.URL(w.Repo), "../shallow")
	shallow.Dir = filepath.Join(shallow.Dir, "../shallow")
	has(t, shallow.Run(0, "relay"), "had vanished", "put back")
	equal(t, "marks", w.Marks(), "a")
}

func TestAHostRemembersARunThatHistoryHasLost(t *testing.T) {
	w, claude := startBoard(t, "")
	w.SendSteps("`mark a`")
	before := w.Git("rev-parse", w.Board)
	claude.Run(0, "relay")
	w.Git("update-ref", "refs/heads/"+w.Board, before)
	has(t, claude.Run(0, "relay"), "this host's own record")
	equal(t, "marks", w.Marks(), "a")
}

func TestAnOutcomeUnderAnotherEntryStaysItsOwn(t *testing.T) {
	inBothModes(t, "", func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.Send(entry{Title: "A", Steps: []string{"`mark a`"}})
		sent := w.File()
		claude.Run(0, "relay")
		b := entry{Title: "B", Steps: []string{"`mark b`"}}.Text(sentAt)
		w.Edit(func(text string) string { return sent + b + strings.TrimPrefix(text, sent) })
		claude.Run(6, "wait", "Z - B", "--timeout", "1ms")
		claude.Run(0, "relay")
		equal(t, "marks", w.Marks(), "a b")
		claude.Run(0, "wait", "Z - A")
	})
}

func TestAFormatterChangesNoDecision(t *testing.T) {
	testbed.Need(t, "prettier")
	inBothModes(t, "", func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.SendSteps("`mark a`", "Decide whether the *mode* of the socket suits the installer that we ship", "`mark b`")
		claude.Run(5, "relay")
		w.Edit(func(text string) string {
			cmd := exec.Command("prettier", "--parser", "markdown", "--prose-wrap", "always", "--print-width", "40")
			cmd.Stdin = strings.NewReader(text)
			out, err := cmd.Output()
			w.Must(err)
			return string(out)
		})
		claude.Run(0, "resume", "Job")
		equal(t, "marks", w.Marks(), "a b")
	})
}

func TestARepeatedHandoffSendsOneEntry(t *testing.T) {
	inBothModes(t, "", func(t *testing.T, w *rig.World, claude *rig.Host) {
		args := []string{"handoff", "--to", "scout", "--title", "Once", "--step", "true", "--retry-for", "0"}
		w.Hook("reference-transaction", "#!/bin/sh\n[ \"$1\" != committed ] || { while [ ! -e "+w.Dir+"/go ] && [ -d "+w.Dir+" ]; do sleep 0.02; done; }\n")
		run := claude.Start(args...)
		w.Until("the push", func() bool { return strings.Contains(w.File(), "Once") })
		w.Must(run.Process.Kill())
		run.Exit()
		w.Write(w.Dir, files{"go": ""})
		claude.Run(0, "relay") // as cron would
		has(t, claude.Run(0, args...), "not sent twice")
		equal(t, "entries", strings.Count(w.File(), " - Once\n"), 1)
		claude.Run(0, args...)
		equal(t, "entries once the sender has been told", strings.Count(w.File(), " - Once\n"), 2)
	})
}

func TestArchiveCountsAgeFromTheLastOutcome(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`false`")
	claude.Run(1, "relay")
	equal(t, "archived", len(claude.JSON(0, "archive").Entries), 0)
	claude.Run(0, "retry", "Job")
}

func TestAForgottenModuleIsNotPushed(t *testing.T) {
	w, claude := startCargo(t)
	const addModule = "printf 'pub fn f() {}\\n' >daemon/src/extra.rs && echo 'pub mod extra;' >>daemon/src/lib.rs && git commit -qam 'Use the module'"
	w.SendSteps("`" + addModule + "`")
	has(t, claude.Run(1, "relay"), "not committed: daemon/src/extra.rs")
	equal(t, "on main", w.Git("log", "--format=%s", "main", "--grep", "^Use the module"), "")

	w.Must(claude.Command("sh", "-c", addModule).Run())
	has(t, claude.Run(1, "handoff", "--to", "scout", "--title", "Mine", "--step", "true"), "not committed: daemon/src/extra.rs", "nothing was pushed")
}

func TestUntrackedFilesAreNamedWhereTheirUseIsUnknown(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	claude.Write(files{"notes.txt": ""})
	w.SendSteps("`true`")
	claude.Run(0, "relay")
	has(t, w.File(), "may have read these untracked files", "notes.txt")
}

func TestAnEditDuringTheGateIsNeitherPassedNorPushed(t *testing.T) {
	w, claude := start(t, rig.Config("leftovers = \"commit\"\n[[gate]]\nname = \"check\"\nrun = \"hold gate\"\n"))
	has(t, claude.Run(0, "doctor"), "cannot tell whose edit it is", "--board")
	w.SendSteps("`mark never`")
	run := claude.Start("relay")
	w.Await("gate")
	claude.Write(files{"README.md": "half written"})
	w.Release("gate")
	has(t, run.Want(1), "changed while it ran: README.md")
	equal(t, "main's file", w.Git("show", "main:README.md"), "A project.")
	equal(t, "the edit", claude.Git("show", "stash:README.md"), "half written")
	lacks(t, w.Marks(), "never")
}

func TestASwitchOfBranchBetweenStepsStopsTheRun(t *testing.T) {
	w, claude := start(t, rig.Config("leftovers = \"commit\""))
	w.SendSteps("`hold a`", "`mark never`")
	run := claude.Start("relay")
	w.Await("a")
	claude.Git("switch", "-qc", "mine")
	claude.Write(files{"README.md": "half written"})
	before := state(claude)
	w.Release("a")
	has(t, run.Want(1), "someone else switched the checkout")
	equal(t, "marks", w.Marks(), "a")
	equal(t, "the checkout", state(claude), before)
}

func TestChangesThatGitIsToldNotToSeeBlock(t *testing.T) {
	for _, flag := range []string{"--assume-unchanged", "--skip-worktree"} {
		t.Run(flag, func(t *testing.T) {
			w, claude := start(t, rig.Config(quickGate))
			claude.Git("update-index", flag, "README.md")
			claude.Write(files{"README.md": "hidden"})
			w.SendSteps("`true`")
			has(t, claude.Run(3, "relay"), "set not to show it: README.md")
		})
	}
}

func TestASparseCheckoutIsGatedWhole(t *testing.T) {
	w, claude := start(t, rig.Config("[[gate]]\nname = \"check\"\nrun = \"test ! -e far/red\"\n"), files{"far/red": ""})
	claude.Git("sparse-checkout", "set", "near")
	w.SendSteps("`true`")
	has(t, claude.Run(1, "relay"), "the gate is red")
}

func TestHandoffUsesTheSettingsThatItPushes(t *testing.T) {
	w, claude := start(t)
	newcomer := "\n[[agent]]\nname = \"Newcomer\"\nos = \"openbsd\"\n"
	claude.Commit("Gate", files{rig.ConfigFile: rig.Config(quickGate)[rig.ConfigFile] + newcomer, "red": ""})
	args := []string{"handoff", "--to", "openbsd", "--title", "Job", "--step", "true"}
	has(t, claude.Run(1, args...), "the gate is red")
	claude.Commit("Mend", files{"red": rig.Deleted})
	claude.Run(0, args...)
	has(t, w.File(), "Newcomer")
}

func TestTagsAndTheTrackingRefArriveBeforeTheSteps(t *testing.T) {
	inBothModes(t, "", func(_ *testing.T, w *rig.World, claude *rig.Host) {
		w.Push(files{"version": "two"})
		w.Git("tag", "-a", "v2", "-m", "Two", "main")
		w.SendSteps("`git describe` → `v2`", "`git show origin/main:version` → `two`")
		claude.Run(0, "relay")
	})
}

func TestAPullMovesSubmodules(t *testing.T) {
	inBothModes(t, "leftovers = \"commit\"", func(t *testing.T, w *rig.World, claude *rig.Host) {
		library := rig.New(t, files{"version": "one"})
		for _, h := range []*rig.Host{w.Author, claude} {
			h.Git("config", "--global", "protocol.file.allow", "always")
		}
		w.Author.Git("switch", "-q", "main")
		w.Author.Git("submodule", "add", "-q", "-b", "main", library.Repo, "library")
		w.Author.Commit("Add the library", nil)
		w.Author.Git("push", "-q", "origin", "main")
		send := func(title, version string) {
			claude.Git("fetch", "-q", w.Repo, "main")
			w.Host("Hermes").Run(0, "handoff", "--to", "claude", "--title", title, "--step", "cat library/version", "--expect", version)
			claude.Run(0, "relay")
		}
		send("One", "one")
		library.Push(files{"version": "two"})
		w.Author.Git("pull", "-q", "origin", "main")
		w.Author.Git("submodule", "update", "-q", "--remote")
		w.Author.Commit("Bump the library", nil)
		w.Author.Git("push", "-q", "origin", "main")
		send("Two", "two")
		equal(t, "main's submodule", w.Git("rev-parse", "main:library"), library.Tip())
	})
}

func TestAPullThatFailedHalfWayIsFinished(t *testing.T) {
	w, claude := start(t)
	claude.Git("config", "filter.picky.smudge", "test -e "+w.Dir+"/released-filter && cat")
	claude.Git("config", "filter.picky.clean", "cat")
	claude.Git("config", "filter.picky.required", "true")
	w.Push(files{".gitattributes": "*.bin filter=picky\n", "README.md": "new\n", "a.txt": "a", "m.bin": "m", "z.txt": "z"})
	w.SendSteps("`mark a`")
	for range 2 {
		equal(t, "cause", string(claude.JSON(3, "relay").Cause), "pull")
	}
	w.Release("filter")
	claude.Run(0, "relay")
	level(t, claude)
}

func TestAGateThatRewritesTheLockFileBlocksNothing(t *testing.T) {
	w, claude := start(t, rig.Config("[[gate]]\nname = \"check\"\nrun = \"echo new >Cargo.lock\"\n"), files{"Cargo.lock": "old\n"})
	claude.Run(0, "gate")
	w.Send(entry{Steps: []string{"`true`"}}, entry{Title: "Later", Steps: []string{"`true`"}})
	has(t, claude.Run(0, "relay"), "Cargo.lock, which the gate rewrote")
	level(t, claude)
}

func TestAHostFaultInTheGateLeavesTheEntryDue(t *testing.T) {
	const unreachable = "[[gate]]\nname = \"test\"\nrun = \"test -e $WORLD/released-disk || { echo 'error: No space left on device (os error 28)'; exit 101; }\"\n"
	inBothModes(t, unreachable, func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.SendSteps("`mark a`")
		equal(t, "entries", len(claude.JSON(3, "relay").Entries), 1)
		outcomes(t, w, "Claude blocked")
		w.Release("disk")
		claude.Run(0, "relay")
		equal(t, "marks", w.Marks(), "a")
	})
}

func TestDoctorMakesTheRelaysOwnChecks(t *testing.T) {
	inBothModes(t, "[iso]\ndir = \"../iso\"\npreflight = \"./build.sh\"\n", func(t *testing.T, w *rig.World, claude *rig.Host) {
		has(t, claude.Run(0, "doctor"), "no gate")
		w.SendSteps("`./build.sh`")
		has(t, claude.Run(3, "doctor"), "the preflight's directory is missing")
		claude.Run(0, "close", "Job", "--note", "No")
		w.Send(entry{Title: "Other", To: "Claude (osa/FreeBSD)", Steps: []string{"`true`"}})
		has(t, claude.Run(3, "doctor"), "on FreeBSD, and this host runs")
	})
}

func TestBookkeepingCommitsHonourTheSettings(t *testing.T) {
	inBothModes(t, `commit_footer = "[skip ci]"`, func(t *testing.T, w *rig.World, claude *rig.Host) {
		claude.Git("config", "format.signOff", "true")
		w.Send(entry{Title: "Check that the patch fixes #1", Steps: []string{"`true`"}})
		claude.Run(0, "relay")
		message := w.Git("log", "-1", "--format=%B", "--all", "--grep", "^handoff: passed")
		has(t, message, "\n[skip ci]\n", "\nSigned-off-by: ")
		lacks(t, message, "fixes #1")
	})
}

func TestInitDraftsAGate(t *testing.T) {
	w, claude := start(t, files{"go.mod": "module example\n"})
	w.SendSteps("`true`")
	has(t, claude.Run(0, "relay"), "there is no gate")
	has(t, claude.Run(0, "init"), "drafted the gate's stage")
	has(t, claude.Run(0, "gate", "--dry-run"), "go test")
}

func TestASignerThatHangsEndsOnSIGTERM(t *testing.T) {
	w, claude := start(t)
	w.Write(w.Dir, files{"bin/signer": "#!/bin/sh\necho $$ >\"$WORLD/pid\"\nhold signing\n"})
	claude.Git("config", "commit.gpgsign", "true")
	claude.Git("config", "gpg.program", "signer")
	w.SendSteps("`mark never`")
	run := claude.Start("relay")
	w.Await("signing")
	w.Must(run.Process.Signal(syscall.SIGTERM))
	has(t, run.Want(3), "SIGTERM")
	w.Until("the signer's end", func() bool { return !childLives(w) })
	outcomes(t, w, "")
}

func TestAHookThatHangsEndsOnSIGTERM(t *testing.T) {
	t.Parallel()
	for _, hook := range []string{"reference-transaction", "post-merge"} {
		t.Run(hook, func(t *testing.T) {
			w, claude := start(t)
			claude.Write(files{".git/hooks/" + hook: "#!/bin/sh\necho $$ >\"$WORLD/pid\"\nhold hook\n"})
			w.SendSteps("`mark never`")
			run := claude.Start("relay")
			w.Await("hook")
			w.Must(run.Process.Signal(syscall.SIGTERM))
			has(t, run.Want(3), "SIGTERM")
			w.Until("the hook's end", func() bool { return !childLives(w) })
			lacks(t, w.Marks(), "never")
		})
	}
}

func TestABinaryThatAnotherEntryRebuiltIsNotVouchedFor(t *testing.T) {
	w, claude := startCargo(t, isoConfig(platform.Current(), `"daemon", "colibri"`))
	isoCheckout(claude)
	w.Send(entry{Title: "ISO", Steps: []string{isoSteps[0], "`test -e \"$WORLD/released-go\"`", isoSteps[2]}})
	claude.Run(1, "relay")
	w.Push(files{"cli/src/main.rs": "fn main() {\n    println!(\"other\");\n}\n"})
	w.Send(entry{Title: "Other", Steps: isoSteps[:1]})
	claude.Run(0, "relay")
	w.Release("go")
	has(t, claude.Run(1, "resume", "ISO"), "colibri")
	lacks(t, w.Marks(), "iso-YES")
}
