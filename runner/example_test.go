package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"agent-runner/platform"
	"agent-runner/runner"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

const newProject = `
git config --global user.name Example
git config --global user.email example@example.com
git init -q --bare -b main remote.git
git init -q -b main project
cd project
echo '# Handoffs' >.agent-handoff.md
printf 'history = "none"\n[[gate]]\nname = "check"\nrun = "true"\n' >.agent-runner.toml
printf '[[agent]]\nname = "%s"\n' Claude Codex >>.agent-runner.toml
git add -A
git commit -qm Start
git remote add origin "$HOME/remote.git"
git push -qu origin main
`

// One agent sends an entry, and another runs it.
func Example() {
	home, env := newHome()
	defer os.RemoveAll(home)
	setUp := exec.Command("sh", "-ec", newProject)
	setUp.Dir, setUp.Env = home, env
	check(setUp.Run())

	ctx := context.Background()
	claude := runner.Options{Dir: filepath.Join(home, "project"), As: "Claude", Env: env}
	codex := runner.Options{Dir: claude.Dir, As: "Codex", Env: env}
	request := runner.Request{To: "Codex", Title: "Greet", Steps: []runner.NewStep{{Command: "echo hello", Expect: "hello"}}}
	fmt.Println("handoff:", runner.Handoff(ctx, claude, request).Verdict)
	for _, entry := range runner.Relay(ctx, codex, runner.RelayOptions{}).Entries {
		fmt.Println(entry.Agent, entry.State, entry.Steps[0].Script)
	}
	fmt.Println("wait:", runner.Wait(ctx, claude, "Greet", 0).Verdict)
	// Output:
	// handoff: passed
	// Codex passed echo hello
	// wait: passed
}

// A program that relays often keeps one Runner, and with it one connection.
func ExampleOpen() {
	home, env := newHome()
	defer os.RemoveAll(home)
	setUp := exec.Command("sh", "-ec", newProject)
	setUp.Dir, setUp.Env = home, env
	check(setUp.Run())

	ctx := context.Background()
	options := runner.Options{Dir: filepath.Join(home, "project"), As: "Codex", Env: env}
	open, err := runner.Open(ctx, options)
	check(err)
	defer open.Close()
	fmt.Println(open.Relay(ctx, runner.RelayOptions{}).Verdict)
	runner.Handoff(ctx, options, runner.Request{To: "Codex", Title: "Greet", Steps: []runner.NewStep{{Command: "true"}}})
	fmt.Println(open.Status(ctx, runner.StatusOptions{State: runner.StateDue}).Reason)
	fmt.Println(open.Relay(ctx, runner.RelayOptions{}).Verdict)
	// Output:
	// idle
	// 1 entry due for Codex
	// passed
}

// Steps can be read and run without git.
func Example_steps() {
	home, env := newHome()
	defer os.RemoveAll(home)
	session, err := shell.Open(shell.Config{Root: home, StateDir: filepath.Join(home, "state"), Env: env})
	check(err)

	setting := steps.Setting{Agent: steps.Agent{Name: "Codex", OS: platform.Current()}, Commands: platform.DefaultCommands()}
	plan := steps.Read("1. `export COLOUR=green`\n2. `echo $COLOUR`\n3. Look at the lamp\n", setting)
	for _, step := range plan.Steps {
		fmt.Println(step.Number, step.Kind)
		for _, command := range step.Commands {
			result, err := session.Run(context.Background(), command, os.Stdout, shell.Hooks{})
			check(err)
			fmt.Println("passed:", result.Passed)
		}
	}
	// Output:
	// 1 run
	// passed: true
	// 2 run
	// green
	// passed: true
	// 3 manual
}

func newHome() (dir string, env []string) {
	dir, err := os.MkdirTemp("", "example-")
	check(err)
	return dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
