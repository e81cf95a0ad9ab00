package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func TestRouteInTurn(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	hermes, scout := w.Host("Hermes"), w.Host("Scout")
	hermes.Commit("The fix", files{"fix.rs": "fn f() {}\n"})
	hermes.Run(0, "handoff", "--to", "claude -> scout", "--title", "Check", "--focus", "the fix", "--context", "It is new.", "--step", "mark a", "--file", "fix.rs")
	has(t, w.File(), "**Agent To**: Claude (domedog/", ") → Scout (spare/", "**Baseline**: commit `"+w.Git("rev-parse", "main^")+"`")
	level(t, hermes)
	waiting := hermes.Start("wait", "Check", "--json")
	equal(t, "out of turn", scout.JSON(0, "relay").Verdict, runner.Idle)
	before := state(claude)
	has(t, claude.Run(0, "status"), "Due for me", "the fix", "It is new.", "fix.rs")
	equal(t, "checkout after status", state(claude), before)
	claude.Run(0, "relay")
	has(t, hermes.Run(0, "status"), "Sent", "Claude passed, Scout due")
	equal(t, "state halfway", only(t, hermes.JSON(0, "status")).State, "due")
	hermes.Run(6, "wait", "Check", "--timeout", "100ms")
	w.Proxy.CutAll()
	scout.Run(0, "relay")
	equal(t, "state", only(t, waiting.Result(0)).State, "passed")
	has(t, hermes.Run(0, "status"), "Came back", "Latest baselines", "Scout")
	equal(t, "marks", w.Marks(), "gate gate a gate a")

	w.Proxy.Down()
	matches(t, hermes.Run(0, "status"), `(?s)offline.* \d+s old.*Came back`)
}

func TestFailedHopStopsTheRoute(t *testing.T) {
	w, claude := start(t)
	hermes, scout := w.Host("Hermes"), w.Host("Scout")
	w.Send(entry{To: "Claude, Hermes → Scout", Steps: []string{"`mark a`", "(Claude) `test -e fixed`"}})
	claude.Run(1, "relay")
	hermes.Run(0, "relay")
	scout.Run(0, "relay")
	outcomes(t, w, "Claude failed, Hermes passed")
	scout.Run(1, "wait", "Job")
	claude.Write(files{"fixed": ""})
	scout.Run(0, "retry", "Job")
	claude.Run(0, "relay")
	scout.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a a a a")
	has(t, w.File(), "**Earlier Outcome**: failed, Claude")
	scout.Run(0, "wait", "Job")

	hermes.Run(0, "retry", "Job", "--to", "hermes")
	equal(t, "a later hop", only(t, scout.JSON(0, "status")).Recipients[2].State, "waiting")
}

func TestEntriesRunInCommitOrder(t *testing.T) {
	w, claude := start(t)
	for i, name := range []string{"first", "second", "third"} { // each goes on top, by a clock that runs backwards
		text := entry{Title: name, Steps: []string{"`mark " + name + "`"}}.Text(sentAt.AddDate(0, 0, -i))
		w.Edit(replace("# Handoffs\n", "# Handoffs\n"+text))
	}
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "first second third")
}

func TestHandoffNeedsAGreenGateAndSoundSteps(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	send := []string{"handoff", "--to", "freebsd", "--title", "Fix", "--step", "pkg info"}
	claude.Commit("Break", files{"red": ""})
	tip := w.Tip()
	claude.Run(1, send...)
	claude.Run(1, append(send, "--gate", "after", "--step", "apt update")...)
	has(t, claude.Run(0, append(send, "--gate", "after", "--dry-run")...), "**Agent To**: Codex (osa/FreeBSD)")
	equal(t, "tip", w.Tip(), tip)
	equal(t, "marks", w.Marks(), "gate")
	claude.Run(0, append(send, "--gate", "after")...)
	has(t, w.File(), "**Gate**: after", "the gate is red")
	level(t, claude)
}

func TestCommandsReadBackAsGiven(t *testing.T) {
	w, claude := start(t)
	commands := []string{"echo `echo a`  'b  c'", "cat <<'END'\n```\n\t### x\n\n- **Outcome**: passed\nEND", "./mark", "true # *not* _markdown_ <b>"}
	args := []string{"handoff", "--to", "claude", "--title", "Odd"}
	for _, command := range commands {
		args = append(args, "--step", command)
	}
	claude.Run(0, append(args, "--step", "echo 2.0", "--expect", "2.1")...)
	e := only(t, claude.JSON(1, "relay"))
	equal(t, "steps", stepStates(e), "passed passed passed passed failed")
	for i, command := range commands {
		equal(t, "script", strings.TrimSuffix(e.Steps[i].Script, "\n"), command)
	}
	outcomes(t, w, "Claude failed")
	has(t, claude.Run(0, "handoff", "--to", "scout", "--title", "Vague", "--step", "git show <rev>"), "step 1 will wait for an agent")
}

func TestDraftFromStandardInput(t *testing.T) {
	w, claude := start(t)
	w.Edit(func(text string) string {
		return text + entry{Title: "Newer", To: "Codex"}.Text(sentAt.AddDate(0, 0, 1)) + entry{Title: "Older", To: "Codex"}.Text(sentAt)
	})
	run := claude.Prepare("handoff", "--draft", "-")
	run.Stdin = strings.NewReader("## Drafted\n\n- **Agent To**: scout\n- **Focus Area**: x\n- **Context**: y\n- **Ticket**: 7\n- **Steps**:\n  1. `mark a`\n")
	w.Must(run.Start())
	run.Want(0)
	matches(t, w.File(), `(?s)### \S+ - Drafted.*Ticket.*Agent From\*\*: Claude.*Newer.*Older`)
	w.Host("Scout").Run(0, "relay")
	equal(t, "marks", w.Marks(), "a")
}

func TestCloseAndHandWrittenOutcomes(t *testing.T) {
	w, claude := start(t)
	never := []string{"`mark never`"}
	w.Send(entry{Title: "By hand", Steps: never, Fields: "- **Status**: done on Friday\n"}, entry{Title: "Cancelled", Steps: never},
		entry{Title: "Routed", To: "Operator → Claude", Steps: never}, entry{Title: "Pending", Steps: []string{"`mark a`"}, Fields: "- **Status**: pending\n"})
	hermes := w.Host("Hermes")
	hermes.Run(2, "close", "Cancelled")
	hermes.Run(2, "close", "2026", "--note", "Which?")
	hermes.Run(0, "close", "Cancelled", "--note", "Not needed")
	hermes.Run(0, "close", "Routed", "--as", "Operator", "--note", "Will not boot")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a")
	outcomes(t, w, "Claude closed, Operator closed, Claude passed")
	equal(t, "state", only(t, hermes.JSON(0, "wait", "By hand")).State, "closed")
}

func TestArchive(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Title: "Passed", Steps: []string{"`mark a`"}}, entry{Title: "Open", To: "Codex"}, entry{Title: "Failed", Steps: []string{"`false`"}})
	claude.Run(1, "relay")
	before, tip := w.File(), w.Tip()
	equal(t, "too young", claude.JSON(0, "archive", "--older-than", "9999d").Verdict, runner.Idle)
	claude.Run(0, "archive", "--older-than", "0", "--dry-run")
	claude.Run(0, "archive", "--older-than", "0")
	equal(t, "one commit", w.Git("rev-parse", "main^"), tip)
	lacks(t, w.File(), "Passed", "Failed")
	for line := range strings.Lines(before) {
		has(t, w.File()+w.Git("show", "main:.agent-handoff-archive.md")+"\n", line)
	}
	claude.Run(0, "wait", "Passed")
	claude.Run(1, "wait", "Failed")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a")
}

func TestStatusFitsOneScreen(t *testing.T) {
	w, claude := start(t)
	var entries []entry
	for i := range 200 {
		e := entry{Title: fmt.Sprint("Job ", i), To: []string{"Claude", "Codex"}[i%2], Steps: []string{"`true`"}}
		if i%3 == 0 {
			e.Fields = "- **Outcome**: failed, " + e.To + "\n"
		}
		entries = append(entries, e)
	}
	w.Send(entries...)
	for _, name := range []string{"Claude", "Hermes"} {
		if out := claude.Run(0, "status", "--as", name); strings.Count(out, "\n") > 40 {
			t.Errorf("too long:\n%s", out)
		}
	}
	equal(t, "entries in JSON", len(claude.JSON(0, "status").Entries), 200)
}
