package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
)

// RunOptions say how an entry's gate and steps are run.
type RunOptions struct {
	// StepTimeout, if set, overrides the entry's and the project's.
	StepTimeout time.Duration
	// SkipGate runs no gate, and says so in the outcome. FreshGate reuses no earlier one.
	SkipGate, FreshGate bool
	// Locked, if set, is called once the checkout's lock is held, with the directory that it is in.
	Locked func(stateDir string)
	// Claimed, if set, is called when the remote has a claim, before its gate.
	Claimed func(Entry)
}

// RelayOptions choose what a relay takes.
type RelayOptions struct {
	RunOptions
	// Entry, if set, is a part of the id of the only entry to take.
	Entry string
	// Platform, in a dry run, is the system to plan for.
	Platform platform.OS
	// Unattended makes the result say when it only repeats the last unattended relay's.
	Unattended bool
}

// relay is one pass over what is due.
type relay struct {
	*session
	RelayOptions
	me    names
	taken map[turnKey]bool
}

// Relay pulls, and for each entry that is due: claims it, runs the gate and its steps, and pushes the outcome.
func Relay(ctx context.Context, options Options, choice RelayOptions) Result {
	if choice.Platform != "" && !options.DryRun {
		return Failure("--platform only previews: a host cannot work for another system", "add --dry-run")
	}
	r := &relay{session: newSession(options), RelayOptions: choice, taken: map[turnKey]bool{}}
	r.mayHeal = true
	err := r.open(ctx)
	if err == nil {
		err = r.run(ctx)
	}
	if ctx.Err() == nil {
		r.result.fail(err)
		r.noteStall(ctx)
	}
	return r.close(ctx, err)
}

func (r *relay) run(ctx context.Context) error {
	if err := r.begin(ctx, r.RunOptions); err != nil {
		return err
	}
	if r.knownIdle() {
		return r.rest(ctx)
	}
	turns, err := r.due(ctx)
	if err == nil {
		err = r.checkFirstRun(turns)
	}
	switch {
	case err != nil:
		return err
	case r.DryRun:
		return r.preview(ctx, turns)
	case len(turns) == 0:
		r.rememberIdle()
		return r.rest(ctx)
	}
	defer func() { r.track(ctx, r.project.Branch, r.tip) }()
	return r.takeAll(ctx, turns)
}

// begin takes the lock, finds the remote's tip, and delivers whatever an earlier run left.
func (s *session) begin(ctx context.Context, run RunOptions) error {
	if s.calledByStep() {
		return s.fetch(ctx)
	}
	if err := s.lock(); err != nil {
		return err
	}
	if run.Locked != nil {
		run.Locked(s.store.Path())
	}
	s.gates.fresh = run.FreshGate
	return s.recover(ctx)
}

// takeAll asks anew what is due after each entry, since an outcome can hold up or set off the next.
func (r *relay) takeAll(ctx context.Context, turns []turn) error {
	for ctx.Err() == nil {
		next := slices.IndexFunc(turns, func(t turn) bool { return t.heldBy == nil && !r.taken[t.key()] })
		if next < 0 {
			r.tellHeld(turns)
			r.result.Raise(Idle, "another runner took the work, or it was withdrawn", "")
			return nil
		}
		key := turns[next].key()
		r.taken[key] = true
		err := r.take(ctx, r.RunOptions, func() (*turn, error) { return r.find(ctx, key) })
		if err != nil && fault.Of(err).Cause == "platform" {
			r.result.fail(err) // it is never this host's, so it must not hold up the rest
		} else if err != nil {
			return r.announce(ctx, err)
		}
		if turns, err = r.due(ctx); err != nil {
			return err
		}
	}
	return r.stoppedEarly(ctx, turns)
}

func (r *relay) stoppedEarly(ctx context.Context, turns []turn) error {
	if len(turns) > 0 && len(r.result.Entries) == 0 {
		return context.Cause(ctx)
	}
	return nil
}

// due returns the turns that this relay may take, as the tip has them.
func (r *relay) due(ctx context.Context) ([]turn, error) {
	if err := r.read(); err != nil {
		return nil, err
	}
	if r.me == nil {
		if err := r.identify(ctx); err != nil {
			return nil, err
		}
	}
	if r.Entry == "" {
		return r.queue(context.WithoutCancel(ctx), r.me)
	}
	// Naming an entry reopens history, and passes an entry that waits for judgement.
	var named []standing
	for _, e := range r.view.file.Entries {
		if e.ID == r.Entry {
			named = append(named, standing{e, e.Hops()})
		}
	}
	return r.order(context.WithoutCancel(ctx), r.me, named)
}

func (r *relay) find(ctx context.Context, key turnKey) (*turn, error) {
	turns, err := r.due(ctx)
	if i := slices.IndexFunc(turns, func(t turn) bool { return t.key() == key && t.heldBy == nil }); i >= 0 {
		return &turns[i], err
	}
	return nil, err
}

// identify settles who is running, and which entry was named.
func (r *relay) identify(ctx context.Context) (err error) {
	if r.me = r.previewAgents(ctx); r.me == nil {
		if r.me, err = r.whoAmI(); err != nil {
			return err
		}
	}
	if r.result.Agents = r.me; r.Entry == "" {
		return nil
	}
	e, err := r.findCurrent(r.Entry)
	if err != nil {
		return err
	}
	r.Entry = e.ID
	for _, hop := range e.Hops() {
		if r.me.has(hop.Agent.Name) {
			return nil
		}
	}
	return notFor(r.me, e)
}

// checkFirstRun keeps a first run from replaying a long history.
func (r *relay) checkFirstRun(turns []turn) error {
	entries := map[string]bool{}
	for _, t := range turns {
		entries[t.entry.ID] = true
	}
	if r.project.History != "" || len(entries) < 2 {
		return nil
	}
	return fault.Block("history", fmt.Sprintf("%d entries are due and history is not set, so some may be long done", len(entries)),
		`runner init closes those that exist now; runner relay --entry ID runs one; history = "none" runs them all`)
}

// tellHeld reports the entries that wait behind one that needs an agent.
func (r *relay) tellHeld(turns []turn) {
	for _, t := range turns {
		if t.heldBy != nil {
			reason, hint := fmt.Sprintf("%q waits for an agent, and holds up later entries", t.heldBy.ID), r.command("resume", t.heldBy.ID)
			r.tell(t.entry.ID, t.entry, outcome.Report{State: handoff.Waiting, By: t.hop.Agent, Reason: reason})
			r.result.Raise(NeedsAgent, reason, hint)
		}
	}
}
