package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent-runner/platform"
	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func claudesHost(t *testing.T, h *rig.Host) runner.Host {
	t.Helper()
	for _, host := range h.JSON(0, "hosts").Hosts {
		if host.Name == "Claude" {
			return host
		}
	}
	t.Fatal("hosts does not list Claude")
	return runner.Host{}
}

// publish puts one file under a ref of the remote, as another host would.
func publish(w *rig.World, ref, name, text string) {
	author := w.Host("Publisher")
	author.Git("switch", "-q", "--orphan", "report")
	author.Commit("Report", files{name: text})
	author.Git("push", "-qf", w.Repo, "HEAD:refs/agent-runner/"+ref)
}

func report(w *rig.World, state string, seen time.Time) {
	text, err := json.Marshal(runner.Host{Name: "Claude", State: runner.HostState(state), Seen: &seen, OS: platform.Current()})
	w.Must(err)
	publish(w, "hosts/claude", "host.json", string(text))
}

func TestPresence(t *testing.T) {
	w, claude := start(t, rig.Config("presence = true"))
	hermes := w.Host("Hermes")
	equal(t, "before any relay", claudesHost(t, hermes).State, runner.HostUnknown)
	claude.Run(0, "relay")
	idle := claudesHost(t, hermes)
	equal(t, "state, system and disk", fmt.Sprint(idle.State, idle.OS, idle.FreeBytes > 0, idle.Version != ""), fmt.Sprint(runner.HostIdle, platform.Current(), true, true))
	published := w.Git("rev-parse", "refs/agent-runner/hosts/claude")
	claude.Run(0, "relay")
	equal(t, "the report after a second tick", w.Git("rev-parse", "refs/agent-runner/hosts/claude"), published)

	w.SendSteps("`hold a`")
	run := claude.Start("relay")
	w.Until("a report during the step", func() bool {
		return strings.Contains(w.Git("show", "refs/agent-runner/hosts/claude:host.json"), "running")
	})
	has(t, hermes.Run(0, "hosts"), "running", "runs: 2026-05-27T09:00:01Z - Job")
	w.Release("a")
	run.Want(0)
	equal(t, "after the run", claudesHost(t, hermes).State, runner.HostIdle)

	claude.Write(files{"README.md": "edited"})
	w.Send(entry{Title: "Second", Steps: []string{"`true`"}})
	claude.Run(3, "relay")
	has(t, hermes.Run(0, "handoff", "--to", "claude", "--title", "Third", "--step", "true"), "Claude is blocked: tracked files")

	report(w, "idle", time.Now().Add(-2*time.Hour))
	has(t, hermes.Run(0, "status"), "Claude has been silent for 2h")
	has(t, hermes.Run(6, "wait", "Third", "--timeout", "1ms"), "silent for 2h")
	report(w, "idle", time.Now().Add(time.Hour))
	equal(t, "a report from the future", claudesHost(t, hermes).State, runner.HostUnknown)
	publish(w, "hosts/claude", "host.json", "not JSON")
	equal(t, "a broken report", claudesHost(t, hermes).State, runner.HostUnknown)
	equal(t, "branches", w.Git("branch", "--format=%(refname:short)"), "main")
}

func TestARecipientIsOnTheWrongSystemOnlyIfItSaidSo(t *testing.T) {
	w, _ := startBoard(t, "presence = true")
	hermes := w.Host("Hermes")
	w.Send(entry{Title: "Unheard", To: "Guest (laptop/OpenBSD)", Steps: []string{"`true`"}})
	lacks(t, hermes.Run(0, "status"), "cannot take")
	w.Send(entry{Title: "Misplaced", To: "Claude (domedog/OpenBSD)", Steps: []string{"`true`"}})
	report(w, "idle", time.Now())
	has(t, hermes.Run(0, "status"), "Claude runs "+platform.Current().Name()+", and cannot take an entry for OpenBSD")
}

func TestALostRunIsShownAndNotRunAgain(t *testing.T) {
	w, claude := startBoard(t, "presence = true")
	claimed := time.Now().Add(-3 * time.Hour).UTC()
	w.Send(entry{Steps: []string{"`mark a`"}, Fields: "- **Outcome**: running, Claude, " + claimed.Format(time.RFC3339) + "\n"})
	report(w, "running", claimed)
	has(t, w.Host("Hermes").Run(0, "status"), "lost: Claude claimed it", "--force")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "")
}

func TestAFailureToPublishChangesNoResult(t *testing.T) {
	w, claude := startBoard(t, "presence = true\nshare_logs = true")
	w.Hook("update", "#!/bin/sh\ncase $1 in refs/agent-runner/*) exit 1;; esac\n")
	w.SendSteps("`true`")
	has(t, claude.Run(0, "relay"), "presence was not published")
	w.Send(entry{Title: "Bad", Steps: []string{"`false`"}})
	has(t, claude.Run(1, "relay"), "the log was not shared")
	outcomes(t, w, "Claude passed, Claude failed")
}

func TestSharedLogs(t *testing.T) {
	w, claude := startBoard(t, "share_logs = true")
	claude.Env = []string{"API_TOKEN=hunter2hunter2hunter2"}
	publish(w, "logs/0123456789ab/2020-01-01", "log.gz", "old")
	w.Send(entry{Title: "Fine", Steps: []string{"`true`"}},
		entry{Steps: []string{"`echo $API_TOKEN; seq 300000; printf '%s: the first\\n' error; seq 300000; echo the end; false`"}})
	claude.Run(1, "relay")
	hermes := w.Host("Hermes")
	log := hermes.Run(0, "logs", "Job")
	has(t, log, "shared by Claude", "[redacted]", "\nerror: the first", "\nthe end", "bytes are left out")
	lacks(t, log, "hunter2")
	equal(t, "it is within its cap", len(log) < 1<<20+100 && len(log) > 1<<19, true)
	hermes.Run(2, "logs", "Fine")
	matches(t, w.Git("for-each-ref", "--format=%(refname)", "refs/agent-runner/"), `^refs/agent-runner/logs/\w+/`+time.Now().UTC().Format("2006")+`[-\d]+$`)
	equal(t, "refs in a clone", hermes.Git("for-each-ref", "refs/agent-runner/"), "")
}

func tagged(settings string) files {
	config := rig.Config("board = \"handoffs\"\n" + settings)[rig.ConfigFile]
	for _, name := range []string{"Claude", "Scout"} {
		config = strings.Replace(config, "name = \""+name+"\"\n", "name = \""+name+"\"\ntags = [\"zfs\"]\n", 1)
	}
	return files{rig.ConfigFile: config}
}

func TestOneOfSeveralTakesAnAnyEntry(t *testing.T) {
	w, claude := startBoard(t, "")
	w.Push(tagged(""))
	scout, hermes := w.Host("Scout"), w.Host("Hermes")
	for i := range 4 {
		w.Send(entry{Title: fmt.Sprint("Job ", i), To: "any-zfs", Steps: []string{fmt.Sprintf("`mark j%d`", i)}})
	}
	hermes.Run(0, "relay")
	equal(t, "marks of an agent without the tag", w.Marks(), "")
	runs := []*rig.Run{claude.Start("relay"), scout.Start("relay"), w.Host("Scout").Start("relay")}
	for _, run := range runs {
		run.Want(0)
	}
	for i := range 4 {
		equal(t, "runs", strings.Count(w.Marks(), fmt.Sprint("j", i)), 1)
	}
	hermes.Run(0, "wait", "Job 3")

	has(t, hermes.Run(2, "handoff", "--to", "any-gpu", "--title", "GPU", "--step", "true"), "nobody could take")
	has(t, hermes.Run(0, "handoff", "--to", string(platform.Current()), "--title", "System", "--step", "true", "--dry-run"), "any-"+string(platform.Current()))
}

func TestAnAnyEntryIsLeftByABlockedHostAndResumedByItsTaker(t *testing.T) {
	w, claude := startBoard(t, "")
	w.Push(tagged(""))
	scout := w.Host("Scout")
	w.Send(entry{To: "any-zfs", Steps: []string{"`mark a`", "Decide"}})
	claude.Configure(fmt.Sprintf("trees = %q", claude.Dir+"/inside"))
	before := w.File()
	claude.Run(3, "relay")
	equal(t, "the file", w.File(), before)
	scout.Run(5, "relay")
	claude.Configure("")
	has(t, claude.Run(2, "resume", "Job"), "claimed by Scout")
	has(t, claude.Run(5, "wait", "Job"), "any-zfs (Scout) needs-agent", "on Scout's host")
	has(t, claude.Run(0, "retry", "Job"), "any-zfs due")
	claude.Run(5, "relay")
	scout.Run(2, "resume", "Job")
	claude.Run(0, "resume", "Job")
	equal(t, "marks", w.Marks(), "a a")
	scout.Run(0, "wait", "Job")
}

func TestServe(t *testing.T) {
	w, claude := startBoard(t, "presence = true\n"+quickGate)
	w.Send(entry{Title: "First", Steps: []string{"Decide", "`mark resumed`"}})
	serve := claude.Start("serve", "--every", "1h")
	settled := func(count int) {
		t.Helper()
		w.Until("an outcome", func() bool {
			return strings.Count(w.File(), "Outcome**") == count && !strings.Contains(w.File(), "running") && claude.Read(".git/agent-runner/holder") == rig.Deleted
		})
	}
	settled(1)
	w.Send(entry{Title: "Second", Steps: []string{"`mark second`"}})
	w.Must(serve.Process.Signal(syscall.SIGUSR1))
	settled(2)
	equal(t, "connections", w.Proxy.Connections(), 1)
	claude.Run(0, "resume", "First") // it holds no lock between looks

	w.Proxy.CutAll()
	claude.Name = "Scout"
	claude.Configure("")
	w.Send(entry{Title: "Third", To: "Scout", Steps: []string{"`hold third`"}})
	w.Must(serve.Process.Signal(syscall.SIGUSR1))
	w.Await("third")
	w.Must(serve.Process.Signal(syscall.SIGTERM))
	has(t, serve.Want(1), "needs-agent for Claude", "passed for Claude", "interrupted for Scout")
	outcomes(t, w, "Claude passed, Claude passed, Scout interrupted")
}

func TestServeRidesOutFaultsAndSaysEachOnce(t *testing.T) {
	w, claude := start(t)
	claude.Write(files{"README.md": "edited"})
	w.SendSteps("`mark a`")
	serve := claude.Start("serve", "--every", "20ms", "--retry-for", "0")
	w.Until("the block", func() bool { return strings.Contains(w.File(), "blocked") })
	w.Proxy.CutAll()
	claude.Git("checkout", "README.md")
	w.Until("the outcome", func() bool { return strings.Contains(w.File(), "passed") && claude.Git("rev-parse", "HEAD") == w.Tip() })
	w.Until("rest", func() bool { return claude.Read(".git/agent-runner/idle.json") != rig.Deleted })
	w.Must(serve.Process.Signal(syscall.SIGTERM))
	out := serve.Want(0)
	equal(t, "reports of the block", strings.Count(out, "runner: blocked: tracked files") <= 2, true)
	has(t, out, "stopped: the runner got SIGTERM")
	level(t, claude)
}
