package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agent-runner/platform"
	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

// startBoard returns a world with a board, and Claude's checkout of it.
func startBoard(t *testing.T, settings string, project ...files) (*rig.World, *rig.Host) {
	t.Helper()
	t.Parallel()
	if platform.Current() == platform.FreeBSD {
		t.Skip("these tests use FreeBSD as the other system")
	}
	w := rig.NewBoard(t, settings, project...)
	return w, w.Host("Claude")
}

func ref(branch, commit string) string {
	return strings.TrimSuffix(fmt.Sprintf("- **Ref**: `%s` at `%s`", branch, commit), " at ``") + "\n"
}

func noteOf(e runner.Entry, label string) string {
	for _, note := range e.Notes {
		if note.Label == label {
			return note.Text
		}
	}
	return ""
}

// midRebase leaves a checkout in a conflict, with an edit, an untracked file and a stash.
func midRebase(h *rig.Host) {
	h.Write(files{"README.md": "stashed\n"})
	h.Git("stash", "-q")
	h.Git("switch", "-qc", "other")
	h.Commit("Theirs", files{"README.md": "theirs\n"})
	h.Git("switch", "-qc", "mine", "main")
	h.Commit("Mine", files{"README.md": "mine\n"})
	_, _ = h.Home.Git(h.Dir, "rebase", "other") // it stops at the conflict
	h.Write(files{"mark": "edited", "notes.txt": "untracked"})
}

func TestBoardLeavesMainAndTheCheckoutAlone(t *testing.T) {
	w, claude := startBoard(t, quickGate, files{".gitignore": "target/\n"})
	w.Protect()
	midRebase(claude)
	before, main := state(claude), w.Tip()
	w.SendSteps("`git pull`", "`mkdir -p target && echo built >>target/out && echo changed >README.md && touch stray`", "`pwd`")
	has(t, claude.Run(0, "relay", "--dry-run"), "Runs on: "+main, "Gate check planned")
	e := only(t, claude.JSON(0, "relay"))
	equal(t, "baseline", string(e.Baseline.Commit), main)
	equal(t, "main", w.Tip(), main)
	equal(t, "the checkout", state(claude), before)
	has(t, noteOf(e, "Saved"), "README.md", "stray")
	saved := claude.Git("for-each-ref", "--format=%(refname)", "refs/agent-runner/saved/")
	equal(t, "the saved change", claude.Git("show", saved+":README.md"), "changed")
	has(t, claude.Run(0, "logs", "Job"), claude.Home.Path(".local/state/agent-runner"), "/project\n")

	w.Send(entry{Title: "Again", Steps: []string{"`cat README.md target/out` → `A project.`", "`test ! -e stray`", "`test -s target/out`"}})
	claude.Run(0, "relay")
	outcomes(t, w, "Claude passed, Claude passed")
	equal(t, "files on the board", w.Git("ls-tree", "--name-only", w.Board), rig.HandoffFile)
	has(t, claude.Run(0, "lint"), "2 entries")
	has(t, claude.Run(0, "doctor"), "1 tree in", "holds the file")
	claude.Run(0, "archive", "--older-than", "0s")
	has(t, claude.Run(0, "show", "Again"), "**Outcome**: passed")
	equal(t, "the checkout", state(claude), before)
}

func TestHandoffFromABranchWithUnfinishedEdits(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	w.Protect()
	hermes := w.Host("Hermes")
	hermes.Git("switch", "-qc", "feat/socket")
	hermes.Commit("Fix", files{"fix.txt": "first\n"})
	sent := hermes.Git("rev-parse", "HEAD")
	hermes.Write(files{"fix.txt": "unfinished\n", "red": ""})
	before := state(hermes)
	hermes.Run(0, "handoff", "--to", "claude", "--title", "Job", "--step", "cat fix.txt", "--expect", "first", "--dry-run")
	equal(t, "branches after a dry run", w.Git("branch", "--list", "feat/*"), "")
	has(t, hermes.Run(0, "handoff", "--to", "claude", "--title", "Job", "--step", "cat fix.txt", "--expect", "first"), "neither gated nor sent: fix.txt")
	equal(t, "the sender's checkout", state(hermes), before)
	has(t, w.File(), ref("feat/socket", sent))
	w.PushTo("feat/socket", files{"fix.txt": "later\n"})
	equal(t, "the commit that ran", string(only(t, claude.JSON(0, "relay")).Baseline.Commit), sent)

	hermes.Git("add", "-A")
	hermes.Git("commit", "-qm", "Red")
	has(t, hermes.Run(3, "handoff", "--to", "claude", "--title", "Diverged", "--step", "true"), "never forces")
	has(t, hermes.Run(1, "handoff", "--to", "claude", "--title", "Red", "--step", "true", "--ref", "main", "--ref", "HEAD"), "on no branch")
	hermes.Git("switch", "-qc", "feat/red")
	has(t, hermes.Run(1, "handoff", "--to", "claude", "--title", "Red", "--step", "true"), "nothing was pushed")
	equal(t, "the red branch", w.Git("branch", "--list", "feat/red"), "")
	hermes.Run(0, "handoff", "--to", "claude", "--title", "Old", "--step", "mark old", "--ref", sent[:10])
	has(t, w.File(), "- **Ref**: `"+sent+"`\n")
	has(t, hermes.Run(2, "handoff", "--to", "claude", "--title", "Typo", "--step", "true", "--ref", "feat/sockte"), "no branch or commit")
}

func TestAFixIsResumedFromTheCheckout(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	first := w.PushTo("feat", files{"a.txt": ""})
	w.Send(entry{To: "Claude -> Scout", Steps: []string{"`export N=7; mark one`", "`test -e fixed && echo $N` → `7`"}, Fields: ref("feat", first)})
	claude.Run(1, "relay")
	claude.Git("switch", "-q", "feat")
	claude.Commit("Red fix", files{"fixed": "", "red": ""})
	has(t, claude.Run(1, "resume", "Job"), "the gate is red")
	equal(t, "the branch after a red fix", w.Git("rev-parse", "feat"), first)
	claude.Git("rm", "-q", "red")
	claude.Git("commit", "-q", "--amend", "-m", "Fix")
	fix := claude.Git("rev-parse", "HEAD")
	e := only(t, claude.JSON(0, "resume", "Job"))
	has(t, noteOf(e, "Resumed on"), fix[:12], "HEAD")
	equal(t, "baseline", string(e.Baseline.Commit), fix)
	equal(t, "the branch", w.Git("rev-parse", "feat"), fix)
	equal(t, "the next hop's commit", string(only(t, w.Host("Scout").JSON(0, "relay")).Baseline.Commit), fix)
	equal(t, "the runs of step 1", strings.Count(w.Marks(), "one"), 2)
	lacks(t, claude.Run(0, "wait", "Job"), "different commits")
}

func TestWhereTheStepsCommitsGo(t *testing.T) {
	const commit = "`hold a; date +%N >new.txt && git add new.txt && git commit -qm Work`"
	for name, c := range map[string]struct {
		settings, branch string
		meanwhile        func(*rig.World)
		exit             int
		on, says         string
	}{
		"main, which has moved":   {"", "", func(w *rig.World) { w.Push(files{"other": ""}) }, 0, "main", "Began on"},
		"a proposal":              {`land = "propose"`, "", (*rig.World).Protect, 0, "agent-runner/claude-", "Proposed"},
		"a protected main":        {"", "", (*rig.World).Protect, 1, "agent-runner/claude-", "not accepted"},
		"the Ref's branch":        {"", "feat", func(*rig.World) {}, 0, "feat", "Final commit"},
		"a branch that has moved": {"", "feat", func(w *rig.World) { w.PushTo("feat", files{"other": ""}) }, 1, "agent-runner/claude-", "only by fast-forward"},
		"a branch that is gone":   {"", "feat", func(w *rig.World) { w.Git("branch", "-D", "feat") }, 1, "agent-runner/claude-", "has been deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := startBoard(t, c.settings+"\n"+quickGate)
			e := entry{Steps: []string{commit, "`git push`"}}
			if c.branch != "" {
				e.Fields = ref(c.branch, w.PushTo(c.branch, files{"a.txt": ""}))
			}
			w.Send(e)
			before := state(claude)
			run := claude.Start("relay")
			w.Await("a")
			c.meanwhile(w)
			w.Release("a")
			has(t, run.Want(c.exit)+w.File(), c.says)
			work := w.Git("log", "--all", "--format=%H", "--grep", "^Work")
			matches(t, w.Git("branch", "--format=%(refname:short)", "--contains", work), "^"+c.on+`\w*$`)
			equal(t, "the checkout", state(claude), before)
			if c.exit == 0 {
				has(t, w.File(), "- Commit: `"+work+"`")
			}
		})
	}
}

func TestANextHopRunsOnWhatWasProposed(t *testing.T) {
	w, claude := startBoard(t, "land = \"propose\"\n"+quickGate)
	w.Protect()
	hermes := w.Host("Hermes")
	hermes.Commit("On main", files{"mine.txt": ""})
	hermes.Run(0, "handoff", "--to", "claude -> scout", "--title", "Job", "--step", "test -e mine.txt", "--step", "echo x >>count && git add count && git commit -qm Count")
	claude.Run(0, "relay")
	w.Host("Scout").Run(0, "relay")
	proposal := w.Git("branch", "--format=%(refname:short)", "--list", "agent-runner/*")
	matches(t, proposal, `^agent-runner/hermes-\w+$`)
	equal(t, "both hops' work", w.Git("show", proposal+":count"), "x\nx")
	has(t, hermes.Run(0, "wait", "Job"), "passed on different commits")
}

func TestParallelHopsThatDisagreeRefuseTheNext(t *testing.T) {
	w, claude := startBoard(t, `land = "propose"`)
	w.Send(entry{To: "Claude, Scout -> Hermes", Steps: []string{"`date +%N >f && git add f && git commit -qm Work`"}})
	claude.Run(0, "relay")
	w.Host("Scout").Run(0, "relay")
	has(t, w.Host("Hermes").Run(1, "relay"), "no one commit")
}

func TestARefThatTheRemoteLacksIsRefused(t *testing.T) {
	w, claude := startBoard(t, "")
	gone, merged := w.PushTo("gone", files{"a": ""}), w.PushTo("merged", files{"b": ""})
	claude.Git("fetch", "-q") // having the commit here is not enough
	w.Git("branch", "-m", "merged", "renamed")
	w.Git("branch", "-D", "gone")
	w.Send(entry{Title: "Gone", Steps: []string{"`mark gone`"}, Fields: ref("gone", gone)}, entry{Title: "Tip", Steps: []string{"`mark tip`"}, Fields: ref("gone", "")},
		entry{Title: "Board", Steps: []string{"`mark board`"}, Fields: ref(w.Board, "")}, entry{Title: "Moved", Steps: []string{"`test -e b && mark moved`"}, Fields: ref("merged", merged)})
	has(t, claude.Run(1, "relay"), "on no branch", "is not there", "holds no code")
	outcomes(t, w, "Claude refused, Claude refused, Claude refused, Claude passed")
	equal(t, "marks", w.Marks(), "moved")
}

func TestRetryRunsOnTheHopsFirstCommit(t *testing.T) {
	w, claude := startBoard(t, "")
	first := w.PushTo("feat", files{"a": ""})
	w.Send(entry{Steps: []string{"`test -e \"$WORLD/released-go\"`"}, Fields: ref("feat", "")})
	claude.Run(1, "relay")
	w.PushTo("feat", files{"b": ""})
	w.Release("go")
	claude.Run(0, "retry", "Job")
	equal(t, "commit", string(only(t, claude.JSON(0, "relay")).Baseline.Commit), first)
	has(t, claude.Run(0, "wait", "Job"), "the same code failed for Claude before")
	has(t, claude.Run(0, "status", "--as", "Hermes"), "the same code failed")
}

func TestTheGateIsTheCommitsOwn(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	own := rig.Config("board = \"handoffs\"\n[[gate]]\nname = \"other\"\nrun = \"mark other\"\n")
	w.Send(entry{Steps: []string{"`true`"}, Fields: ref("feat", w.PushTo("feat", own))},
		entry{Title: "Broken", Steps: []string{"`mark never`"}, Fields: ref("broken", w.PushTo("broken", files{rig.ConfigFile: "gate = ["}))})
	has(t, claude.Run(1, "relay"), "differs from that of main", "cannot be gated")
	equal(t, "marks", w.Marks(), "other")
}

func TestGateReuseHoldsAcrossBranches(t *testing.T) {
	w, claude := startBoard(t, quickGate+"reuse = true\n")
	feat := ref("feat", w.PushTo("feat", files{"a": ""}))
	for i, fields := range []string{"", feat, "", feat} {
		w.Send(entry{Title: fmt.Sprint("Job ", i), Steps: []string{"`true`"}, Fields: fields})
	}
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "gate gate")
}

func TestAForgottenFileFailsTheGateInAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, "[[gate]]\nname = \"check\"\nrun = \"test ! -e uses || test -e module\"\n")
	main := w.Tip()
	w.SendSteps("`touch uses module && git add uses && git commit -qm Work`")
	has(t, claude.Run(1, "relay"), "after the steps, the gate is red")
	equal(t, "main", w.Tip(), main)
}

func TestStoppedEntriesKeepTheirTreesAndHoldUpNothing(t *testing.T) {
	w, claude := startBoard(t, "", files{".gitignore": "target/\n"})
	for i := range 4 {
		build := fmt.Sprintf("`mkdir -p target && echo %d >target/out && echo %[1]d >draft`", i)
		w.Send(entry{Title: fmt.Sprint("Job ", i), Steps: []string{build, "Decide", fmt.Sprintf("`cat draft` → `%d`", i), fmt.Sprintf("`cat target/out` → `%d`", i)}})
	}
	w.Send(entry{Title: "Later", Steps: []string{"`test ! -e draft && test ! -e target/out`"}})
	claude.Run(5, "relay")
	outcomes(t, w, "Claude needs-agent, Claude needs-agent, Claude needs-agent, Claude needs-agent, Claude passed")
	claude.Run(0, "resume", "Job 1")
	e := only(t, claude.JSON(1, "resume", "Job 0"))
	has(t, noteOf(e, "Tree"), "lost its ignored files")
	equal(t, "steps", stepStates(e), "skipped manual passed failed")
}

func TestALongRunMakesNoCommandBusy(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	w.Send(entry{Title: "Old", Steps: []string{"`false`"}}, entry{Steps: []string{"`hold a`"}})
	run := claude.Start("relay")
	w.Await("a")
	claude.Commit("Work", files{"new": ""})
	claude.Run(0, "push")
	claude.Run(0, "handoff", "--to", "scout", "--title", "Beside", "--step", "true")
	claude.Run(0, "tell", "--to", "scout", "Hello")
	claude.Run(0, "retry", "Old", "--to", "scout")
	claude.Run(0, "close", "Old", "--note", "No")
	claude.Run(6, "relay")
	w.Release("a")
	run.Want(1)
	outcomes(t, w, "Scout closed, Claude passed")
}

func TestAKilledRunInAnOwnTreeLosesNothing(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	w.SendSteps("`touch done && git add done && git commit -qm Work`", "`echo half >README.md; hold a`", "`mark last`")
	run := claude.Start("relay")
	w.Await("a")
	w.Must(run.Process.Kill())
	run.Exit()
	e := only(t, claude.JSON(1, "relay"))
	equal(t, "state", e.State, runner.StateInterrupted)
	has(t, noteOf(e, "Saved"), "README.md")
	equal(t, "ungated work on main", w.Git("log", "--format=%s", "main", "--grep", "^Work"), "")
	w.Release("a")
	w.Host("Claude").Run(0, "resume", "Job") // another clone
	equal(t, "work on main", w.Git("log", "--format=%s", "main", "--grep", "^Work"), "Work")
	equal(t, "marks", strings.ReplaceAll(w.Marks(), "gate ", ""), "a a last")
}

func TestSiblingsAreClonedAndKeptUpToDate(t *testing.T) {
	t.Parallel()
	iso := rig.New(t, files{"build.sh": "#!/bin/sh\ncat ../project/target/out version\n", "version": "one\n"})
	w := rig.NewBoard(t, fmt.Sprintf("[[sibling]]\ndir = \"iso\"\nurl = %q\n[iso]\ndir = \"../iso\"\npreflight = \"./build.sh\"\n", iso.Repo), files{".gitignore": "target/\n"})
	claude := w.Host("Claude")
	steps := []string{"`mkdir -p target; echo built >target/out`", "`./build.sh` → `built`", "`echo edited >../iso/version`"}
	w.SendSteps(steps...)
	claude.Run(0, "relay", "--dry-run")
	e := only(t, claude.JSON(0, "relay"))
	equal(t, "siblings", noteOf(e, "Siblings"), "iso at "+iso.Tip())
	has(t, noteOf(e, "Also saved"), "refs/agent-runner/saved/")

	iso.Push(files{"version": "two\n"})
	w.Send(entry{Title: "Again", Steps: []string{"Decide", "`./build.sh` → `two`"}})
	claude.Run(5, "relay")
	stopped := iso.Tip()
	iso.Push(files{"version": "three\n"})
	equal(t, "siblings of a stopped entry", noteOf(only(t, claude.JSON(0, "resume", "Again")), "Siblings"), "iso at "+stopped)
}

func TestOnlyAPersonPassesAnApproval(t *testing.T) {
	w, claude := startBoard(t, "")
	claude.Run(0, "handoff", "--to", "claude", "--title", "Job", "--approve", "Flash the stick", "--step", "mark after")
	has(t, claude.Run(5, "relay"), "needs a person", "--approved-by NAME")
	has(t, claude.Run(0, "status"), "--approved-by NAME")
	has(t, claude.Run(1, "resume", "Job", "--note", "Fine by me"), "waits for a person")
	claude.Run(1, "resume", "Job", "--run")
	equal(t, "marks", w.Marks(), "")
	claude.Run(0, "resume", "Job", "--approved-by", "the operator")
	has(t, w.File(), "Approved by: the operator")
	equal(t, "marks", w.Marks(), "after")
}

func TestMoveToABoard(t *testing.T) {
	w, claude := start(t)
	hermes := w.Host("Hermes")
	w.Send(entry{Title: "Before", Steps: []string{"`mark before`"}}, entry{Title: "During", To: "Scout", Steps: []string{"`mark during`"}})
	claude.Run(0, "relay")
	hermes.Run(0, "init", "--board", "handoffs", "--dry-run")
	equal(t, "branches after a dry run", w.Git("branch", "--list", "handoffs"), "")
	hermes.Run(2, "init", "--board", "main")
	hint := hermes.JSON(0, "init", "--board", "handoffs").Hint
	has(t, hermes.Read(rig.ConfigFile), "board = \"handoffs\"\n", "land = \"propose\"\n", "presence = true\n")
	equal(t, "the file here", hermes.Read(rig.HandoffFile), rig.Deleted)
	has(t, w.Git("show", "handoffs:"+rig.HandoffFile), "Before", "passed")

	scout := w.Host("Scout")
	scout.Run(0, "relay") // main's file still rules
	hermes.Env = []string{"PATH=" + filepath.Dir(rig.Binary(t)) + ":" + os.Getenv("PATH")}
	out, err := hermes.Command("sh", "-ec", hint).CombinedOutput()
	if err != nil {
		t.Fatalf("the hint %q: %v\n%s", hint, err, out)
	}
	w.Push(files{rig.ConfigFile: hermes.Read(rig.ConfigFile), rig.HandoffFile: rig.Deleted})
	w.Board = "handoffs"
	has(t, scout.Run(3, "relay"), "lacks what origin/main last held", "runner init --board handoffs")
	has(t, hermes.Run(0, "init", "--board", "handoffs"), "up to date")
	has(t, hermes.Run(0, "init", "--board", "handoffs"), "set up already")
	w.Send(entry{Title: "After", To: "Scout", Steps: []string{"`mark after`"}})
	scout.Run(0, "relay")

	w.Push(files{rig.HandoffFile: "# Handoffs\n" + entry{Title: "Stray", To: "Scout", Steps: []string{"`mark stray`"}}.Text(sentAt)})
	scout.Run(0, "relay")
	has(t, scout.Run(0, "status"), "Stray", "not on the board")
	has(t, scout.Run(0, "doctor"), "Stray", "not on the board")

	w.Git("branch", "-D", "handoffs")
	has(t, scout.Run(3, "relay"), "is missing")
	scout.Run(0, "init", "--board", "handoffs")
	scout.Run(0, "relay")
	equal(t, "marks", w.Marks(), "before during after")
	outcomes(t, w, "Claude passed, Scout passed, Scout passed")
}

func TestBoardSettingsChangeNothingWithoutOne(t *testing.T) {
	w, claude := start(t, rig.Config("land = \"propose\"\n[[sibling]]\ndir = \"iso\"\nurl = \"nowhere\"\n"))
	claude.Configure("[wake]\ncommand = [\"mark\", \"woken\"]")
	w.Send(entry{Steps: []string{"`test ! -e a && mark ran`", "Decide"}, Fields: ref("feat", w.PushTo("feat", files{"a": ""}))})
	has(t, claude.Run(0, "lint", "--json")+claude.Run(0, "relay", "--dry-run"), "Ref needs a board")
	has(t, claude.Run(5, "relay"), "land needs a board", "[[sibling]] needs a board", "[wake]", "Ref needs a board")
	equal(t, "marks", w.Marks(), "ran")
	has(t, claude.Run(0, "handoff", "--to", "any-linux", "--title", "Any", "--step", "true", "--ref", "feat"), "--ref needs a board", "any-linux needs a board")
}
