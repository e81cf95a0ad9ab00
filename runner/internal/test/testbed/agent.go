package testbed

import (
	"net"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/crypto/ssh/agent"
)

// Agent is OpenSSH's ssh-agent.
type Agent struct {
	// Socket is the value for SSH_AUTH_SOCK.
	Socket string
	daemon *daemon
}

// StartAgent starts an agent that holds keys, with its socket in dir.
func StartAgent(dir string, keys ...*Key) (*Agent, error) {
	a := &Agent{Socket: filepath.Join(dir, "agent.sock")}
	cmd := exec.Command("ssh-agent", "-D", "-a", a.Socket)
	cmd.Env = []string{"HOME=" + dir}
	var err error
	if a.daemon, err = startDaemon(cmd, func() bool { return a.Add() == nil }); err != nil {
		return nil, err
	}
	if err := a.Add(keys...); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Add loads keys, whether or not their files have a passphrase.
func (a *Agent) Add(keys ...*Key) error {
	conn, err := net.Dial("unix", a.Socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	client := agent.NewClient(conn)
	for _, key := range keys {
		if err := client.Add(agent.AddedKey{PrivateKey: key.private, Comment: key.Path}); err != nil {
			return err
		}
	}
	return nil
}

// Hang stops the agent's process, so that it takes connections and never answers.
func (a *Agent) Hang() error { return a.daemon.cmd.Process.Signal(syscall.SIGSTOP) }

// Close kills the agent. Its socket stays behind, dead, as after a crash.
func (a *Agent) Close() { a.daemon.stop() }
