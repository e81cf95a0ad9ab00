package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

func TestABoardTakesOnlySignedCommits(t *testing.T) {
	w, claude := start(t)
	hermes := w.Host("Hermes")
	var signers string
	for _, h := range []*rig.Host{w.Author, hermes, claude} {
		signWithOwnKey(h)
		signers += h.Name + " " + h.Home.Key.Public() + "\n"
		h.Configure("allowed_signers = '" + filepath.Join(w.Dir, "signers") + "'")
	}
	w.Write(w.Dir, files{"signers": signers})
	claude.Git("config", "commit.gpgsign", "false") // allowed_signers alone must make it sign
	hermes.Run(0, "init", "--board", "handoffs")
	hermes.Commit("Move to a board", nil)
	hermes.Run(0, "push")
	w.Board = "handoffs"

	hermes.Git("switch", "-qc", "feat")
	hermes.Commit("Signed", files{"a": ""})
	hermes.Run(0, "handoff", "--to", "claude -> hermes", "--title", "Signed", "--step", "date +%N >>made && git add made && git commit -qm Made && mark signed")
	claude.Run(0, "relay")
	hermes.Run(0, "relay")
	equal(t, "feat", w.Git("log", "--format=%s", "main..feat"), "Made\nMade\nSigned")

	w.Author.Git("config", "commit.gpgsign", "false")
	unsigned := w.PushTo("unsigned", files{"b": ""})
	signWithOwnKey(w.Author)
	w.Send(entry{Title: "Unsigned", Steps: []string{"`mark unsigned`"}, Fields: ref("unsigned", unsigned)}, entry{Title: "Later", Steps: []string{"`mark later`"}})
	has(t, claude.Run(3, "relay"), unsigned, "runner trust")
	equal(t, "marks", w.Marks(), "signed signed later")
	claude.Run(0, "trust", unsigned)
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "signed signed later unsigned")

	w.Author.Git("config", "commit.gpgsign", "false")
	w.Send(entry{Title: "Forged", Steps: []string{"`mark forged`"}})
	forged := w.Git("rev-parse", w.Board)
	has(t, claude.Run(3, "relay"), forged)
	lacks(t, w.Marks(), "forged")
	claude.Run(0, "trust", forged)
	claude.Run(0, "relay")
	has(t, w.Marks(), "forged")

	signWithOwnKey(w.Author)
	w.Send(entry{Title: "Sends", Steps: []string{"`" + rig.Binary(t) + " tell --to hermes 'A step trusts what its host does'`"}})
	claude.Run(0, "relay")
}

// library is a repository beside the project's, for a submodule.
type library struct {
	*rig.World
	repo, dir string
}

func addLibrary(w *rig.World) library {
	repo, err := w.Server.InitRepo("library")
	w.Must(err)
	l := library{World: w, repo: repo, dir: filepath.Join(w.Dir, "library")}
	w.Author.Git("clone", "-q", repo, l.dir)
	w.Push(files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ../library\n"})
	return l
}

// bump pushes a new version of the library, and points main at it.
func (l library) bump(version string) {
	l.Write(l.dir, files{"version": version})
	l.Author.Git("-C", l.dir, "add", ".")
	l.Author.Git("-C", l.dir, "commit", "-qm", version)
	l.Author.Git("-C", l.dir, "push", "-q", "origin", "HEAD:main")
	l.Push(nil)
	l.Author.Git("update-index", "--add", "--cacheinfo", "160000,"+l.Author.Git("-C", l.dir, "rev-parse", "HEAD")+",lib")
	l.Must(os.MkdirAll(filepath.Join(l.Author.Dir, "lib"), 0o755))
	l.Author.Git("commit", "-qm", "Bump the library")
	l.Author.Git("push", "-q", "origin", "main")
}

func TestSubmodulesInAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, "")
	lib := addLibrary(w)
	without := w.PushTo("without", files{"a": ""})
	for _, version := range []string{"v1", "v2"} {
		lib.bump(version)
		w.Send(entry{Title: version, Steps: []string{"`test ! -e lib/stray && mark $(cat lib/version)`", "`echo edited >lib/version && touch lib/stray`"}})
		claude.Run(0, "relay")
	}
	broken := w.PushTo("broken", files{".gitmodules": "[submodule \"other\"]\n\tpath = lib\n\turl = ../missing\n"})
	w.Send(entry{Title: "Without", Steps: []string{"`test ! -e lib && mark without`"}, Fields: ref("without", without)},
		entry{Title: "Broken", Steps: []string{"`mark broken`"}, Fields: ref("broken", broken)},
		entry{Title: "Back", Steps: []string{"`mark $(cat lib/version)`"}})
	equal(t, "cause", claude.JSON(3, "relay").Cause, "submodule")
	equal(t, "marks", w.Marks(), "v1 v2 without v2")
	claude.Run(0, "close", "Broken", "--note", "Its submodule is gone")

	const inner = "`git -C lib commit -q --allow-empty -m Inner && git commit -qm Outer lib`"
	claude.Git("config", "push.recurseSubmodules", "check")
	w.Send(entry{Title: "Inner", Steps: []string{inner}})
	_, dir, _ := strings.Cut(claude.JSON(1, "relay").Reason, "which its remote lacks; push it from ")
	lacks(t, w.Git("log", "--all", "--format=%s"), "Outer")
	claude.Git("-C", dir, "push", "-q", "origin", "HEAD:main")
	claude.Run(0, "resume", "Inner")
	equal(t, "main", w.Git("log", "-1", "--format=%s", "main"), "Outer")
	equal(t, "the submodule's commit", w.Git("rev-parse", "main:lib"), w.Git("-C", lib.repo, "rev-parse", "main"))
}

func TestHandoffPushesSubmodulesOnDemand(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	lib := addLibrary(w)
	lib.bump("v1")
	claude.Git("pull", "-q")
	claude.Git("submodule", "update", "-q", "--init")
	claude.Git("config", "push.recurseSubmodules", "on-demand")
	claude.Git("-C", "lib", "switch", "-q", "main")
	claude.Git("-C", "lib", "commit", "-q", "--allow-empty", "-m", "Inner")
	claude.Git("commit", "-qam", "Outer")
	claude.Run(0, "handoff", "--to", "scout", "--title", "Bump", "--step", "true")
	equal(t, "the submodule's commit", w.Git("rev-parse", "main:lib"), w.Git("-C", lib.repo, "rev-parse", "main"))
}

func TestDoctorFindsWhatBlocksAnOwnTree(t *testing.T) {
	w, claude := startBoard(t, "")
	library := addLibrary(w)
	library.bump("v1")
	sibling := func(url, branch string) string {
		return fmt.Sprintf("[[sibling]]\ndir = \"iso\"\nurl = %q\nbranch = %q\n", url, branch)
	}
	configure := func(settings string) { w.Push(rig.Config("board = \"handoffs\"\n" + settings)) }
	configure(sibling(testbed.URL(library.repo), "main") + "[[gate]]\nname = \"check\"\nrun = \"cd . && true\"\n")
	claude.Run(0, "doctor")
	claude.Configure(fmt.Sprintf("trees = %q", filepath.Join(library.dir, "version", "trees")))
	has(t, claude.Run(3, "doctor"), "cannot make own trees")
	claude.Configure("")
	for settings, want := range map[string]string{
		sibling(testbed.URL(library.repo), "gone"):             "has no branch gone",
		sibling(library.repo+"-gone", "main"):                  "check its url",
		"[[gate]]\nname = \"check\"\nrun = \"no-such-tool\"\n": "the stage check needs no-such-tool",
	} {
		configure(settings)
		has(t, claude.Run(3, "doctor"), want)
	}
}

func TestAnOwnTreeHasTheRemotesTags(t *testing.T) {
	w, claude := startBoard(t, "")
	const describe = "`mark $(git describe --abbrev=0)`"
	for _, version := range []string{"v1", "v2"} {
		commit := w.PushTo("feat", files{"version": version})
		w.Git("tag", "-am", version, version, commit)
		w.Send(entry{Title: version, Steps: []string{describe}, Fields: ref("feat", commit)})
		claude.Run(0, "relay")
	}
	equal(t, "marks", w.Marks(), "v1 v2")
}

func TestAHopKeepsItsTagsAndStashesAndTheNextHasNone(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	const stash = "`echo %s >README.md && git stash -q`"
	w.SendSteps(commitsFile("made"), "`git tag -am v1 v1 && git branch side`", fmt.Sprintf(stash, "first"), fmt.Sprintf(stash, "second"), "`echo more >>made`",
		"Decide whether to release it", "`git stash drop -q && git stash pop -q && grep first README.md && git rev-parse side`", "`git push -q origin v1`", "`git tag private`")
	claude.Run(5, "relay")
	claude.Run(0, "resume", "Job")
	equal(t, "the tag", w.Git("rev-parse", "v1^{commit}"), w.Tip())
	w.Send(entry{Title: "Next", Steps: []string{"`test -z \"$(git tag --list private)$(git branch --list side)$(git stash list)\"`"}})
	claude.Run(0, "relay")
}

func TestABoardFromALinkedWorktreeAndAShallowClone(t *testing.T) {
	w, linked := startBoard(t, quickGate)
	old := w.PushTo("old", files{"code": "old"})
	hidden := w.PushTo("main", files{"code": "one"})
	w.Push(files{"code": "two"})
	linked.Git("worktree", "add", "-q", "-b", "topic", "../linked")
	linked.Dir = filepath.Join(linked.Dir, "../linked")
	shallow := w.Host("Scout")
	shallow.Git("clone", "-q", "--depth=1", testbed.URL(w.Repo), "../shallow")
	shallow.Dir = filepath.Join(shallow.Dir, "../shallow")

	for _, h := range []*rig.Host{linked, shallow} {
		before, name := state(h), strings.ToLower(h.Name)
		w.Send(entry{Title: "Old " + name, To: h.Name, Steps: []string{"`mark $(cat code)`"}, Fields: ref("old", old)},
			entry{Title: "Tip " + name, To: h.Name, Steps: []string{"`git log --oneline`", commitsFile(name)}})
		h.Run(0, "relay")
		equal(t, "checkout", state(h), before)
		equal(t, "landed", w.Git("show", "main:"+name), name)
		h.Git("switch", "-qc", "from-"+name)
		h.Commit("Mine", files{"mine": name})
		h.Run(0, "handoff", "--to", "hermes", "--title", "From "+name, "--step", "true")
		equal(t, "pushed", w.Git("rev-parse", "from-"+name), h.Git("rev-parse", "HEAD"))
		h.Git("fsck", "--no-dangling")
	}
	equal(t, "runs on the old commit", strings.Count(w.Marks(), "old"), 2)

	w.Send(entry{Title: "Hidden", To: "Scout", Steps: []string{"`mark $(cat code)`"}, Fields: ref("main", hidden)})
	has(t, shallow.Run(1, "relay"), "git fetch --unshallow")
}

func TestABoardUnattended(t *testing.T) {
	w, claude := startBoard(t, "")
	w.Write(w.Dir, files{"bin/crontab": fakeCrontab})
	midRebase(claude)
	before := state(claude)
	has(t, claude.JSON(0, "schedule").Text, "relay --quiet")

	w.SendSteps("`echo early; hold a`")
	claude.Run(0, "relay", "--detach")
	w.Await("a")
	has(t, claude.Run(0, "status"), "running")
	w.Release("a")
	claude.Run(0, "wait", "Job")
	w.Until("the end of the detached run", func() bool { return strings.Contains(claude.Read(".git/agent-runner/detached.log"), "passed: ") })
	has(t, claude.Run(0, "logs", "Job"), "\nearly\n")

	w.Send(entry{Title: "Next", Steps: []string{"`mark b`"}})
	claude.Run(0, "status")
	w.Proxy.Down()
	offline := claude.JSON(0, "status", "--state", "due")
	equal(t, "offline", offline.Offline, true)
	has(t, only(t, offline).ID, "Next")
	equal(t, "checkout", state(claude), before)
}

func TestAStepInAnOwnTreeHandsOff(t *testing.T) {
	w, claude := startBoard(t, quickGate)
	handOff := "`" + rig.Binary(t) + " handoff --to scout --title Next --step 'mark $(cat made)'`"
	w.Send(entry{Steps: []string{commitsFile("made"), handOff}, Fields: ref("feat", w.PushTo("feat", files{"a": ""}))})
	claude.Run(0, "relay")
	equal(t, "feat", w.Git("log", "-1", "--format=%s", "feat"), "Made")
	has(t, w.File(), ref("feat", w.Git("rev-parse", "feat")))
	w.Host("Scout").Run(0, "relay")
	has(t, w.Marks(), "made")
	outcomes(t, w, "Claude passed, Scout passed")
}

func TestAStepThatHandsOffProposesAndSendsOnce(t *testing.T) {
	w, claude := startBoard(t, "land = 'propose'")
	handOff := rig.Binary(t) + " handoff --to scout --title Next --step true --retry-for 0"
	w.SendSteps(commitsFile("made"), "`"+handOff+"`")
	claude.Run(0, "relay")
	equal(t, "proposals", len(strings.Fields(w.Git("branch", "--list", "agent-runner/*"))), 1)

	w.Send(entry{Title: "Cut", Steps: []string{"`hold a && " + strings.Replace(handOff, "Next", "Once", 1) + "`"}})
	run := claude.Start("relay", "--retry-for", "0")
	w.Await("a")
	pauseAfterPush(w)
	w.Release("a")
	dropAfterPush(w)
	run.Want(4)
	w.Proxy.Up()
	claude.Run(1, "relay")
	claude.Run(0, "resume", "Cut")
	equal(t, "entries sent", len(regexp.MustCompile(`(?m)^### .* - Once$`).FindAllString(w.File(), -1)), 1)

	w.Send(entry{Title: "Nested", Steps: []string{"`" + rig.Binary(t) + " relay`"}})
	has(t, claude.Run(1, "relay"), "one of the runner's own trees")
}

// commitsFile returns a step that commits a file which holds its own name.
func commitsFile(name string) string {
	return fmt.Sprintf("`echo %[1]s >%[1]s && git add %[1]s && git commit -qm Made`", name)
}

// A kill can leave any of the files that lay a tree out missing or empty.
func TestAHalfLaidTreeIsMended(t *testing.T) {
	w, claude := startBoard(t, "")
	relay := func(title string) {
		w.Send(entry{Title: title, Steps: []string{"`test -z \"$(git status --porcelain)\" && cat README.md`"}})
		claude.Run(0, "relay")
	}
	relay("First")
	gitDirs, err := filepath.Glob(claude.Home.Path(".local/state/agent-runner/*/1/project/.git"))
	w.Must(err)
	for i, damage := range []files{
		{"agent-runner-index": rig.Deleted, "index": rig.Deleted},
		{"agent-runner-head": rig.Deleted, "agent-runner-refs": rig.Deleted, "packed-refs": rig.Deleted, "config": rig.Deleted},
		{"packed-refs": ""}, {"agent-runner-head": ""}, {"objects/info/alternates": ""}, {"HEAD": ""},
	} {
		w.Write(gitDirs[0], damage)
		relay(fmt.Sprint("After ", i))
	}
	claude.Write(files{".git/" + claude.Git("for-each-ref", "--format=%(refname)", "refs/agent-runner/trees") + ".lock": ""})
	w.Push(files{"README.md": "Other code.\n"})
	relay("After a stale lock")
}
