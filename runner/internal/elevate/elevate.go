// Package elevate finds out whether sudo or doas would ask for a password, which no step can give.
package elevate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/steps"
	"agent-runner/steps/shell"
)

// Check returns a fault unless the command would run without a prompt. It asks as a step would,
// with no terminal, so a password typed a minute ago does not count.
func Check(ctx context.Context, use steps.Elevator, dir string, env []string) error {
	if _, err := shell.LookPath(use.Tool, env); err != nil {
		return fault.Block("sudo", "a step uses "+use.Tool+", which is not installed", "install it, or ask the sender for steps without it")
	}
	ask := func(args ...string) (string, bool) {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		var out strings.Builder
		exit, err := shell.Exec(ctx, shell.Spec{Argv: append([]string{use.Tool}, args...), Dir: dir, Env: env, Output: &out})
		return out.String(), err == nil && exit.Code == 0
	}
	if _, ok := ask("-n", "true"); ok || allowedByName(use, ask) {
		return nil
	}
	rule := map[string]string{"sudo": "a NOPASSWD rule for it with visudo", "doas": "a permit nopass rule for it to doas.conf"}[use.Tool]
	return fault.Block("sudo", fmt.Sprintf("%s would ask for a password to run %s", use.Tool, strings.Join(use.Args, " ")), "add "+rule)
}

// allowedByName looks for a rule that frees this one command from the password. Nothing is run.
func allowedByName(use steps.Elevator, ask func(...string) (string, bool)) bool {
	if use.Tool == "doas" {
		return slices.ContainsFunc([]string{"/usr/local/etc/doas.conf", "/etc/doas.conf"}, func(rules string) bool {
			verdict, _ := ask(append([]string{"-C", rules}, use.Args...)...)
			return strings.Contains(verdict, "permit nopass")
		})
	}
	path, permitted := ask(append([]string{"-n", "-l"}, use.Args...)...)
	rules, listed := ask("-n", "-l")
	program, _, _ := strings.Cut(strings.TrimSpace(path), " ")
	if !permitted || !listed || program == "" {
		return false
	}
	for rule := range strings.Lines(rules) {
		if _, free, ok := strings.Cut(rule, "NOPASSWD:"); ok && (strings.Contains(free, strings.TrimPrefix(program, ".")) || strings.Contains(free, "*")) {
			return true
		}
	}
	return false
}
