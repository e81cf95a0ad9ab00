package runner

import (
	"cmp"
	"context"
	"slices"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
)

// announced are the causes that a host writes into the entries that it cannot take. With any other it
// cannot push, or must not: a commit on a force-pushed branch would stand in the way of restoring it.
var announced = []fault.Cause{
	"dirty", "unpushed", "diverged", "branch", "merge", "index-lock", "pull", "toolchain", "sudo", "iso-dir", "survivors", "journal",
}

// announce says in each due entry that this host is blocked, once for each cause, so that the sender is not left waiting.
// It does not touch the checkout. It returns the fault that it was given.
func (r *relay) announce(ctx context.Context, blocked error) error {
	f := fault.Of(blocked)
	if f.Kind != fault.Blocked || !slices.Contains(announced, f.Cause) || ctx.Err() != nil {
		return blocked
	}
	var waiting []turn
	err := r.amend(ctx, func() (*change, error) {
		turns, err := r.due(ctx)
		waiting = slices.DeleteFunc(turns, func(t turn) bool { return t.heldBy != nil || r.checkPlatform(t.entry, t.hop.Agent) != nil })
		c := r.record(nil)
		for _, t := range waiting {
			if t.hop.State != handoff.Blocked || t.hop.Outcome.Run.Cause != f.Cause {
				r.addRecord(c, t.entry, r.blockedReport(t, f))
			}
		}
		if c.edit.Empty() {
			return nil, err
		}
		return c, err
	})
	if err != nil {
		r.result.warn("could not say so in the entry: " + fault.Of(err).Reason)
	}
	for _, t := range waiting {
		r.tell(t.entry.ID, t.entry, outcome.Report{State: handoff.Blocked, By: t.hop.Agent})
	}
	return blocked
}

func (r *relay) blockedReport(t turn, f *fault.Error) outcome.Report {
	report := r.newReport(t.entry, t.hop.Agent, handoff.Blocked)
	report.Run.Cause, report.Reason, report.Hint = f.Cause, f.Reason, f.Hint
	if t.hop.State == handoff.Running {
		report.Run.ID = t.unstarted.ID()
		if t.unstarted.Resumes != "" { // a due entry starts over, which would repeat the steps before
			report.State, report.Run = handoff.Interrupted, handoff.Run{ID: report.Run.ID, Entry: t.unstarted.Report.Run.Entry, Step: t.unstarted.From - 1, Next: t.unstarted.From, Left: t.unstarted.Report.Run.Left}
		}
	}
	return report
}

// stall remembers the last cause for which a relay got nowhere, so that it is mailed and posted once.
type stall struct {
	Mailed string `json:"mailed"`
	Posted string `json:"posted"`
}

func (r *relay) noteStall(ctx context.Context) {
	if r.checkout == nil || r.DryRun || r.result.Verdict == Busy {
		return
	}
	slot := journal.NewSlot[stall](r.store, "stall.json")
	stuck := slices.Contains([]Verdict{Error, Blocked, Undelivered, NeedsAgent}, r.result.Verdict)
	if !stuck {
		_ = slot.Clear() // at worst, one mail is not repeated
		return
	}
	last := slot.Cached()
	key := string(r.result.Verdict) + " " + cmp.Or(string(r.result.Cause), r.result.Reason)
	if r.result.Cause == "host" || r.result.Cause == "untrusted" || r.result.Cause == "platform" {
		key += " " + r.result.Reason
	}
	if r.Unattended {
		r.result.Repeated, last.Mailed = last.Mailed == key && !r.concluded, key
	}
	if r.result.Verdict != NeedsAgent && last.Posted != key && r.notify().post(ctx, r.result) {
		last.Posted = key
	}
	slot.Cache(last)
}
