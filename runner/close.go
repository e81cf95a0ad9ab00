package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
)

// editEntry makes a change to one entry on the remote. It needs no lock and no clean checkout, so it works beside a run.
func (s *session) editEntry(ctx context.Context, id string, decide func(standing) (*change, error)) error {
	if err := s.fetch(ctx); err != nil {
		return err
	}
	err := s.amend(ctx, func() (*change, error) {
		e, err := s.findCurrent(id)
		if err != nil {
			return nil, err
		}
		st, err := s.standingOf(ctx, e)
		if id = e.ID; err != nil {
			return nil, err
		}
		return decide(st)
	})
	if err != nil {
		return unconfirmed(err, "runner status shows whether it did; if not, run this again")
	}
	st, err := s.standingOf(ctx, s.view.file.Get(id, ""))
	if err == nil {
		s.result.Entries = append(s.result.Entries, describe(st.entry, st.hops))
	}
	s.followIfFree(ctx)
	return err
}

// followIfFree pulls the session's own commit, unless a run is using the checkout.
func (s *session) followIfFree(ctx context.Context) {
	if !s.ownTip || s.lock() != nil {
		return
	}
	if records, err := s.store.Records(); err == nil && len(records) == 0 {
		s.catchUp(ctx)
	}
	s.track(ctx, s.project.Branch, s.tip)
}

func hopNames(hops []handoff.Hop) string {
	var list []string
	for _, hop := range hops {
		list = append(list, hop.Agent.Name)
	}
	return outcome.List(list)
}

func hopsWhere(hops []handoff.Hop, keep func(handoff.Hop) bool) []handoff.Hop {
	return slices.DeleteFunc(slices.Clone(hops), func(h handoff.Hop) bool { return !keep(h) })
}

func hopOf(st standing, name string) ([]handoff.Hop, error) {
	if named := hopsWhere(st.hops, func(h handoff.Hop) bool { return strings.EqualFold(h.Agent.Name, name) }); len(named) > 0 {
		return named, nil
	}
	return nil, fault.Reject(fmt.Sprintf("%s is not a recipient of %q", name, st.entry.ID), "its recipients are "+hopNames(st.hops))
}

// Close answers or cancels an entry without running it. A recipient closes its own part, and anyone
// else the whole entry; recipient, if set, names the one part to close.
func Close(ctx context.Context, options Options, id, note, recipient string) Result {
	if strings.TrimSpace(note) == "" {
		return Failure("close needs a note, since it is all that the sender will read", "add --note TEXT")
	}
	return within(ctx, options, func(s *session) error {
		var closing []handoff.Hop
		err := s.editEntry(ctx, id, func(st standing) (_ *change, err error) {
			if closing, err = s.hopsToClose(st, recipient); len(closing) == 0 || err != nil {
				return nil, err
			}
			c := s.record(st.entry)
			for _, hop := range closing {
				report := s.newReport(st.entry, hop.Agent, handoff.Closed)
				report.Notes = []Note{{Label: "Note", Text: note}, {Label: "Closed by", Text: s.signature()}}
				s.addRecord(c, st.entry, report)
				if hop.State == handoff.Running {
					s.result.warn(hop.Agent.Name + " is running it, and closing does not stop the steps; their commits will go to a side branch")
				}
			}
			return c, nil
		})
		if err == nil && len(closing) == 0 {
			s.result.Raise(Idle, "it has passed or been closed already", "")
		} else if err == nil {
			s.done("closed for "+hopNames(closing), "would close it for "+hopNames(closing))
		}
		return err
	})
}

func (s *session) hopsToClose(st standing, recipient string) ([]handoff.Hop, error) {
	unsettled := func(h handoff.Hop) bool { return h.State != handoff.Passed && h.State != handoff.Closed }
	if recipient != "" {
		named, err := hopOf(st, recipient)
		return hopsWhere(named, unsettled), err
	}
	if len(st.hops) == 0 {
		return nil, fault.RejectAt(s.project.HandoffFile, st.entry.Line, "the entry names no recipient", "add - **Status**: closed to it by hand")
	}
	me, _ := s.whoAmI()
	open := hopsWhere(st.hops, unsettled)
	if mine := hopsWhere(open, func(h handoff.Hop) bool { return me.has(h.Agent.Name) }); len(mine) > 0 && !me.has(st.entry.From.Name) {
		return mine, nil
	}
	return open, nil
}
