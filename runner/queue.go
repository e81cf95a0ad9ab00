package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
)

// standing is an entry with the state of each of its hops.
type standing struct {
	entry *handoff.Entry
	hops  []handoff.Hop
}

// turn is one recipient's due hop of one entry.
type turn struct {
	entry *handoff.Entry
	hop   handoff.Hop
	// heldBy is an earlier entry that waits for this recipient's judgement.
	heldBy *handoff.Entry
	// unstarted is this checkout's own claim, from a run that never learnt whether it had landed.
	unstarted *journal.Record
}

// turnKey names a turn across versions of the file.
type turnKey struct{ entry, agent string }

func (t turn) key() turnKey { return turnKey{t.entry.ID, strings.ToLower(t.hop.Agent.Name)} }

// historyCommit returns the commit whose entries are closed, or "".
func (s *session) historyCommit() (git.Hash, error) {
	if s.project.History == "" || s.project.History == config.NoHistory {
		return "", nil
	}
	commit, err := s.checkout.Resolve(s.project.History)
	if commit == "" && err == nil {
		err = fault.Block("history", fmt.Sprintf("history = %q in %s is not a commit of this repository", s.project.History, config.ProjectFile),
			"in a shallow clone, git fetch --unshallow; otherwise mend the value, or set it anew with runner init --force")
	}
	return commit, err
}

// stand works out where entries stand. History closes the hops that no runner has touched.
func (s *session) stand(ctx context.Context, v *view, entries []*handoff.Entry) ([]standing, error) {
	history, err := s.historyCommit()
	if err != nil {
		return nil, err
	}
	all := make([]standing, len(entries))
	var open []*handoff.Entry
	for i, e := range entries {
		all[i] = standing{e, e.Hops()}
		if len(all[i].hops) == 0 || slices.ContainsFunc(all[i].hops, historyCloses) {
			open = append(open, e)
		}
	}
	if history == "" || len(open) == 0 {
		return all, nil
	}
	existed, err := s.tracer.Existed(ctx, history, v.commit, v.file, open)
	for i, st := range all {
		if existed[st.entry] && len(st.hops) == 0 {
			all[i].hops = []handoff.Hop{{State: handoff.Closed}}
		}
		for j, hop := range st.hops {
			if existed[st.entry] && hop.Untouched {
				st.hops[j].State = handoff.Closed
			}
		}
	}
	return all, err
}

func historyCloses(h handoff.Hop) bool { return h.Untouched && h.State.Open() }

// standingOf is stand for one entry of the tip.
func (s *session) standingOf(ctx context.Context, e *handoff.Entry) (standing, error) {
	all, err := s.stand(ctx, s.view, []*handoff.Entry{e})
	if err != nil {
		return standing{}, err
	}
	return all[0], nil
}

// queue returns what is due for these agents, in the order in which it was committed.
func (s *session) queue(ctx context.Context, me names) ([]turn, error) {
	mine := slices.DeleteFunc(slices.Clone(s.view.file.Entries), func(e *handoff.Entry) bool {
		return !slices.ContainsFunc(e.Hops(), func(h handoff.Hop) bool { return me.has(h.Agent.Name) && h.State.Open() })
	})
	all, err := s.stand(ctx, s.view, mine)
	if err != nil {
		return nil, err
	}
	return s.order(ctx, me, all)
}

func (s *session) order(ctx context.Context, me names, all []standing) ([]turn, error) {
	records, err := s.store.Records()
	if err != nil {
		return nil, err
	}
	byEntry, due := map[*handoff.Entry][]turn{}, false
	var entries []*handoff.Entry
	for _, st := range all {
		for _, hop := range st.hops {
			t := turn{entry: st.entry, hop: hop, unstarted: unstartedClaim(records, st.entry, hop)}
			if me.has(hop.Agent.Name) && (t.due() || hop.State == handoff.NeedsAgent) {
				byEntry[st.entry], due = append(byEntry[st.entry], t), due || t.due()
			}
		}
		if byEntry[st.entry] != nil {
			entries = append(entries, st.entry)
		}
	}
	if !due {
		return nil, nil
	}
	err = s.tracer.Sort(ctx, s.view.commit, s.view.file, entries)
	var turns []turn
	waiting := map[string]*handoff.Entry{}
	for _, e := range entries {
		for _, t := range byEntry[e] {
			if t.heldBy = waiting[t.key().agent]; t.due() {
				turns = append(turns, t)
			} else if t.heldBy == nil {
				waiting[t.key().agent] = e
			}
		}
	}
	for i := range turns {
		if turns[i].hop.State == handoff.Running {
			turns[i].heldBy = nil // it has been claimed, so nothing else would end it
		}
	}
	return turns, err
}

func (t turn) due() bool {
	return t.hop.State.IsDue() || t.hop.State == handoff.Running && t.unstarted != nil
}

func unstartedClaim(records []*journal.Record, e *handoff.Entry, hop handoff.Hop) *journal.Record {
	for _, r := range records {
		switch {
		case r.Phase != journal.Claiming || !strings.EqualFold(r.Report.By.Name, hop.Agent.Name):
		case hop.State == handoff.Running && hop.Outcome.Run.ID == r.ID(), hop.State.IsDue() && r.Entry == e.ID && r.Resumes == "":
			return r
		}
	}
	return nil
}
