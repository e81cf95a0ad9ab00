package demo

import (
	"fmt"
	"net"

	"agent-runner/platform"
)

type agent struct {
	name, host string
	os         platform.OS
}

var (
	hermes = agent{"Hermes", "debby", platform.Current()}
	claude = agent{"Claude", "domedog", platform.Current()}
	tester = agent{"Tester", "spare", platform.Current()}
	// codex has no checkout here, since no host may sign for another system.
	codex, codexCommand = foreigner()
)

func foreigner() (agent, string) {
	if platform.Current() == platform.FreeBSD {
		return agent{"Codex", "osa", platform.Linux}, "systemctl status colibri"
	}
	return agent{"Codex", "osa", platform.FreeBSD}, "service colibri_daemon onestatus"
}

const (
	handoffFile = ".agent-handoff.md"
	source      = "daemon/src/lib.rs"
	code        = `/// The mode of the daemon's socket.
pub fn socket_mode() -> u32 {
    0o660
}

#[test]
fn socket_is_private() {
    assert_eq!(socket_mode() & 0o007, 0);
}

#[test]
fn group_can_write() {
    assert_ne!(socket_mode() & 0o020, 0);
}
`
	plainGate = "\n[[gate]]\nname = \"check\"\nrun = \"grep -q 0o660 " + source + "\"\n"
)

// setUp makes the remote and a checkout for each agent on this system. It reports whether the gate is cargo's.
func (s *stage) setUp() (cargo bool) {
	s.env = s.privateEnv()
	s.write("[user]\nname = Demo\nemail = demo@example.org\n", "home", ".gitconfig")
	s.quietly(".", "git", "init", "--bare", "--initial-branch=main", "colibri.git")
	s.quietly(".", "git", "init", "--initial-branch=main", "seed")
	cargo = s.command(".", "cargo", "fmt", "--version").Run() == nil && s.command(".", "cargo", "clippy", "--version").Run() == nil
	s.writeProject(cargo)
	s.quietly("seed", "git", "add", ".")
	s.quietly("seed", "git", "commit", "-m", "Set the socket's mode after bind")
	s.quietly("seed", "git", "push", s.path("colibri.git"), "main")
	if s.err == nil {
		s.server, s.err = startServer(s.path("colibri.git"), s.env)
	}
	if s.err != nil {
		return cargo
	}
	host, port, _ := net.SplitHostPort(s.server.addr)
	s.write(string(s.server.clientKey), "home", ".ssh", "id_ed25519")
	s.write(s.server.knownHost+"\n", "home", ".ssh", "known_hosts")
	for _, who := range []agent{hermes, claude, tester} {
		s.quietly(".", "git", "clone", "colibri.git", who.host)
		s.quietly(who.host, "git", "remote", "set-url", "origin", fmt.Sprintf("ssh://git@%s:%s/colibri.git", host, port))
	}
	return cargo
}

func (s *stage) writeProject(cargo bool) {
	config := "history = \"none\"\n"
	for _, who := range []agent{hermes, claude, tester, codex} {
		config += fmt.Sprintf("\n[[agent]]\nname = %q\nhost = %q\nos = %q\n", who.name, who.host, who.os)
	}
	s.write(code, "seed", source)
	s.write("# Handoffs\n", "seed", handoffFile)
	if !cargo {
		s.write(config+plainGate, "seed", ".agent-runner.toml")
		return
	}
	s.write(config, "seed", ".agent-runner.toml")
	s.write("target/\n", "seed", ".gitignore")
	s.write("[workspace]\nmembers = [\"cli\", \"daemon\"]\nresolver = \"2\"\n", "seed", "Cargo.toml")
	for _, crate := range []string{"cli", "daemon"} {
		s.write(fmt.Sprintf("[package]\nname = \"colibri-%s\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", crate), "seed", crate, "Cargo.toml")
	}
	s.write("fn main() {}\n", "seed", "cli", "src", "main.rs")
	s.quietly("seed", "cargo", "generate-lockfile")
}
