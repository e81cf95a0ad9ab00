package shell

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-runner/platform"
	"agent-runner/steps"
)

func TestMain(m *testing.M) {
	grace = 200 * time.Millisecond
	if role := os.Getenv("SHELL_TEST_ROLE"); role != "" {
		playRunner(role)
		return
	}
	m.Run()
}

func need(t *testing.T, tool string) {
	t.Helper()
	if _, err := LookPath(tool, os.Environ()); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// fixture is a session in a fresh directory.
type fixture struct {
	*testing.T
	*Session
	config Config
}

func newFixture(t *testing.T, shell string) *fixture {
	t.Helper()
	need(t, shell)
	dir := t.TempDir()
	if filepath.Base(shell) == "busybox" {
		shell = busyBoxShell(t, shell)
	}
	f := &fixture{T: t, config: Config{
		Shell: shell, Root: filepath.Join(dir, "the root"), StateDir: filepath.Join(dir, "it's state"),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "INHERITED=old"},
	}}
	f.must(os.Mkdir(f.config.Root, 0o700))
	f.reopen()
	return f
}

// busyBoxShell links to BusyBox by the name that makes it a shell.
func busyBoxShell(t *testing.T, busyBox string) string {
	t.Helper()
	program, err := LookPath(busyBox, os.Environ())
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "sh")
	if err := os.Symlink(program, link); err != nil {
		t.Fatal(err)
	}
	return link
}

// shells returns the shells to test. AGENT_RUNNER_TEST_SHELLS may list others, by name or absolute path.
func shells() []string {
	return strings.Fields(cmp.Or(os.Getenv("AGENT_RUNNER_TEST_SHELLS"), "bash dash busybox"))
}

func eachShell(t *testing.T, test func(*fixture)) {
	t.Helper()
	for _, shell := range shells() {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, shell))
		})
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) reopen() {
	f.Helper()
	var err error
	f.Session, err = Open(f.config)
	f.must(err)
}

func (f *fixture) run(cmd steps.Command) (Result, string) {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 15*time.Second)
	defer cancel()
	var out strings.Builder
	result, err := f.Session.Run(ctx, cmd, &out, Hooks{})
	f.must(err)
	return result, out.String()
}

// prints runs a script that must pass with exactly that output.
func (f *fixture) prints(script, want string) {
	f.Helper()
	if result, out := f.run(steps.Command{Script: script}); !result.Passed || out != want {
		f.Errorf("%s\nprinted %q (%s), want %q", script, out, result.Reason, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// processIn waits for a file to hold a process id, and has that process ended with the test.
func processIn(t *testing.T, dir, name string) Process {
	t.Helper()
	pid := 0
	eventually(t, name+" holds a process id", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	row, err := platform.FindProcess(pid)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	process := identify(row)
	t.Cleanup(func() { process.Stop() })
	return process
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
