// Package demo plays a whole round of handoffs with the real commands, in a temporary folder.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"agent-runner/platform"
	"agent-runner/runner"
)

// Run plays the demo to out. The result's text is the handoff file that it ends with.
func Run(ctx context.Context, out io.Writer) runner.Result {
	dir, err := os.MkdirTemp("", "runner-demo-")
	if err != nil {
		return runner.NewResult(runner.Blocked, err.Error(), "set TMPDIR to a folder that you can write to")
	}
	defer os.RemoveAll(dir)
	s := &stage{ctx: ctx, dir: dir, out: out}
	cargo := s.setUp()
	if s.err != nil {
		return runner.NewResult(runner.Blocked, "cannot set the demo up: "+s.err.Error(), "it needs git 2.38 or later")
	}
	defer s.server.ssh.Close()
	fmt.Fprintf(out, "# Three checkouts share a git remote, over SSH at %s.\n", s.server.addr)
	s.round(cargo)
	s.wrongPlatform()
	s.say("The handoff file, as the remote now has it:\n")
	text := s.read(hermes.host, handoffFile)
	if ctx.Err() != nil {
		return runner.NewResult(runner.Interrupted, context.Cause(ctx).Error(), "")
	} else if s.err != nil {
		return runner.NewResult(runner.Failed, s.err.Error(), "")
	}
	result := runner.NewResult(runner.Passed, "every command ended as it should, and the temporary folder is removed", "in your own checkout: runner init, then runner doctor")
	result.Text = text
	return result
}

// round sends an entry from Hermes to Claude, on to Tester, and back.
func (s *stage) round(cargo bool) {
	step, expected := "cargo test socket", "test result: ok"
	if !cargo {
		s.say("There is no cargo with rustfmt and clippy here, so the gate is a configured one.")
		step, expected = "grep 0o6 "+source, "0o660"
	}
	s.say("Hermes hands work to Claude, and after Claude to Tester.")
	s.runner(hermes, 0, "handoff", "--to", "claude -> tester", "--title", "Validate the socket fix", "--focus", "socket permissions",
		"--context", "The daemon now sets the mode after bind.", "--step", step, "--expect", expected,
		"--task", "Tester only: decide whether the mode suits the installer", "--file", source)
	s.say("Claude sees what is due, and relays. The server keeps the first push, but drops the connection before it answers.")
	s.runner(claude, 0, "status")
	s.server.dropNext.Store(true)
	s.runner(claude, 0, "relay")
	if s.err == nil && s.server.dropNext.Load() {
		s.err = fmt.Errorf("no push of %s was dropped", claude.name)
	}
	s.say("Now it is due for Tester, whose second step takes judgement.")
	s.runner(tester, 5, "relay")
	s.runner(tester, 0, "resume", "socket fix", "--note", "The installer adds its user to the group, so 0660 suits it.")
	s.say("It has come back to Hermes.")
	s.runner(hermes, 0, "status")
}

// wrongPlatform has a step for another system reach Claude.
func (s *stage) wrongPlatform() {
	s.say(fmt.Sprintf("Hermes writes an entry by hand, and sends a %s step to Claude, who is on %s.", codex.os.Name(), platform.Current().Name()))
	s.runner(hermes, 0, "relay")
	entry := fmt.Sprintf("\n### %s - Check the service\n\n- **Agent From**: Hermes\n- **Agent To**: Claude\n- **Focus Area**: start-up\n"+
		"- **Context**: It should survive a reboot.\n- **Steps**:\n  1. `%s`\n", time.Now().UTC().Format(time.RFC3339), codexCommand)
	s.write(s.read(hermes.host, handoffFile)+entry, hermes.host, handoffFile)
	s.quietly(hermes.host, "git", "commit", "-m", "Ask for a check of the service", handoffFile)
	s.runner(hermes, 0, "push")
	s.runner(claude, 1, "relay")
	s.say("Hermes sends it to the right system, and previews what osa will do.")
	s.runner(hermes, 0, "retry", "the service", "--to", string(codex.os))
	s.runner(hermes, 0, "relay", "--dry-run", "--platform", string(codex.os))
}
