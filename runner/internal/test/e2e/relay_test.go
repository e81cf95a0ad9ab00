package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-runner/platform"
	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func TestRelayPassesAndThenRests(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`mark a`", "`mark b; echo fine` → `fine`")
	before, sent := w.File(), w.Tip()
	e := only(t, claude.JSON(0, "relay"))
	equal(t, "steps", stepStates(e), "passed passed")
	equal(t, "checked", [2]bool{e.Steps[0].Checked, e.Steps[1].Checked}, [2]bool{false, true})
	equal(t, "baseline", string(e.Baseline.Commit), sent)
	equal(t, "connections", w.Proxy.Connections(), 1)
	added, kept := strings.CutPrefix(w.File(), before)
	equal(t, "the text before is kept", kept, true)
	matches(t, added, `^- \*\*Outcome\*\*: passed, Claude \(\S+/\w+\), \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\n  - Run: `+"`id=[0-9a-f]{12} entry=[0-9a-f]{12} step=2 title=[0-9a-f]{12} text=[0-9a-f]{12}`\n")
	has(t, added, "Gate: none")
	equal(t, "files changed", w.Git("diff", "--name-only", sent, "main"), rig.HandoffFile)
	equal(t, "commits that cite the file and the entry", w.Git("rev-list", "--count", "--all-match", "--grep", rig.HandoffFile, "--grep", e.ID, "main"), "2")
	level(t, claude)

	tip := w.Tip()
	equal(t, "second relay", claude.JSON(0, "relay").Verdict, runner.Idle)
	equal(t, "quiet relay", claude.Run(0, "relay", "--quiet"), "")
	equal(t, "tip", w.Tip(), tip)
	equal(t, "marks", w.Marks(), "a b")
}

func TestFailedStepStopsItsEntryAlone(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Steps: []string{"`mark a`", "`echo 'error: no socket' >&2; exit 7`", "`mark never`"}}, entry{Title: "Next", Steps: []string{"`mark b`"}})
	result := claude.JSON(1, "relay")
	equal(t, "reason", result.Reason, "step 2 exited 7")
	equal(t, "steps", stepStates(result.Entries[0]), "passed failed not-run")
	outcomes(t, w, "Claude failed, Claude passed")
	has(t, w.File(), "    error: no socket\n")
	has(t, claude.Run(0, strings.Fields(result.Hint)[1:]...), "error: no socket")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a b")
}

func TestDryRunChangesNothing(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.SendSteps("`mark a`", "Look at the screen", "`mark b`")
	before, tip, refs := state(claude), w.Tip(), claude.Git("for-each-ref")
	has(t, claude.Run(0, "relay", "--dry-run"), "I am: Claude", "Change by another host", "mark gate && test", "Step 1 planned: mark a", "Step 2 manual: Look at the screen")
	result := claude.JSON(0, "relay", "--dry-run")
	equal(t, "result", result.Verdict, runner.Planned)
	equal(t, "steps", stepStates(only(t, result)), "planned manual planned")
	equal(t, "checkout", state(claude), before)
	equal(t, "refs", claude.Git("for-each-ref"), refs)
	equal(t, "tip", w.Tip(), tip)
	equal(t, "marks", w.Marks(), "")
}

func TestAnotherHostPushesMidRun(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`hold a`")
	run := claude.Start("relay")
	w.Await("a")
	outcomes(t, w, "Claude running")
	equal(t, "a second run", claude.JSON(6, "relay").Verdict, runner.Busy)
	equal(t, "a quiet second run", claude.Run(6, "relay", "--quiet"), "")
	w.Send(entry{Title: "For osa", To: "Codex", Steps: []string{"`mark never`"}})
	w.Push(files{"other.txt": "theirs\n"})
	w.Release("a")
	run.Want(0)
	outcomes(t, w, "Claude passed")
	has(t, w.File(), "For osa")
	equal(t, "their file", claude.Read("other.txt"), "theirs\n")
	equal(t, "merges", w.Git("rev-list", "--merges", "main"), "")
	level(t, claude)
}

func TestWorkInTheCheckoutSurvives(t *testing.T) {
	for name, c := range map[string]struct {
		cause   string
		prepare func(*rig.Host)
	}{
		"unstaged": {"dirty", func(h *rig.Host) { h.Write(files{"README.md": "mine\n"}) }},
		"staged":   {"dirty", func(h *rig.Host) { h.Write(files{"new.txt": "mine\n"}); h.Git("add", "new.txt") }},
		"unpushed": {"unpushed", func(h *rig.Host) { h.Git("pull", "-q"); h.Commit("Mine", files{"new.txt": "mine\n"}) }},
		"diverged": {"diverged", func(h *rig.Host) { h.Commit("Mine", files{"new.txt": "mine\n"}) }},
		"branch":   {"branch", func(h *rig.Host) { h.Git("switch", "-qc", "topic") }},
		"detached": {"branch", func(h *rig.Host) { h.Git("switch", "-q", "--detach") }},
		"merge": {"merge", func(h *rig.Host) {
			h.Git("fetch", "-q")
			h.Git("merge", "--no-ff", "--no-commit", "origin/main")
		}},
		"untracked in the way": {"pull", func(h *rig.Host) { h.Write(files{"theirs.txt": "mine\n"}) }},
		"ignored in the way":   {"pull", func(h *rig.Host) { h.Write(files{"theirs.txt": "mine\n", ".git/info/exclude": "theirs.txt\n"}) }},
		"stale index.lock":     {"index-lock", func(h *rig.Host) { h.Write(files{".git/index.lock": ""}) }},
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			w.Push(files{"theirs.txt": "theirs\n"})
			w.SendSteps("`mark a`")
			c.prepare(claude)
			before, theirs := state(claude), claude.Read("theirs.txt")
			claude.Run(3, "relay", "--dry-run")
			equal(t, "cause", string(claude.JSON(3, "relay").Cause), c.cause)
			tip := w.Tip()
			claude.Run(3, "relay")
			equal(t, "tip after the same cause", w.Tip(), tip)
			outcomes(t, w, "Claude blocked")
			has(t, w.File(), "cause="+c.cause)
			equal(t, "checkout", state(claude), before)
			equal(t, "theirs.txt", claude.Read("theirs.txt"), theirs)
			equal(t, "marks", w.Marks(), "")
		})
	}
}

func TestUntrackedAndIgnoredFilesDoNotBlock(t *testing.T) {
	w, claude := start(t, files{".gitignore": "target/\n"})
	claude.Write(files{"notes.txt": "mine\n", "target/release/colibri": "built\n"})
	w.SendSteps("`echo x > left.txt`")
	claude.Run(0, "relay")
	equal(t, "files", claude.Read("notes.txt")+claude.Read("target/release/colibri")+claude.Read("left.txt"), "mine\nbuilt\nx\n")
	matches(t, w.File(), `New untracked files: left.txt\n`)
	lacks(t, w.Git("ls-tree", "-r", "main"), "left.txt", "notes.txt")
}

func TestIdleRelayLeavesABusyCheckoutAlone(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	w.Push(files{"README.md": "theirs\n"})
	claude.Write(files{"README.md": "mine\n"})
	equal(t, "output", claude.Run(0, "relay", "--quiet"), "")
	equal(t, "README.md", claude.Read("README.md"), "mine\n")
	claude.Git("checkout", "README.md")
	claude.Run(0, "relay")
	level(t, claude)
	equal(t, "marks", w.Marks(), "")
}

func TestFirstRunReplaysNoHistory(t *testing.T) {
	w, claude := start(t, files{rig.ConfigFile: rig.Deleted})
	w.Send(entry{Title: "Old one", Steps: []string{"`mark one`"}}, entry{Title: "Old two", Steps: []string{"`mark two`"}},
		entry{Title: "Old three", To: "Codex (osa/FreeBSD 15)", Steps: []string{"`mark three`"}})
	tip := w.Tip()
	has(t, claude.Run(3, "relay"), "runner init", "--entry")
	equal(t, "tip", w.Tip(), tip)
	claude.Git("pull", "-q")
	claude.Run(0, "init", "--dry-run")
	equal(t, "config after a dry run", claude.Read(rig.ConfigFile), rig.Deleted)
	has(t, claude.Run(0, "init"), "Old one", "Old two", "AGENTS.md", "runner status")
	has(t, claude.Read(rig.ConfigFile), tip, `name = "Codex"`, `host = "osa"`, `os = "freebsd"`)
	claude.Commit("Set up runner", nil)
	claude.Run(0, "push")

	w.Edit(replace("Old one", "Old one, retitled"))
	w.Send(entry{Title: "New", Steps: []string{"`mark new`"}})
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "new")
	claude.Run(0, "relay", "--entry", "old two")
	claude.Run(0, "retry", "Old one")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "new two one")

	w.Push(files{rig.ConfigFile: "history = \"" + strings.Repeat("1", 40) + "\"\n"})
	w.Send(entry{Title: "Newer", Steps: []string{"`mark never`"}})
	has(t, claude.Run(3, "relay"), "history")
}

func TestWhoIsRunning(t *testing.T) {
	w, claude := start(t)
	for _, name := range []string{"Hermes", "Claude", "Scout"} {
		w.Send(entry{Title: name, To: name, Steps: []string{"`mark " + name + "`"}})
	}
	w.Send(entry{Title: "osa", To: "codex", Steps: []string{"`mark never`"}})
	claude.Env = []string{"AGENT_RUNNER_AS=scout"}
	claude.Run(0, "relay", "--as", "HERMES")
	claude.Run(0, "relay")
	claude.Env = nil
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "Hermes Scout Claude")

	tip := w.Tip()
	has(t, claude.Run(3, "relay", "--as", "codex"), "FreeBSD")
	w.Must(os.Remove(claude.Home.Path(".config/agent-runner/config.toml")))
	has(t, claude.Run(3, "relay"), "--as", "AGENT_RUNNER_AS")
	equal(t, "tip", w.Tip(), tip)

	here := " (" + platform.Hostname() + "/" + platform.Current().Name() + ")"
	w.Send(entry{Title: "Two on one host", To: "Ada" + here + ", Bo" + here, Steps: []string{"`mark both`"}})
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "Hermes Scout Claude both both")
}

func TestBrokenEntries(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Title: "Theirs", To: "Scout", Steps: []string{"`echo 'open`"}, Fields: "- **Timeout**: soon\n"}, entry{Steps: []string{"`mark a`"}})
	claude.Run(0, "relay")
	w.Send(entry{Title: "Mine", Steps: []string{"`mark never`"}, Fields: "- **Timeout**: soon\n"})
	matches(t, claude.JSON(1, "relay").Reason, `^\.agent-handoff\.md:\d+: .*Timeout`)
	outcomes(t, w, "Claude passed, Claude refused")

	w.Edit(func(text string) string { return text + "\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n" })
	matches(t, claude.JSON(2, "relay").Reason, `^\.agent-handoff\.md:\d+: .*conflict`)
	equal(t, "marks", w.Marks(), "a")
}

func TestConfigFaults(t *testing.T) {
	w, claude := start(t, rig.Config("colour = true"))
	claude.Configure("flavour = 1")
	has(t, claude.Run(0, "relay"), "colour", "flavour")
	w.Push(rig.Config("step_timeout = 'soon'"))
	has(t, claude.Run(2, "relay"), rig.ConfigFile+":2", "step_timeout")
	w.Push(rig.Config(""))
	claude.Run(0, "relay")
}

func TestOtherFileBranchAndDirectory(t *testing.T) {
	w, claude := start(t)
	claude.Git("switch", "-qc", "trunk")
	claude.Commit("Move", rig.Config("branch = 'trunk'\nhandoff_file = 'docs/work queue.md'"))
	claude.Commit("Send", files{"docs/work queue.md": entry{Steps: []string{"`test -f README.md && mark a`"}}.Text(time.Now())})
	claude.Run(0, "push")
	run := claude.Prepare("-C", filepath.Join(claude.Dir, "docs"), "relay")
	run.Dir = w.Dir
	w.Must(run.Start())
	run.Want(0)
	has(t, w.Git("show", "trunk:docs/work queue.md"), "**Outcome**: passed")
	equal(t, "marks", w.Marks(), "a")
}

func TestGitSetUps(t *testing.T) {
	for name, prepare := range map[string]func(*rig.Host){
		"inherited GIT_DIR": func(h *rig.Host) {
			h.Env = []string{"GIT_DIR=" + h.Author.Dir + "/.git", "GIT_WORK_TREE=" + h.Author.Dir, "GIT_INDEX_FILE=" + h.Author.Dir + "/.git/index"}
		},
		"linked worktree": func(h *rig.Host) {
			h.Git("switch", "-qc", "topic")
			h.Git("worktree", "add", "-q", "../linked", "main")
			h.Dir = filepath.Join(h.Dir, "..", "linked")
		},
		"no identity":     func(h *rig.Host) { h.World.Write(h.Home.Dir, files{".gitconfig": "[user]\nuseConfigOnly = true\n"}) },
		"sparse checkout": func(h *rig.Host) { h.Git("sparse-checkout", "set", "docs") },
		"local remote":    func(h *rig.Host) { h.Git("remote", "set-url", "origin", h.Repo) },
		"core.sshCommand": func(h *rig.Host) { h.Git("config", "core.sshCommand", "ssh -4") },
		"shallow clone":   func(h *rig.Host) { h.Git("pull", "-q", "--depth=1") },
		"autocrlf":        func(h *rig.Host) { h.Git("config", "core.autocrlf", "true") },
	} {
		t.Run(name, func(t *testing.T) {
			w, claude := start(t)
			prepare(claude)
			w.SendSteps("`git log -1 --format=%s` → `running`", "`mark a`")
			claude.Run(0, "relay")
			outcomes(t, w, "Claude passed")
			equal(t, "marks", w.Marks(), "a")
			level(t, claude)
		})
	}
}

func TestForcePushedRemote(t *testing.T) {
	w, claude := start(t)
	first := w.Tip()
	w.Push(files{"lost.txt": "work\n"})
	claude.Run(0, "relay")
	w.Git("update-ref", "refs/heads/main", first)
	w.SendSteps("`mark a`")
	before, tip := state(claude), w.Tip()
	for _, args := range [][]string{{"relay"}, {"relay"}, {"push"}} {
		has(t, claude.Run(3, args...), "force-pushed")
	}
	equal(t, "checkout", state(claude), before)
	equal(t, "tip", w.Tip(), tip)
}

func TestStateIsPrivate(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`export KEPT=1`", "Think")
	claude.Run(5, "relay")
	w.Must(filepath.Walk(filepath.Join(claude.Dir, ".git", "agent-runner"), func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}
