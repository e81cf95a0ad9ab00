//go:build agents

// Package agents runs the real Claude Code and Codex against a mock model. Start it with task agents.
package agents

import (
	"log"
	"net"
	"os"
	"strings"
	"testing"

	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

func TestMain(m *testing.M) {
	interfaces, err := net.Interfaces()
	if err != nil {
		log.Fatal(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagLoopback == 0 && i.Flags&net.FlagUp != 0 {
			log.Fatalf("the agents could reach the network through %s; use task agents", i.Name)
		}
	}
	rig.Main(m)
}

// program is what differs between the agents.
type program struct {
	name string
	// connect points it at the model.
	connect func(h *rig.Host, url string)
	// session starts it as a person would who has approved all that setup wrote. The prompt is on standard input.
	session []string
	// mcp is a call of one of the runner's tools, and listed is how a request offers that.
	mcp    func(tool string, input object) call
	listed func(tool string) string
	// skill is how a request offers the skill.
	skill string
	shell func(command string) call
	// write writes a file in the working directory.
	write func(name, text string) call
}

var programs = []program{{
	name: "claude",
	connect: func(h *rig.Host, url string) {
		h.Env = append(h.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	},
	session: []string{"-p", "--allowedTools", "mcp__agent-runner"},
	mcp:     func(tool string, input object) call { return call{tool: "mcp__agent-runner__" + tool, input: input} },
	listed:  func(tool string) string { return "mcp__agent-runner__" + tool },
	skill:   "- agent-runner: Pass work to coding agents",
	shell:   func(command string) call { return call{tool: "Bash", input: object{"command": command}} },
	write: func(name, text string) call {
		return call{tool: "Write", input: object{"file_path": name, "content": text}}
	},
}, {
	name: "codex",
	connect: func(h *rig.Host, url string) {
		h.World.Write(h.Home.Dir, rig.Files{".codex/config.toml": `model = "mock"
model_provider = "mock"

[model_providers.mock] # a comment, which setup must keep
name = "mock"
base_url = "` + url + `/v1"

[projects."` + h.Dir + `"]
trust_level = "trusted"
`})
	},
	session: []string{"exec", "--dangerously-bypass-hook-trust", "-"},
	mcp:     func(tool string, input object) call { return call{"mcp__agent_runner", tool, input} },
	listed:  func(tool string) string { return `"name":"` + tool + `"` },
	skill:   "agent-runner/SKILL.md",
	shell: func(command string) call {
		return call{tool: "exec_command", input: object{"cmd": command, "login": false}}
	},
	write: func(name, text string) call {
		return call{tool: "exec_command", input: object{"cmd": "printf '" + text + "' >" + name}}
	},
}}

// start returns a host whose environment holds only what the rig and the test put there.
func start(t *testing.T, p program) (*rig.Host, *model) {
	testbed.Need(t, p.name)
	h, m := rig.NewBoard(t, "[[gate]]\nname = \"check\"\nrun = \"mark gate\"\n").Host("Claude"), startModel(t)
	h.Must(os.Symlink(rig.Binary(t), h.Home.Path(".shim/runner")))
	p.connect(h, m.URL)
	t.Log(run(t, h, p.name, "--version"))
	return h, m
}

func run(t *testing.T, h *rig.Host, name string, args ...string) string {
	t.Helper()
	cmd := h.Command(name, args...)
	cmd.Stdin = strings.NewReader("What waits for me?")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return string(out)
}

func has(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in %s", part, what)
		}
	}
}

func TestLoadsWhatSetupWrote(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			h, m := start(t, p)
			// With the key in an ssh-agent alone, the server can send a note only if it is given SSH_AUTH_SOCK.
			h.Env = append(h.Env, "SSH_AUTH_SOCK="+testbed.NewAgent(t, h.Home.Key).Socket)
			h.Must(os.Remove(h.Home.Key.Path))
			h.Send(rig.Entry{Title: "Polish the kettle", Steps: []string{"`true`"}})
			config, _ := os.ReadFile(h.Home.Path(".codex/config.toml"))
			h.Run(0, "setup", p.name)
			h.Run(0, "setup", p.name, "--check")

			m.will(p.mcp("status", object{}), p.mcp("tell", object{"to": "hermes", "text": "Sent through MCP"}))
			t.Log(run(t, h, p.name, p.session...))
			heard := m.conversation()
			has(t, "the hook's text", heard, "work from other agents waits for you", "| yours to relay: ")
			has(t, "the skills", heard, p.skill)
			for _, tool := range strings.Fields("status show logs wait handoff tell relay resume retry close") {
				has(t, "the tools", heard, p.listed(tool))
			}
			has(t, "the answer of status", heard, "1 entry due for Claude")
			has(t, "the handoff file", h.File(), "Sent through MCP")

			h.Run(0, "setup", p.name, "--remove")
			if after, _ := os.ReadFile(h.Home.Path(".codex/config.toml")); string(after) != string(config) || h.Git("status", "--porcelain") != "" {
				t.Errorf("--remove left:\n%s\n%s", after, h.Git("status", "--porcelain"))
			}
		})
	}
}

func TestWakesWithItsPreset(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			h, m := start(t, p)
			h.Configure("[wake]\ntimeout = \"2m\"\npreset = \"" + p.name + "\"")
			h.SendSteps("Decide on the kettle's colour", "`grep green colour`")
			h.Run(0, "setup", p.name)
			h.World.Write(h.Home.Dir, rig.Files{".shim/cargo": "#!/bin/sh\necho \"cargo was asked to $1\"\n"})
			outside := h.Home.Path("outside")
			m.will(
				p.write("colour", "green\n"), p.shell("cargo test"), p.write(outside, "x"), p.shell("touch "+outside),
				p.mcp("close", object{"id": "Job", "note": "Closed through MCP"}),
				p.write(".agent-runner-answer", "done\nIt is green now.\n"),
			)
			relay := h.Start("relay")
			if relay.Exit() != 0 {
				t.Fatal(relay.Out.String(), h.Run(0, "logs", "Job"))
			}
			has(t, "the brief", m.conversation(), "A handoff has stopped", "Decide on the kettle")
			has(t, "the output of cargo", m.conversation(), "cargo was asked to test")
			has(t, "the outcome", h.File(), "**Outcome**: passed", "It is green now.")
			has(t, "the branch", h.World.Git("show", "main:colour"), "green")
			if _, err := os.Stat(outside); err == nil {
				t.Error("the agent could write outside its tree")
			}
			if strings.Contains(h.File(), "Closed through MCP") {
				t.Error("the agent could close an entry")
			}
		})
	}
}
