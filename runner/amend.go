package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
	"agent-runner/runner/internal/remote"
)

// change is one commit's worth of edits to the handoff file.
type change struct {
	edit *handoff.Edit
	// subject says what was done, and entries to which.
	subject string
	entries []string
	// archive is the archive file's new text, if that changes too.
	archive []byte
	// prepared, if set, is called with the commit before it is pushed.
	prepared func(git.Hash) error
}

// amend makes a change on the remote's tip and pushes it. When the remote has moved, decide is asked
// again on the new tip, so text is never merged. It returns nil when there is nothing (more) to change.
func (s *session) amend(ctx context.Context, decide func() (*change, error)) error {
	race := s.newRace()
	for {
		if err := s.read(); err != nil {
			return err
		}
		c, err := decide()
		if c == nil || err != nil {
			return err
		}
		if landed, err := s.offer(ctx, c); landed || err != nil {
			return err
		}
		if err := race.lost(ctx, s.fetch); err != nil {
			return err
		}
	}
}

func (s *session) offer(ctx context.Context, c *change) (landed bool, err error) {
	if !s.DryRun {
		s.remote.ExpectPush(ctx)
	}
	next, err := c.edit.Apply()
	if err != nil || s.DryRun {
		return true, err
	}
	files := []checkout.Content{{Path: next.Name, Text: next.Source}}
	if c.archive != nil {
		files = append(files, checkout.Content{Path: s.project.ArchiveFile, Text: c.archive})
	}
	commit, err := s.checkout.Commit(ctx, s.tip, c.message(next.Name), files...)
	if err == nil {
		err = s.checkOwnSignature(ctx, commit)
	}
	if err == nil && c.prepared != nil {
		err = c.prepared(commit)
	}
	if err != nil {
		return false, err
	}
	if landed, err = s.push(ctx, commit); landed {
		s.view = &view{commit, next}
	}
	return landed, err
}

// push offers a descendant of the tip to the remote. Either way, the tip is then the latest known.
func (s *session) push(ctx context.Context, commit git.Hash) (landed bool, err error) {
	pushed, err := s.remote.Push(ctx, s.project.Branch, s.tip, commit)
	if err != nil {
		return false, err
	}
	if !pushed.Landed {
		return false, s.advance(ctx, pushed.Tip)
	}
	if err := s.advance(ctx, commit); err != nil {
		s.result.warn(err.Error()) // the push has landed all the same
	}
	s.tip, s.ownTip = commit, true
	return true, nil
}

func (c *change) message(file string) string {
	message := markdown.Cut(markdown.OneLine(c.subject), 100) + "\n\nIn " + file + ":\n\n"
	for _, id := range c.entries[:min(len(c.entries), 100)] {
		message += "Entry: " + markdown.Cut(markdown.OneLine(id), 500) + "\n"
	}
	return message
}

// unconfirmed turns a push whose end is unknown into the fault that says so.
func unconfirmed(err error, hint string) error {
	if errors.Is(err, remote.ErrUnconfirmed) {
		return &fault.Error{Kind: fault.Undelivered, Reason: "the push may or may not have landed: " + fault.Of(err).Reason, Hint: hint}
	}
	return err
}

// race spaces out the tries of hosts that push at the same moment.
type race struct {
	deadline, tried time.Time
	losses          int
}

// minRaceTime is how long a host goes on losing to others. Each loss is another host's progress,
// so even a run that retries no dropped link keeps at it.
const minRaceTime = 2 * time.Minute

func (s *session) newRace() *race {
	return &race{deadline: time.Now().Add(max(s.retryFor(), minRaceTime)), tried: time.Now()}
}

// lost waits for a random number of turns, each as long as the try that was just lost, and refreshes the tip.
// The first loss is tried again at once: mostly the remote has simply moved during the work.
func (r *race) lost(ctx context.Context, refresh func(context.Context) error) error {
	turn := min(time.Since(r.tried), time.Second)
	if r.losses++; r.losses > 20 && time.Now().After(r.deadline) {
		return fault.Block("contention", fmt.Sprintf("other hosts pushed first, %d times running", r.losses), "run again; a longer --retry-for keeps trying longer")
	}
	if r.losses > 1 {
		if err := sleep(ctx, rand.N(turn<<min(r.losses, 4)+1)); err != nil {
			return err
		}
		r.tried = time.Now()
		return refresh(ctx)
	}
	r.tried = time.Now()
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
