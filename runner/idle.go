package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

// idleMemo says that nothing was due, so that a tick on an unchanged remote need not read the file.
type idleMemo struct {
	Key      string   `json:"key"`
	Agents   names    `json:"agents"`
	Warnings []string `json:"warnings"`
}

func (r *relay) idleSlot() journal.Slot[idleMemo] {
	return journal.NewSlot[idleMemo](r.store, "idle.json")
}

// idleKey covers all that decides what is due: the tip, who is asking, settings that are not committed, and the runner itself.
func (r *relay) idleKey() string {
	settings, _ := r.localProjectText()
	hash := sha256.New()
	fmt.Fprintln(hash, r.tip, r.chosenName(), platform.Hostname(), r.host.AllowedSigners, string(settings))
	if path, err := os.Executable(); err == nil {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(hash, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (r *relay) knownIdle() bool {
	memo := r.idleSlot().Cached()
	if r.DryRun || r.Entry != "" || r.view != nil || memo.Key != r.idleKey() {
		return false
	}
	r.me, r.result.Agents = memo.Agents, memo.Agents
	r.result.warn(memo.Warnings...)
	return true
}

func (r *relay) rememberIdle() {
	if r.Entry != "" {
		return
	}
	warnings := slices.Concat(r.project.Warnings, warningsOf(r.view.file))
	if r.view.file.Source == nil {
		warnings = append(warnings, fmt.Sprintf("%s has no %s; runner handoff writes the first entry", r.upstream(), r.view.file.Name))
	}
	if len(r.project.Roster) > 0 && !slices.ContainsFunc(r.everyone(r.view.file), func(a steps.Agent) bool { return r.me.has(a.Name) }) {
		warnings = append(warnings, outcome.List(r.me)+" is in no entry and not in the roster; is the name spelt right?")
	}
	r.result.warn(warnings...)
	r.idleSlot().Cache(idleMemo{r.idleKey(), r.me, warnings})
}

// rest ends a relay that has nothing to do.
func (r *relay) rest(ctx context.Context) error {
	if r.head != r.tip || r.view != nil {
		r.catchUp(ctx)
		r.track(ctx, r.project.Branch, r.tip)
	}
	if r.head != r.tip && r.checkout.Branch(ctx) == r.project.Branch {
		if _, err := r.unpushed(ctx); err != nil && fault.Of(err).Cause == "force-pushed" {
			return err // unpushed work is no fault while nothing is due, but dropped history is
		}
	}
	if r.Entry == "" {
		r.result.Raise(Idle, "nothing is due for "+outcome.List(r.me), "")
		return nil
	}
	e := r.view.file.Get(r.Entry, "")
	for _, hop := range e.Hops() {
		if r.me.has(hop.Agent.Name) {
			hint := map[handoff.State]string{handoff.NeedsAgent: "resume", handoff.Waiting: "wait", handoff.Running: "wait"}[hop.State]
			if hint == "" {
				hint = "retry"
			}
			r.result.Raise(Idle, fmt.Sprintf("%q is not due for %s: it is %s", e.ID, hop.Agent.Name, hop.State), r.command(hint, e.ID))
		}
	}
	return nil
}
