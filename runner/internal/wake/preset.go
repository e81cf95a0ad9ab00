package wake

import (
	"context"
	"fmt"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/steps/shell"
)

// Preset is an agent's program, by its name on the PATH.
type Preset string

// The agents whose command lines the runner knows.
const (
	Claude Preset = "claude"
	Codex  Preset = "codex"
	Hermes Preset = "hermes"
)

func (c Config) argv(briefPath string) []string {
	switch c.Preset {
	case Claude:
		// Edits inside the tree are accepted. With nobody to ask, all else is denied unless Claude's own settings allow it.
		return []string{"claude", "-p", "--permission-mode", "acceptEdits", "--max-turns", "100"}
	case Codex:
		return []string{"codex", "exec", "--sandbox", "workspace-write", "-"}
	case Hermes:
		// Its prompt is an argument, which every user of the host can read, so that only points to the brief.
		return []string{"hermes", "chat", "-Q", "-q", "Read the file " + briefPath + " and do as it says."}
	}
	return c.Command
}

// login is how a program tells whether it is logged in, by its exit status, and how a person logs it in.
type login struct {
	status []string
	remedy string
}

var logins = map[Preset]login{
	Claude: {[]string{"claude", "auth", "status"}, "claude auth login"},
	Codex:  {[]string{"codex", "login", "status"}, "codex login"},
}

const loginTimeout = 20 * time.Second

// Check returns a fault if the agent's program is missing, or says that it is logged out. It calls no model.
func Check(ctx context.Context, config Config, env []string) error {
	program := config.argv("")[0]
	if _, err := shell.LookPath(program, env); err != nil {
		return fault.Block("agent", program+" is not installed, or not on the PATH", "install it, or change [wake] in the host's config")
	}
	login, known := logins[config.Preset]
	if !known {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	exit, err := shell.Exec(limited, shell.Spec{Argv: login.status, Dir: "/", Env: env})
	if err != nil || exit.Stopped || exit.Code == 0 {
		return context.Cause(ctx) // where the runner cannot tell, it goes on
	}
	return fault.Block("agent", program+" is not logged in", fmt.Sprintf("run %s as this user", login.remedy))
}
