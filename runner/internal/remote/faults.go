package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/remote/sshconn"
)

var (
	// ErrNoBranch marks a branch that the remote does not have.
	ErrNoBranch = errors.New("no such branch")
	// ErrUnconfirmed marks a push that may have landed, or may still land.
	ErrUnconfirmed = errors.New("the push is not confirmed")

	errRejected = errors.New("the server answered a push with no")
	errUnclear  = errors.New("a push was sent, and no answer came")
	errWornOut  = errors.New("a connection from an earlier call was dead")
)

// The causes of this package's faults.
const (
	CauseNetwork   = sshconn.CauseNetwork
	CauseKey       = sshconn.CauseKey
	CauseHostKey   = sshconn.CauseHostKey
	CauseSSHConfig = sshconn.CauseConfig

	CauseNoRemote    fault.Cause = "no-remote"
	CauseNoBranch    fault.Cause = "no-branch"
	CauseRefused     fault.Cause = "refused"
	CauseContended   fault.Cause = "contended"
	CauseNotForward  fault.Cause = "not-fast-forward"
	CauseInterrupted fault.Cause = "interrupted"
)

// marked is an error that errors.Is also finds a mark in, without the mark's words.
type marked struct{ err, mark error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.err, m.mark} }

// Passing reports whether another try may succeed.
func Passing(err error) bool {
	cause := fault.Of(err).Cause
	return cause == sshconn.CauseNetwork || cause == CauseContended
}

// Refused reports whether the server turned a push down.
func Refused(err error) bool {
	return err != nil && !errors.Is(err, ErrUnconfirmed) && fault.Of(err).Cause == CauseRefused
}

func interrupted(ctx context.Context) error {
	cause := context.Cause(ctx)
	stopped := fault.Block(CauseInterrupted, "stopped while talking to the remote: "+cause.Error(), "run again")
	return marked{marked{stopped, cause}, ctx.Err()}
}

// NoBranch is the fault for a branch that the remote lacks. It is marked ErrNoBranch.
func NoBranch(url, branch string) error {
	return marked{fault.Block(CauseNoBranch, fmt.Sprintf("%s has no branch %s", url, branch),
		"push that branch first, or set branch in .agent-runner.toml"), ErrNoBranch}
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// overloaded recognises a server that is in trouble, as opposed to one that says no.
func overloaded(words string) bool {
	return mentions(words, "internal server", "internal error", "try again", "temporarily", "unavailable", "timed out", "timeout",
		"too many", "cannot allocate", "out of memory", "cannot fork", "bad gateway", "connection refused", "connection reset")
}

// denied is the fault for a server that ended a session before listing its refs.
func denied(url, words string) error {
	if words == "" {
		return sshconn.NetworkFault(url, "the server ended the session without a word")
	}
	if overloaded(words) {
		return sshconn.NetworkFault(url, words)
	}
	return fault.Block(CauseRefused, fmt.Sprintf("%s refused access: %s", url, words),
		"check the URL with git remote -v, and that this host's key or account may read and write that repository")
}

// rejected is the fault for a push that the server answered with status, after saying words.
func rejected(url, branch, status, words string) error {
	said := sshconn.Words(words + "\n" + status)
	lostRace := mentions(status, "failed to update ref", "cannot lock ref", "failed to lock", "stale info", "fetch first",
		"incorrect old value", "reference already exists", "reference does not exist", "transaction failed")
	if lostRace {
		return marked{fault.Block(CauseContended, fmt.Sprintf("%s could not update %s: %s", url, branch, said),
			"run again; if this stays, the server has a stale lock on that branch"), errRejected}
	}
	return marked{fault.Block(CauseRefused, fmt.Sprintf("%s refused the push to %s: %s", url, branch, said),
		"mend what the server objects to, or have this host's key allowed to push to "+branch), errRejected}
}
