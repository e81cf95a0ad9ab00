package e2e

import (
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

func TestAChangeThatIsNotCommittedMendsNoGate(t *testing.T) {
	inBothModes(t, quickGate, func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.Push(files{"red": ""})
		w.Send(entry{Steps: []string{"`rm red`"}, Fields: "- **Gate**: after\n"})
		has(t, claude.Run(1, "relay"), "after the steps, the gate is red")
	})
}

func TestAGateThatMendsTheCodeIsNoProof(t *testing.T) {
	inBothModes(t, "[[gate]]\nname = \"fix\"\nrun = \"echo mended >README.md\"\n", func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.SendSteps("`mark never`")
		has(t, claude.Run(1, "relay"), "no proof", "README.md")
		equal(t, "marks", w.Marks(), "")
	})
}

func TestAHostsFaultAfterTheStepsPassesNothingAndHoldsUpNothing(t *testing.T) {
	inBothModes(t, "[[gate]]\nname = \"check\"\nrun = \"if test -e new; then new-tool; fi\"\n", func(t *testing.T, w *rig.World, claude *rig.Host) {
		w.Send(entry{Steps: []string{"`mark a`", commitsFile("new")}}, entry{Title: "Next", Steps: []string{"`mark b`"}})
		result := claude.JSON(1, "relay")
		equal(t, "verdict", result.Verdict, runner.Interrupted)
		has(t, result.Reason, "after the steps, the gate could not be run", "new-tool")
		outcomes(t, w, "Claude interrupted, Claude passed")
		equal(t, "main", w.Git("ls-tree", "main", "new"), "")
		w.Write(w.Dir, files{"bin/new-tool": "#!/bin/sh\n"})
		claude.Run(0, "resume", "Job")
		equal(t, "main", w.Git("ls-tree", "--name-only", "main", "new"), "new")
		equal(t, "marks", w.Marks(), "a b")
	})
}

func TestAFileWithAnOldTimeIsBuiltAnew(t *testing.T) {
	testbed.Need(t, "cargo", "cargo-clippy", "rustfmt")
	red := rig.Library + "\n#[test]\nfn red() {\n    panic!();\n}\n"
	for name, swap := range map[string]string{
		"file":      "touch -t 200101010000 spare/lib.rs && cp -p spare/lib.rs daemon/src/lib.rs",
		"directory": "rm -r daemon/src && mv spare daemon/src",
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, "", func(t *testing.T, w *rig.World, claude *rig.Host) {
				w.Push(rig.Workspace())
				w.Push(files{"spare/lib.rs": red, "spare/main.rs": rig.Workspace()["daemon/src/main.rs"]})
				w.SendSteps("`" + swap + " && git add -A && git commit -qm Swap`")
				has(t, claude.Run(1, "relay"), "after the steps, the gate is red at test")
			})
		})
	}
}

func TestAnEmptySubmoduleIsNamed(t *testing.T) {
	w, claude := start(t)
	addLibrary(w).bump("v1")
	w.Push(files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ../library\n\tupdate = none\n"})
	w.SendSteps("`true`")
	has(t, noteOf(only(t, claude.JSON(0, "relay")), "Not gated"), "the submodule lib")
}
