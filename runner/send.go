package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/remote"
	"agent-runner/steps"
)

// letter is an entry on its way to the remote. It is kept until it is confirmed there, so that
// a push whose end was unknown leads neither to a lost entry nor to a second one.
type letter struct {
	ID   string `json:"id"`
	From string `json:"from"`
	Body string `json:"body"`
	// Request identifies what was asked for, whatever the baseline.
	Request handoff.Digest `json:"request"`
}

func (s *session) outbox() journal.Slot[letter] {
	return journal.NewSlot[letter](s.store, "outbox.json")
}

// Handoff gates the checkout, pushes its commits, and sends an entry with the real baseline.
func Handoff(ctx context.Context, options Options, request Request) Result {
	return within(ctx, options, func(s *session) error {
		s.mayNest = true
		unsent := s.outbox().Cached()
		if err := s.begin(ctx, RunOptions{FreshGate: request.FreshGate}); err != nil {
			return err
		}
		defer func() { s.track(ctx, s.project.Branch, s.tip) }()
		s.mentionRecovered()
		draft, err := s.checkedDraft(ctx, request)
		if err != nil {
			return err
		}
		if draft.Entries[0].BodyDigest() == unsent.Request && !s.DryRun { // the same command, run again after its push was cut off
			s.tellSent(cmp.Or(s.posted, unsent.ID))
			return nil
		}
		l, err := s.seal(ctx, draft, request.Rebase)
		if err != nil {
			return err
		}
		return s.send(ctx, l)
	})
}

// checkedDraft writes the entry and lints it for each recipient's platform, before any time goes into the gate.
func (s *session) checkedDraft(ctx context.Context, request Request) (*handoff.File, error) {
	if err := s.read(); err != nil {
		return nil, err
	}
	me, err := s.whoAmI()
	if err != nil {
		return nil, err
	}
	if len(me) > 1 {
		return nil, fault.Block("identity", "this host carries "+outcome.List(me), "say who is sending with --as")
	}
	if !handoff.ValidName(me[0]) {
		return nil, fault.Reject(fmt.Sprintf("%q cannot stand as a name in an entry", me[0]), "use letters, digits, spaces and hyphens")
	}
	s.checkout.Author = me[0]
	draft, err := s.draft(request, here(me[0]))
	if err != nil {
		return nil, err
	}
	e := draft.Entries[0]
	findings, plan := s.lintEntry(s.roster(s.view.file), draft.Name, e)
	for _, f := range findings {
		if f.refusal {
			s.result.Raise(Refused, "the recipient would refuse it, so nothing was sent: "+f.Reason, f.Hint)
			return nil, errTold
		}
		s.result.warn(f.Reason)
	}
	for i, step := range plan.Steps[:min(len(plan.Steps), len(request.Steps))] {
		if step.Kind == steps.Manual && request.Steps[i].Command != "" {
			s.result.warn(fmt.Sprintf("step %d will wait for an agent: %s", step.Number, step.Reason))
		}
	}
	_, err = s.checkClean(ctx)
	return draft, err
}

// seal gates and pushes the sender's commits, and puts the baseline in the entry.
func (s *session) seal(ctx context.Context, draft *handoff.File, rebase bool) (letter, error) {
	e, edit := draft.Entries[0], draft.Edit()
	l := letter{ID: e.ID, From: e.From.Name, Request: e.BodyDigest()}
	if _, dated := e.Time(); !dated {
		l.ID = time.Now().UTC().Format(time.RFC3339) + " - " + e.ID
	}
	var err error
	if s.DryRun {
		if s.result.Gate, err = s.plannedStages(s.head); err == nil {
			err = s.publish(ctx, rebase, nil)
		}
	} else {
		var g outcome.Gate
		g, err = s.publishGated(ctx, rebase, e.GateAfter)
		text := outcome.FormatBaseline(*g.Baseline())
		if !g.Result.Green() {
			text = fmt.Sprintf("commit `%s`, on which the gate is red", g.Commit)
		}
		edit.SetField(e, handoff.BaselineField, text)
	}
	if err != nil {
		return l, err
	}
	sealed, err := edit.Apply()
	if err != nil {
		return l, err
	}
	l.Body = sealed.Entries[0].Body()
	if clean := s.redact(l.Body); clean != l.Body {
		s.result.warn("the entry seems to hold a secret, and is sent as you gave it")
	}
	return l, s.makeUnique(&l)
}

// makeUnique moves the heading's time on while another entry has the same heading.
func (s *session) makeUnique(l *letter) error {
	err := s.read()
	for err == nil && s.view.file.Get(l.ID, "") != nil {
		stamp, title, _ := strings.Cut(l.ID, " ")
		at, parseErr := time.Parse(time.RFC3339, stamp)
		if parseErr != nil || time.Since(at) > 24*time.Hour {
			return fault.Reject(fmt.Sprintf("%s already has an entry %q", s.project.HandoffFile, l.ID), "change the heading, or reopen that one with runner retry")
		}
		l.ID = at.Add(time.Second).UTC().Format(time.RFC3339) + " " + title
	}
	return err
}

func (s *session) send(ctx context.Context, l letter) error {
	if !s.DryRun {
		if err := s.outbox().Save(l); err != nil {
			return err
		}
	}
	err := s.post(ctx, l)
	if errors.Is(err, remote.ErrUnconfirmed) {
		return unconfirmed(err, "the next runner relay or handoff finds out, and sends the entry only if it is not there")
	}
	if s.DryRun {
		return err
	}
	return errors.Join(err, s.outbox().Clear())
}

// sendOutbox sends an entry whose push was never confirmed.
func (s *session) sendOutbox(ctx context.Context) error {
	l, err := s.outbox().Load()
	if l.ID == "" || err != nil {
		return err
	}
	if err := s.post(ctx, l); err != nil {
		return unconfirmed(err, "run again")
	}
	return s.outbox().Clear()
}

// post adds the entry to the file, unless it is there.
func (s *session) post(ctx context.Context, l letter) error {
	err := s.amend(ctx, func() (*change, error) {
		if e, err := s.findAnywhere(l.ID); err == nil && e.ID == l.ID {
			if e.From.Name == l.From {
				return nil, nil
			}
			if err := s.makeUnique(&l); err != nil {
				return nil, err
			}
		}
		s.result.Text = strings.Repeat("#", s.view.file.Level()) + " " + l.ID + "\n" + l.Body
		c := &change{edit: s.view.file.Edit(), subject: "handoff: " + l.ID, entries: []string{l.ID}}
		c.edit.Add(s.result.Text)
		return c, nil
	})
	if err != nil {
		return err
	}
	if s.DryRun {
		s.result.Raise(Planned, "would gate, push and send this entry", "")
		return nil
	}
	s.posted = l.ID
	s.tellSent(l.ID)
	s.catchUp(ctx)
	return nil
}

func (s *session) tellSent(id string) {
	if e := s.view.file.Get(id, ""); e != nil {
		entry := describe(e, e.Hops())
		entry.Baseline = e.Baseline()
		s.result.Entries, s.result.Commit = append(s.result.Entries, entry), s.tip
		s.result.Raise(Passed, fmt.Sprintf("sent to %s: %s", handoff.FormatRoute(e.Route), id), s.command("wait", id))
	}
}
