package runner

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
)

// Archive moves the ended entries that were sent more than olderThan ago to the archive file, in one commit.
func Archive(ctx context.Context, options Options, olderThan time.Duration) Result {
	return within(ctx, options, func(s *session) error {
		if err := s.fetch(ctx); err != nil {
			return err
		}
		var old []standing
		err := s.amend(ctx, func() (_ *change, err error) {
			if old, err = s.archivable(ctx, olderThan); len(old) == 0 || err != nil {
				return nil, err
			}
			return s.archive(old)
		})
		if err != nil {
			return unconfirmed(err, "run it again: it moves only what is still there")
		}
		for _, st := range old {
			s.result.Entries = append(s.result.Entries, describe(st.entry, st.hops))
		}
		if len(old) == 0 {
			s.result.Raise(Idle, "no ended entry is older than "+outcome.FormatAge(olderThan), "--older-than sets the age")
			return nil
		}
		moved := outcome.Count(len(old), "entry") + " to " + s.project.ArchiveFile
		s.done("moved "+moved, "would move "+moved)
		s.followIfFree(ctx)
		return nil
	})
}

func (s *session) archivable(ctx context.Context, olderThan time.Duration) ([]standing, error) {
	all, err := s.stand(ctx, s.view, s.view.file.Entries)
	staying := map[string]bool{} // by id, because a duplicate whose twin has left would run
	for _, st := range all {
		sent, dated := st.entry.Time()
		if !dated {
			sent = describe(st.entry, st.hops).Since
		}
		if len(st.hops) == 0 || !handoff.Ended(st.hops) || olderThan > 0 && time.Since(sent) < olderThan || s.mayHoldBinaries(st) {
			staying[st.entry.ID] = true
		}
	}
	return slices.DeleteFunc(all, func(st standing) bool { return staying[st.entry.ID] }), err
}

// mayHoldBinaries reports whether some host may be keeping binaries for an entry. It stays until it is closed.
func (s *session) mayHoldBinaries(st standing) bool {
	return slices.ContainsFunc(st.hops, func(hop handoff.Hop) bool {
		if hop.State != handoff.Failed && hop.State != handoff.Interrupted || hop.Outcome.Run.Step < 2 {
			return false
		}
		plan := s.planFor(st.entry, hop.Agent)
		return hasPart(plan, 1, builds) && hasPart(plan, hop.Outcome.Run.Step, consumes)
	})
}

func (s *session) archive(old []standing) (*change, error) {
	before, err := s.readFile(s.tip, s.project.ArchiveFile)
	if err != nil {
		return nil, err
	}
	c := &change{edit: s.view.file.Edit(), subject: "handoff: archive " + outcome.Count(len(old), "entry")}
	var entries []*handoff.Entry
	for _, st := range old {
		entries, c.entries = append(entries, st.entry), append(c.entries, st.entry.ID)
	}
	text, eol := c.edit.Remove(entries), "\n"
	if strings.HasSuffix(text, "\r\n") {
		eol = "\r\n"
	}
	head := bytes.TrimRight(before.Source, "\r\n")
	if len(head) == 0 {
		head = []byte("# Archived handoffs")
	}
	c.archive = slices.Concat(head, []byte(eol+eol+text))
	after, err := handoff.Parse(before.Name, c.archive)
	if err != nil || len(after.Entries) != len(before.Entries)+len(old) {
		return nil, fault.Reject(fmt.Sprintf("%s cannot take these entries: it would pass 16 MiB, or it ends in an open fence or comment", before.Name),
			"git mv it to another name, push, and archive again")
	}
	return c, nil
}
