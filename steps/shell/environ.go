package shell

import (
	"strings"

	"agent-runner/platform/environ"
)

// unattended returns env with everything switched off that would wait for a person.
func unattended(env []string) []string {
	for _, setting := range []string{
		"GIT_TERMINAL_PROMPT=0", "PAGER=cat", "GIT_PAGER=cat", "GIT_MERGE_AUTOEDIT=no",
		"GIT_EDITOR=false", "GIT_SEQUENCE_EDITOR=false", "EDITOR=false", "VISUAL=false",
		"SSH_ASKPASS_REQUIRE=never",
	} {
		name, value, _ := strings.Cut(setting, "=")
		env = environ.Set(env, name, value)
	}
	return env
}
