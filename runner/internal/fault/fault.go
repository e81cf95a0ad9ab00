// Package fault holds the one error type that reaches users: what happened, and what to do.
package fault

import (
	"errors"
	"fmt"
)

// Kind decides the exit code.
type Kind string

// The kinds of fault, named as the JSON result names them.
const (
	Invalid     Kind = "error"       // wrong usage, bad config, unreadable handoff file
	Blocked     Kind = "blocked"     // a problem of this host or its connection
	Undelivered Kind = "undelivered" // work ran, but its push is not confirmed
	Refused     Kind = "refused"     // the work cannot safely be done, so none of it was
	Failed      Kind = "failed"      // the gate is red
	Busy        Kind = "busy"        // another run holds the checkout
)

// Cause is a stable word for why a host is blocked, such as "dirty". It goes into an outcome's Run line,
// so it holds only lower-case letters and hyphens.
type Cause string

// Error is a fault with its remedy.
type Error struct {
	Kind   Kind
	Cause  Cause
	Reason string
	Hint   string
}

func (e *Error) Error() string { return e.Reason }

// Block returns a fault of this host or its connection.
func Block(cause Cause, reason, hint string) *Error {
	return &Error{Kind: Blocked, Cause: cause, Reason: reason, Hint: hint}
}

// Reject returns a fault in what the user gave.
func Reject(reason, hint string) *Error {
	return &Error{Kind: Invalid, Reason: reason, Hint: hint}
}

// Refuse returns a fault for work that cannot safely be done as it was asked for.
func Refuse(reason, hint string) *Error {
	return &Error{Kind: Refused, Reason: reason, Hint: hint}
}

// RejectAt is Reject for a line of a file.
func RejectAt(file string, line int, reason, hint string) *Error {
	return Reject(fmt.Sprintf("%s:%d: %s", file, line, reason), hint)
}

// Of returns the fault in err. Any other error, such as a full disk, is a problem of this host.
func Of(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	return Block(Host, err.Error(), "mend this and run again; runner doctor checks the host")
}
