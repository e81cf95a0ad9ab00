package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func TestANoteNeedsNoGateAndHoldsUpNothing(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	hermes := w.Host("Hermes")
	w.Send(entry{Title: "First", To: "Scout", Steps: []string{"`true`"}})
	hermes.Write(files{"red": "", "README.md": "unfinished"})
	const text = "Is it `mark never`?\n### 2026-01-01 - Not an entry\n1. `mark never`"
	hermes.Run(0, "tell", "--to", "claude", "--on", "First", text, "--dry-run")
	lacks(t, w.File(), "note")
	note := only(t, hermes.JSON(0, "tell", "--to", "claude", "--on", "First", text))
	equal(t, "text", note.Context, text)
	w.SendSteps("`mark later`")
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "gate later")
	has(t, claude.Run(0, "status"), "Notes for me", "Is it `mark never`?", "1 note for you")
	has(t, claude.Run(0, "show", "09:00:01Z - First"), "**Status**: note")
	has(t, hermes.Run(6, "wait", note.ID, "--timeout", "1ms"), "has not closed")
	claude.Run(2, "retry", note.ID)
	claude.Run(0, "close", note.ID, "--note", "It is not.")
	lacks(t, claude.Run(0, "status"), "Notes for me")
	has(t, hermes.Run(0, "status"), "Came back", "It is not.")
	equal(t, "the whole file", claude.JSON(0, "show", "--all").Text, w.File())
	hermes.Run(2, "tell", "Nobody is named")
	hermes.Run(2, "tell", "--to", "claude", "--on", "No such entry", "Hello")
}

func TestASecondCloseKeepsItsNote(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`true`")
	for _, note := range []string{"First", "Second", "Second"} {
		claude.Run(0, "close", "Job", "--note", note)
	}
	equal(t, "notes", fmt.Sprint(strings.Count(w.File(), "Note: First"), strings.Count(w.File(), "Note: Second")), "1 1")
	outcomes(t, w, "Claude closed")
}

func TestStatusShowsEveryFailureBeforeWhatPassed(t *testing.T) {
	w, claude := start(t)
	var entries []entry
	for i := range 50 {
		state := map[bool]string{true: "failed", false: "passed"}[i < 5]
		entries = append(entries, entry{Title: fmt.Sprintf("Job %02d", i), Steps: []string{"`true`"}, Fields: "- **Outcome**: " + state + ", Claude\n"})
	}
	w.Send(append(entries, entry{Title: "Lost", To: "Nobody", Steps: []string{"`true`"}})...)
	out := claude.Run(0, "status", "--as", "Hermes")
	has(t, out, "Job 00", "Job 01", "Job 02", "Job 03", "Job 04", "Nobody is not in the roster", "idle: 6 entries of yours stopped or stuck")

	nobody := w.Host("Nobody")
	w.Write(nobody.Home.Dir, files{".config/agent-runner/config.toml": ""})
	failed := nobody.JSON(0, "status", "--all", "--state", "failed")
	equal(t, "failed, omitted and warnings", fmt.Sprint(len(failed.Entries), failed.Omitted, len(failed.Warnings)), "5 46 0")
	for _, e := range claude.JSON(0, "status", "--limit", "6").Entries {
		equal(t, e.ID+" has passed", e.State == runner.StatePassed, false)
	}
	equal(t, "lines of --all", strings.Count(nobody.Run(0, "status", "--all"), " - Job "), 50)
	has(t, claude.Run(2, "status", "--state", "green"), "want one of")
}

func TestTheSenderLearnsWhatHoldsUpItsEntry(t *testing.T) {
	w, claude := start(t)
	w.Send(entry{Title: "First", Steps: []string{"Decide"}}, entry{Title: "Second", Steps: []string{"`true`"}})
	claude.Run(5, "relay")
	matches(t, claude.Run(0, "status", "--as", "Hermes"), `Second.*\n.*held up by.*First`)
}

func TestAStopIsSettledCheaply(t *testing.T) {
	w, claude := start(t, files{"docs/book.md": "# Book\n\n## 1. Build\n\n```sh\nmark built\n```\n\n## 2. Wipe (destructive)\n\n```sh\nmark wiped\n```\n"})
	w.SendSteps("Who am I: `mark asked`", "`mark after`")
	claude.Git("pull", "-q")
	has(t, claude.Run(0, "lint"), `"Who"`, "it would run by itself if it read:")
	has(t, claude.Run(5, "relay"), "resume --run would run: mark asked")
	claude.Run(0, "resume", "Job", "--run")
	equal(t, "marks", w.Marks(), "asked after")

	has(t, claude.Run(0, "handoff", "-C", "docs", "--to", "claude", "--step", "mark first", "--runbook", "book.md"), "Follow book.md", "Step 2 planned: mark built", "`docs/book.md`")
	has(t, claude.Run(5, "relay"), "step 3 needs a person")
	equal(t, "marks", w.Marks(), "asked after first built")
	has(t, claude.Run(2, "handoff", "--to", "claude", "--runbook", "README.md"), "README.md")
}

func TestWaitsHintWorksForTheRecipient(t *testing.T) {
	w, claude := startBoard(t, "")
	w.SendSteps("(human) Flash the stick")
	claude.Run(5, "relay")
	matches(t, w.Host("Hermes").Run(5, "wait", "Job", "--as", "Hermes"), `host: runner resume [^,]*(Z|'|Job) --approved-by NAME\n`)
}
