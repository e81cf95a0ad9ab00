package runner

import (
	"context"
	"fmt"
	"slices"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/steps"
)

// RetryOptions say which hop is reopened, and for whom.
type RetryOptions struct {
	// To is the recipient whose hop is reopened. Anyone else takes the place of the hop's recipient.
	To string
	// Instead names whose place that is, if several hops have ended.
	Instead string
	// Force takes over a hop that is running, for when its host is gone.
	Force bool
}

// Retry makes an ended hop due again, with those after it, and keeps their outcomes on record.
func Retry(ctx context.Context, options Options, id string, how RetryOptions) Result {
	return within(ctx, options, func(s *session) error {
		var reopened []handoff.Hop
		err := s.editEntry(ctx, id, func(st standing) (c *change, err error) {
			var heir *steps.Agent
			if reopened, heir, err = s.hopsToReopen(st, how); len(reopened) == 0 || err != nil {
				return nil, err
			}
			return s.reopen(st, reopened, heir, how.Force)
		})
		if err == nil && len(reopened) == 0 {
			s.result.Raise(Idle, "it has not ended, so there is nothing to reopen", "")
		} else if err == nil {
			s.done("due again for "+hopNames(reopened), "would be due again for "+hopNames(reopened))
		}
		return err
	})
}

// hopsToReopen returns hops of one stage, and who takes the place of the first, if anyone does.
func (s *session) hopsToReopen(st standing, how RetryOptions) (hops []handoff.Hop, heir *steps.Agent, err error) {
	ended := func(h handoff.Hop) bool { return !h.State.IsDue() && h.State != handoff.Waiting }
	if how.To == "" {
		return hopsWhere(stuckHops(st.hops), ended), nil, nil
	}
	agent, err := handoff.ParseAgent(how.To)
	if err != nil {
		return nil, nil, fault.Reject("--to: "+err.Error(), "give one name")
	}
	if agent, err = s.resolve(agent); err != nil {
		return nil, nil, err
	}
	if named, err := hopOf(st, agent.Name); err == nil {
		return hopsWhere(named, ended), nil, nil
	}
	if hops = stuckHops(st.hops); how.Instead != "" {
		hops, err = hopOf(st, how.Instead)
	}
	if len(hops) > 1 {
		err = fault.Reject(fmt.Sprintf("%s could take the place of %s", agent.Name, hopNames(hops)), "say which with --instead-of NAME")
	}
	return hops, &agent, err
}

// stuckHops returns the hops at which the route stands. If all have passed, it starts over.
func stuckHops(hops []handoff.Hop) []handoff.Hop {
	first := slices.IndexFunc(hops, func(h handoff.Hop) bool { return h.State != handoff.Passed })
	if first < 0 {
		return hopsWhere(hops, func(h handoff.Hop) bool { return h.Stage == 0 })
	}
	stuck := hopsWhere(hops, func(h handoff.Hop) bool { return h.Stage == hops[first].Stage && h.State != handoff.Passed })
	if ended := hopsWhere(stuck, func(h handoff.Hop) bool { return !h.State.Active() }); len(ended) > 0 {
		return ended
	}
	return stuck
}

func (s *session) reopen(st standing, hops []handoff.Hop, heir *steps.Agent, force bool) (*change, error) {
	e, c := st.entry, s.record(st.entry)
	for _, closer := range e.Closers() {
		c.edit.Demote(closer)
	}
	for _, hop := range st.hops {
		chosen := slices.ContainsFunc(hops, func(h handoff.Hop) bool { return h.Agent == hop.Agent })
		later := hop.Stage > hops[0].Stage
		switch {
		case (chosen || later) && hop.Outcome != nil && hop.Outcome.State == handoff.Running && !force:
			return nil, fault.Reject(fmt.Sprintf("%s is running %q on %s", hop.Agent.Name, e.ID, hop.Outcome.By.Host), "if that host is gone for good, add --force; its steps may then run twice")
		case later, chosen && heir != nil:
			c.edit.DemoteAll(e, hop.Agent.Name)
		case !chosen && hop.State == handoff.Closed && (hop.Outcome == nil || hop.Outcome.State.Open()):
			s.addRecord(c, e, s.newReport(e, hop.Agent, handoff.Closed)) // what closed it is being lifted
		}
	}
	if heir != nil {
		route := slices.Clone(e.Route)
		stage := slices.Clone(route[hops[0].Stage])
		stage[slices.Index(stage, hops[0].Agent)], route[hops[0].Stage] = *heir, stage
		c.edit.SetField(e, handoff.AgentTo, handoff.FormatRoute(route))
		hops[0].Agent = *heir
	}
	for _, hop := range hops {
		report := s.newReport(e, hop.Agent, handoff.Due)
		report.Note("Reopened by", s.signature())
		s.addRecord(c, e, report)
	}
	return c, nil
}
