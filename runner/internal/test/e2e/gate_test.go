package e2e

import (
	"strings"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
)

func stageStates(stages []runner.Stage) string {
	var states []string
	for _, stage := range stages {
		word := stage.Name + " " + string(stage.State)
		if stage.Reused {
			word += " reused"
		}
		states = append(states, word)
	}
	return strings.Join(states, ", ")
}

func TestCargoGateIsCountedAndReused(t *testing.T) {
	w, claude := startCargo(t)
	claude.Env = []string{"CARGO_TERM_QUIET=true", "CARGO_TERM_COLOR=always"}
	w.Send(entry{Steps: []string{"`mark a`"}, Fields: "- **Baseline**: commit `0123456`, 5 tests, 2 crates\n"})
	first := w.Tip()
	equal(t, "gate", stageStates(only(t, claude.JSON(0, "relay")).Gate), "fmt passed, clippy passed, test passed")
	has(t, w.File(), "  - Baseline: commit `"+first+"`, 3 tests, 2 crates\n", "cargo 1.", "2 fewer tests")

	w.Send(entry{Title: "Again", Steps: []string{"`mark b`"}})
	second := w.Tip()
	e := only(t, claude.JSON(0, "relay"))
	equal(t, "gate", stageStates(e.Gate), "fmt passed reused, clippy passed reused, test passed reused")
	equal(t, "reused from", string(e.Gate[2].ReusedFrom), first)
	has(t, w.File(), "  - Baseline: commit `"+second+"`, 3 tests, 2 crates\n", "reused from "+first[:7])

	fresh := claude.JSON(0, "gate", "--fresh-gate")
	equal(t, "gate", stageStates(fresh.Gate), "fmt passed, clippy passed, test passed")
	equal(t, "counts", [2]int{*fresh.Baseline.Tests, *fresh.Baseline.Crates}, [2]int{3, 2})
}

func TestEachRedStage(t *testing.T) {
	w, claude := startCargo(t)
	const growth = "pub struct Config {\n    pub a: u8,\n    pub b: u8,\n}\n\npub fn here() -> Config {\n    Config { a: 1 }\n}\n\n" +
		"#[cfg(target_os = \"haiku\")]\npub fn there() -> Config {\n    Config { a: 2 }\n}\n"
	for _, c := range []struct {
		title, code, stages string
		named               []string
	}{
		{"fmt", "pub fn  f( ) {}\n", "fmt failed, clippy not-run, test not-run", []string{"daemon/src/lib.rs"}},
		{"clippy", "pub fn f() -> u8 {\n    return 1;\n}\n", "fmt passed, clippy failed, test not-run", []string{"daemon/src/lib.rs:2", "return"}},
		{"field", growth, "fmt passed, clippy failed, test not-run", []string{"E0063", "daemon/src/lib.rs:7", "daemon/src/lib.rs:12"}},
		{"test", strings.ReplaceAll(rig.Library, "0o660", "0o666"), "fmt passed, clippy passed, test failed", []string{"socket_is_private", "others can read it"}},
	} {
		w.Push(files{"daemon/src/lib.rs": c.code})
		w.Send(entry{Title: c.title, Steps: []string{"`mark never`"}})
		before := w.File()
		e := only(t, claude.JSON(1, "relay"))
		equal(t, c.title, stageStates(e.Gate), c.stages)
		equal(t, c.title+" steps", stepStates(e), "not-run")
		has(t, strings.TrimPrefix(w.File(), before), c.named...)
	}
	outcomes(t, w, "Claude failed, Claude failed, Claude failed, Claude failed")
	equal(t, "marks", w.Marks(), "")
}

func TestMissingClippyBlocksBeforeTheClaim(t *testing.T) {
	w, claude := start(t, rig.Workspace())
	w.Write(w.Dir, files{"bin/cargo": "#!/bin/sh\ncase $1 in clippy) echo 'error: no such command: clippy' >&2; exit 101;; esac\necho cargo 1.0.0\n"})
	w.SendSteps("`mark a`")
	has(t, claude.Run(3, "relay"), "clippy")
	lacks(t, w.Git("log", "--format=%s", "main"), "running")
	claude.Run(0, "relay", "--skip-gate")
	has(t, w.File(), "--skip-gate")
	outcomes(t, w, "Claude passed")
}

func TestGateAfter(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate), files{"red": ""})
	const after = "- **Gate**: after\n"
	w.Send(entry{Title: "No fix", Steps: []string{"`mark a`"}, Fields: after})
	claude.Run(1, "relay")
	w.Send(entry{Title: "Fix", Steps: []string{"`git rm -q red && git commit -qm Fix && mark b`"}, Fields: after})
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a gate b gate")
	outcomes(t, w, "Claude failed, Claude passed")
	lacks(t, w.Git("ls-tree", "--name-only", "main"), "red")
}

func TestConfiguredStageIsReusedOnlyIfAsked(t *testing.T) {
	w, claude := start(t, rig.Config(quickGate))
	claude.Run(0, "gate")
	claude.Run(0, "gate")
	equal(t, "marks", w.Marks(), "gate gate")
	claude.Commit("Reuse", rig.Config(quickGate+"reuse = true\n"))
	claude.Run(0, "gate")
	has(t, claude.Run(0, "gate"), "reused")
	claude.Write(files{"red": ""})
	claude.Run(1, "gate")
	claude.Run(1, "gate")
	equal(t, "marks", w.Marks(), "gate gate gate gate gate")
}
