package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/remote"
)

// Wait polls more slowly the longer it has waited, between these bounds.
const (
	firstPoll = 500 * time.Millisecond
	lastPoll  = 30 * time.Second
)

// Wait returns when an entry has ended, with its verdict. After timeout, if that is not 0, it is Busy.
func Wait(ctx context.Context, options Options, id string, timeout time.Duration) Result {
	options.RetryFor = new(time.Duration) // the next poll is the retry
	return within(ctx, options, func(s *session) error {
		began, state := time.Now(), "the remote could not be reached"
		for {
			ended, err := s.pollWithin(ctx, &id, timeout-time.Since(began), timeout > 0)
			switch {
			case ended || err != nil && !passing(err) || ctx.Err() != nil:
				return err
			case err != nil:
				s.Progress.Say("still waiting: " + s.redact(fault.Of(err).Reason))
			case state != whereabouts(s.result.Entries[0]):
				state = whereabouts(s.result.Entries[0])
				s.Progress.Say("waiting: " + state)
			}
			pause := min(max(time.Since(began)/5, firstPoll), lastPoll)
			if left := timeout - time.Since(began); timeout > 0 && left <= 0 {
				s.result.Raise(Busy, fmt.Sprintf("no end after %s: %s", timeout, state), s.command("wait", id))
				return nil
			} else if timeout > 0 {
				pause = min(pause, left)
			}
			if err := sleep(ctx, pause); err != nil {
				return err
			}
		}
	})
}

func (s *session) afterWait(e Entry) string {
	switch e.State {
	case handoff.Passed:
		return ""
	case handoff.Refused:
		return s.command("retry", e.ID) + ", once the entry is mended"
	}
	return s.command("resume", e.ID) + ", on the recipient's host"
}

// whereabouts says whom an entry is waiting for.
func whereabouts(e Entry) string {
	var open []string
	for _, r := range e.Recipients {
		if r.State.Active() {
			open = append(open, fmt.Sprintf("%s for %s", r.State, r.Name))
		}
	}
	return "it is " + cmp.Or(strings.Join(open, " and "), string(e.State))
}

// passing reports whether a fault may go away by itself.
func passing(err error) bool {
	return remote.Passing(err) || errors.Is(err, context.DeadlineExceeded)
}

// pollWithin gives even the last poll a moment to answer.
func (s *session) pollWithin(ctx context.Context, id *string, left time.Duration, limited bool) (ended bool, err error) {
	if limited {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, max(left, 2*time.Second))
		defer cancel()
	}
	before := s.tip
	if err := s.look(ctx); err != nil && ctx.Err() != nil {
		return false, ctx.Err()
	} else if err != nil || s.tip == before {
		return false, err
	}
	st, err := s.findStanding(ctx, *id)
	if err != nil {
		s.tip = before
		return false, err
	}
	*id = st.entry.ID
	entry := describe(st.entry, st.hops)
	entry.Reason, s.result.Entries = firstReason(st.hops), nil
	s.result.Entries = append(s.result.Entries, entry)
	if entry.State == handoff.Waiting || slices.ContainsFunc(st.hops, func(h handoff.Hop) bool { return h.State.Active() }) {
		return false, nil
	}
	reason := fmt.Sprintf("%q is %s", entry.ID, entry.State)
	if entry.Reason != "" {
		reason += ": " + entry.Reason
	}
	if entry.State == handoff.Closed {
		s.result.Raise(Idle, reason, "")
	} else {
		s.result.Raise(Verdict(entry.State), reason, s.afterWait(entry))
	}
	return true, nil
}
