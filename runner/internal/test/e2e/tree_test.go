package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-runner/runner/internal/test/rig"
)

func TestStepsThatLeaveTheBranchOfAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	main := w.Tip()
	w.SendSteps("`git switch -c try && touch tried && git add tried && git commit -qm Try`", "Decide", "`git branch --show-current` → `try`", "`test -e tried`")
	claude.Run(5, "relay")
	w.Send(entry{Title: "Between", Steps: []string{"`test ! -e tried`"}})
	claude.Run(0, "relay")
	e := only(t, claude.JSON(0, "resume", "Job"))
	has(t, noteOf(e, "Final commit"), "on try, which the runner does not push")
	equal(t, "main", w.Tip(), main)
	equal(t, "the checkout's branches", claude.Git("branch", "--format=%(refname:short)"), "main")
	has(t, claude.Git("log", "--format=%s", "--glob=refs/agent-runner/saved/*"), "Try")
}

func TestGateAfterInAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, quickGate, files{"red": ""})
	w.Send(entry{Steps: []string{"`touch half && git add half && git commit -qm Half`", "Decide", "`git rm -q red && git commit -qm Mend`"}, Fields: "- **Gate**: after\n"})
	main := w.Tip()
	claude.Run(5, "relay")
	equal(t, "main before the gate", w.Tip(), main)
	e := only(t, claude.JSON(0, "resume", "Job"))
	equal(t, "main's commits", w.Git("log", "--format=%s", "-2", "main"), "Mend\nHalf")
	equal(t, "baseline", string(e.Baseline.Commit), w.Tip())
	equal(t, "marks", w.Marks(), "gate")
}

func TestAPushInTheMiddleOfAnOwnTreesSteps(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	w.SendSteps("`hold a; touch one && git add one && git commit -qm One; echo draft >README.md`", "`git push`",
		"`test -e rival && cat README.md` → `draft`", "`touch two && git add two && git commit -qm Two`")
	run := claude.Start("relay")
	w.Await("a")
	w.Push(files{"rival": ""})
	w.Release("a")
	run.Want(0)
	equal(t, "main's commits", w.Git("log", "--format=%s", "-3", "main"), "Two\nOne\nChange by another host")
	has(t, w.File(), "- Commit: `"+w.Tip()+"`")
}

func TestClosingARunInAnOwnTreeKeepsItsCommitsOffMain(t *testing.T) {
	w, claude := startBoard(t, "")
	main := w.Tip()
	w.SendSteps("`hold a; touch one && git add one && git commit -qm One`")
	run := claude.Start("relay")
	w.Await("a")
	w.Host("Hermes").Run(0, "close", "Job", "--note", "Never mind")
	w.Release("a")
	has(t, run.Want(1), "side branch", "Earlier Outcome")
	equal(t, "main", w.Tip(), main)
}

func TestLeftoversAreCommittedFromAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, "leftovers = \"commit\"\n"+quickGate)
	claude.Write(files{"README.md": "a person's edit"})
	w.SendSteps("`echo generated >README.md; touch untracked`")
	claude.Run(0, "relay")
	equal(t, "main's files", w.Git("diff", "--name-only", "main^", "main")+" "+w.Git("show", "main:README.md"), "README.md generated")
}

func TestWorkInAnOwnTreeIsSavedBeforeItIsUsedAgain(t *testing.T) {
	w, claude := startBoard(t, "")
	w.SendSteps("`true`")
	claude.Run(0, "relay")
	trees, err := filepath.Glob(claude.Home.Path(".local/state/agent-runner/*/1/project"))
	w.Must(err)
	w.Write(trees[0], files{"by-hand.txt": "precious"})
	w.Send(entry{Title: "Next", Steps: []string{"`test ! -e by-hand.txt`"}})
	has(t, claude.Run(0, "relay"), "is saved as refs/agent-runner/saved/")
	equal(t, "the file", claude.Git("show", claude.Git("for-each-ref", "--format=%(refname)", "refs/agent-runner/saved/")+":by-hand.txt"), "precious")

	w.Must(os.RemoveAll(claude.Home.Path(".local/state")))
	w.Send(entry{Title: "Last", Steps: []string{"`true`"}})
	claude.Run(0, "relay")
}

func TestHandoffFromMainWithABoard(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	hermes := w.Host("Hermes")
	hermes.Commit("Mine", files{"mine": ""})
	w.Push(files{"theirs": ""})
	before, args := state(hermes), []string{"handoff", "--to", "claude", "--title", "Job", "--step", "test -e mine -a -e theirs"}
	has(t, hermes.Run(3, args...), "--rebase")
	hermes.Run(0, append(args, "--rebase")...)
	equal(t, "the sender's checkout", state(hermes), before)
	lacks(t, w.File(), "Ref")
	w.Push(files{"later": ""})
	has(t, noteOf(only(t, claude.JSON(0, "relay")), "Code"), "differs from the sender's")
}

func TestInitBoardLosesNoLocalText(t *testing.T) {
	w, claude := start(t)
	local := "# Handoffs\n\nA remark.\n" + entry{Title: "Unsent", Steps: []string{"`true`"}}.Text(sentAt)
	claude.Write(files{rig.HandoffFile: local})
	w.PushTo("code", files{"a": ""})
	has(t, claude.Run(2, "init", "--board", "code"), "holds other files")
	equal(t, "the file after a refusal", claude.Read(rig.HandoffFile), local)
	warning := strings.Join(claude.JSON(0, "init", "--board", "handoffs").Warnings, "\n")
	has(t, w.Git("show", "handoffs:"+rig.HandoffFile), "Unsent")
	_, copied, _ := strings.Cut(warning, "a copy is in ")
	kept, err := os.ReadFile(copied)
	w.Must(err)
	equal(t, "the copy", string(kept), local)
	has(t, claude.Run(0, "status"), "until that change is merged")
}

func TestASquashMergeWhileAnEntryIsStopped(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	commit := w.PushTo("feat", files{"a": ""})
	w.Send(entry{To: "Claude -> Scout", Steps: []string{"Decide", "`test -e a`"}, Fields: ref("feat", commit)})
	claude.Run(5, "relay")
	w.Push(files{"a": ""})
	w.Git("branch", "-D", "feat")
	equal(t, "the commit that passed", string(only(t, claude.JSON(0, "resume", "Job")).Baseline.Commit), commit)
	has(t, w.Host("Scout").Run(1, "relay"), "on no branch", "squashed")
	equal(t, "branches", w.Git("branch", "--format=%(refname:short)"), "handoffs\nmain")
}

func TestResumeSaysWhatItGoesOnWithout(t *testing.T) {
	w, claude := startBoard(t, "", files{".gitignore": "target/\n"})
	first := w.PushTo("feat", files{"a.txt": ""})
	w.Send(entry{Steps: []string{"`mkdir target`", "`test -e fixed`"}, Fields: ref("feat", first)})
	claude.Run(1, "relay")
	w.Must(os.RemoveAll(claude.Home.Path(".local/state")))
	claude.Git("switch", "-qc", "mine", first)
	claude.Commit("Fix", files{"fixed": ""})
	has(t, claude.Run(1, "resume", "Job"), "lacks the tree in which it stopped", "mine is not the entry's branch")

	w.PushTo("feat", files{"theirs": ""})
	claude.Git("switch", "-qC", "feat")
	claude.Write(files{"a.txt": "unfinished"})
	has(t, claude.Run(1, "resume", "Job"), "neither gated nor sent: a.txt", "only by fast-forward")
	claude.Git("pull", "-q", "--rebase", "--autostash", "origin", "feat")
	has(t, claude.Run(1, "resume", "Job"), "add --without-side-branch")
	claude.Run(0, "resume", "Job", "--without-side-branch")
	equal(t, "the branch", w.Git("rev-parse", "feat"), claude.Git("rev-parse", "HEAD"))
}

func TestInitBoardLeavesAStaleCheckoutAlone(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps("`mark ran`")
	hermes := w.Host("Hermes")
	hermes.Git("pull", "-q")
	hermes.Run(0, "init", "--board", "handoffs")
	w.Push(files{rig.ConfigFile: hermes.Read(rig.ConfigFile), rig.HandoffFile: rig.Deleted})
	w.Board = "handoffs"
	before := state(claude)
	has(t, claude.Run(0, "init", "--board", "handoffs"), "set up already")
	equal(t, "the checkout", state(claude), before)
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "gate ran")
}

func TestWhatGitCannotSaveOrRemoveIsMovedAside(t *testing.T) {
	for name, litter := range map[string]string{
		"a repository with no commit": "git init -q d && touch d/f",
		"an unreadable file":          "touch d && chmod 000 d",
		"a read-only folder":          "mkdir -p d/e && touch d/e/f && chmod 500 d/e",
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := startBoard(t, "")
			t.Cleanup(func() { w.Must(claude.Command("chmod", "-R", "u+rwX", claude.Home.Dir).Run()) })
			w.Send(entry{Steps: []string{"`" + litter + "`"}}, entry{Title: "Next", Steps: []string{"`test ! -e d`"}})
			claude.Run(0, "relay")
			outcomes(t, w, "Claude passed, Claude passed")
		})
	}
}

func TestACommitThatDropsTheGateSaysSo(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	w.Send(entry{Steps: []string{"`true`"}, Fields: ref("feat", w.PushTo("feat", files{rig.ConfigFile: "board = \"handoffs\"\n"}))})
	has(t, noteOf(only(t, claude.JSON(0, "relay")), "Gate's config"), "differs from that of main")
}

func TestAFileThatTheNextCommitDoesNotIgnoreIsKept(t *testing.T) {
	w, claude := startBoard(t, "")
	ignoring := ref("feat", w.PushTo("feat", files{".gitignore": "out/\n"}))
	w.Send(entry{Steps: []string{"`mkdir out && touch out/image`"}, Fields: ignoring}, entry{Title: "Next", Steps: []string{"`test ! -e out`"}})
	claude.Run(0, "relay")
	kept, err := filepath.Glob(claude.Home.Path(".local/state/agent-runner/*/kept/*/out/image"))
	w.Must(err)
	equal(t, "kept files", len(kept), 1)
}
