// Command runner relays work between coding agents through a Markdown file in git.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"agent-runner/runner"
)

func main() {
	os.Exit(execute(untilSignalled(), os.Args[1:]))
}

const exitCodes = `Exit codes:
  0  passed, idle, planned          done and confirmed on the remote, or nothing to do
  1  failed, refused, interrupted   the work did not pass, and the remote knows
  2  error                          wrong usage, bad config, unreadable handoff file
  3  blocked                        a problem of this host or its connection; nothing ran
  4  undelivered                    work ran, but its push is not confirmed
  5  needs-agent                    a step waits for an agent
  6  busy                           another run holds the checkout, or wait ran out of time`

func exitCode(verdict runner.Verdict) int {
	switch verdict {
	case runner.Passed, runner.Idle, runner.Planned:
		return 0
	case runner.Failed, runner.Refused, runner.Interrupted:
		return 1
	case runner.Blocked:
		return 3
	case runner.Undelivered:
		return 4
	case runner.NeedsAgent:
		return 5
	case runner.Busy:
		return 6
	}
	return 2
}

// untilSignalled returns a context that ends when the process is told to stop.
func untilSignalled() context.Context {
	// A reader that went away must not end a run. The signal is caught, not ignored, since steps would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(caught, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		sig, _ := (<-caught).(syscall.Signal)
		cancel(fmt.Errorf("the runner got %s", unix.SignalName(sig)))
	}()
	return ctx
}
