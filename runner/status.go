package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

// Section is where Status files an entry.
type Section string

// The sections. An entry that is in none has ended, and was neither for me nor from me.
const (
	ForMe     Section = "due"       // due for me, or running
	Judgement Section = "judgement" // stopped at a manual step of mine, or failed on my host
	Sent      Section = "sent"      // from me, and still on its way
	CameBack  Section = "came-back" // from me, and ended
	Elsewhere Section = "elsewhere" // open between others, or not yet my turn
)

// statusPatience is how long Status retries before it settles for an old view.
const statusPatience = 2 * time.Second

// Status says where every entry stands on the remote's tip. It does not change the checkout.
func Status(ctx context.Context, options Options) Result {
	return within(ctx, options, func(s *session) error {
		if s.RetryFor == nil {
			s.RetryFor = new(min(s.host.RetryFor, statusPatience))
		}
		if err := s.lookOrRecall(ctx); err != nil {
			return err
		}
		me, err := s.whoAmI()
		if err != nil {
			s.result.warn(err.Error() + "; " + fault.Of(err).Hint)
		}
		all, err := s.stand(ctx, s.view, s.view.file.Entries)
		if err != nil {
			return err
		}
		turns, err := s.order(ctx, me, all)
		if err != nil {
			return err
		}
		s.survey(me, all, turns)
		return s.warnOfJournal()
	})
}

// lookOrRecall reads the remote's tip, or else the last one that was seen.
func (s *session) lookOrRecall(ctx context.Context) error {
	err := s.fetch(ctx)
	if err == nil {
		return s.read()
	}
	if f := fault.Of(err); f.Kind != fault.Blocked || f.Cause == "untrusted" || ctx.Err() != nil {
		return err
	}
	seen, recallErr := s.lastKnownTip()
	if recallErr != nil || seen.Tip == "" {
		return err
	}
	age := "is of unknown age"
	if !seen.At.IsZero() {
		age = "is " + outcome.FormatAge(time.Since(seen.At)) + " old"
	}
	s.result.warn(fmt.Sprintf("offline, so this view %s: %s", age, fault.Of(err).Reason))
	s.result.Offline, s.result.Seen, s.tip = true, seen.At, seen.Tip
	if err := s.verify(ctx, s.tip); err != nil {
		return err
	}
	return s.read()
}

// survey lists the entries: those due for me in the order in which they would run, then the rest as the file has them.
func (s *session) survey(me names, all []standing, turns []turn) {
	place, due := map[*handoff.Entry]int{}, 0
	held := map[turnKey]*handoff.Entry{}
	for i, t := range turns {
		if place[t.entry], held[t.key()] = i-len(turns), t.heldBy; t.heldBy == nil {
			due++
		}
	}
	slices.SortStableFunc(all, func(a, b standing) int { return place[a.entry] - place[b.entry] })
	for _, st := range all {
		var holder *handoff.Entry
		shown := slices.Clone(st.hops)
		for i, hop := range st.hops {
			if by := held[turn{entry: st.entry, hop: hop}.key()]; by != nil {
				shown[i].State, holder = handoff.Waiting, by
			}
		}
		entry := describe(st.entry, shown)
		if s.file(&entry, me, st); holder != nil {
			entry.Reason = fmt.Sprintf("held up by %q, which needs an agent", holder.ID)
		}
		s.result.Entries = append(s.result.Entries, entry)
	}
	s.result.Baselines = latestBaselines(all)
	if due > 0 {
		s.result.Raise(Planned, fmt.Sprintf("%s due for %s", outcome.Count(due, "entry"), outcome.List(me)), "runner relay")
	}
	s.result.Raise(Idle, strings.TrimSuffix("nothing is due for "+outcome.List(me), " for "), "")
}

// file puts an entry in its section, with what to do about it.
func (s *session) file(entry *Entry, me names, st standing) {
	for _, hop := range st.hops {
		switch {
		case !me.has(hop.Agent.Name):
		case hop.State.Active():
			entry.Section, entry.Agent, entry.Reason = ForMe, hop.Agent.Name, reasonOf(hop.Outcome)
			entry.Steps = listSteps(s.planFor(st.entry, hop.Agent), 1, outcome.Planned)
			return
		case hop.State == handoff.NeedsAgent || hop.State.Unsuccessful():
			entry.Section, entry.Agent, entry.Reason = Judgement, hop.Agent.Name, reasonOf(hop.Outcome)
			if entry.Hint = s.command("resume", entry.ID) + " --note 'what you did'"; hop.State == handoff.Refused {
				entry.Hint = s.command("retry", entry.ID)
			}
		}
	}
	switch ended := handoff.Ended(st.hops); {
	case entry.Section != "":
	case me.has(entry.From) && !ended:
		entry.Section, entry.Reason = Sent, firstReason(st.hops)
	case me.has(entry.From) && slices.ContainsFunc(st.hops, func(h handoff.Hop) bool { return h.Outcome != nil }), me.has(entry.From) && len(st.entry.Closers()) > 0:
		entry.Section, entry.Reason = CameBack, firstReason(st.hops)
	case !ended:
		entry.Section = Elsewhere
	}
}

// planFor plans for a recipient on its own system.
func (s *session) planFor(e *handoff.Entry, recipient steps.Agent) steps.Plan {
	return s.plan(s.project.Roster, e, recipient, s.project.Complete(recipient).OS)
}

// reasonOf picks an outcome's own account of itself, for display only.
func reasonOf(o *handoff.Outcome) string {
	if o == nil {
		return ""
	}
	for _, label := range []string{"\n- Reason: ", "\n- Note: "} {
		if _, rest, ok := strings.Cut(o.Value, label); ok {
			line, _, _ := strings.Cut(rest, "\n")
			return line
		}
	}
	return ""
}

func firstReason(hops []handoff.Hop) string {
	for _, hop := range hops {
		if reason := reasonOf(hop.Outcome); reason != "" && hop.State != handoff.Passed {
			return reason
		}
	}
	return ""
}

// latestBaselines returns the last baseline that each agent counted, as a recipient or as a sender.
// Each is compared only with others by the same clock.
func latestBaselines(all []standing) []Recipient {
	var latest []Recipient
	note := func(by steps.Agent, state State, at time.Time, baseline *Baseline) {
		if baseline == nil || by.Name == "" {
			return
		}
		next := Recipient{Name: by.Name, Host: by.Host, OS: by.OS, State: state, At: at, Baseline: baseline}
		if i := slices.IndexFunc(latest, func(r Recipient) bool { return strings.EqualFold(r.Name, by.Name) }); i < 0 {
			latest = append(latest, next)
		} else if counted := latest[i].Baseline.Tests != nil; !at.Before(latest[i].At) && (baseline.Tests != nil || !counted) || baseline.Tests != nil && !counted {
			latest[i] = next
		}
	}
	for _, st := range all {
		at, _ := st.entry.Time()
		note(st.entry.From, "sent", at, st.entry.Baseline())
		for _, o := range st.entry.Outcomes {
			note(o.By, o.State, o.At, o.Baseline)
		}
	}
	return latest
}

func (s *session) warnOfJournal() error {
	records, err := s.store.Records()
	if !s.store.Held() {
		for _, record := range records {
			s.result.warn(fmt.Sprintf("a run of %q was left unfinished here; runner relay settles it", record.Entry))
		}
	}
	return err
}
