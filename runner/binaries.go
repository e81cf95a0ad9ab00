package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/outcome"
	"agent-runner/runner/internal/release"
	"agent-runner/steps"
)

// hold says that an entry has built release binaries which its build.sh has yet to consume.
type hold struct {
	Entry string         `json:"entry"`
	Agent string         `json:"agent"`
	Body  handoff.Digest `json:"body"`
}

type holdList struct {
	Holds []hold `json:"holds"`
}

func (s *session) holdSlot() journal.Slot[holdList] {
	return journal.NewSlot[holdList](s.store, "holds.json")
}

func (j *job) ledgerSlot() journal.Slot[release.Ledger] {
	return journal.NewSlot[release.Ledger](j.store, "shell", string(j.ID()), "binaries.json")
}

// beforePart checks the binaries before the first of parts consumes them, and measures artifacts before it cleans.
func (j *job) beforePart(ctx context.Context, parts []steps.Part) error {
	if len(parts) == 0 || parts[0].Builds || !parts[0].Consumes && !parts[0].Cleans {
		return nil
	}
	if parts[0].Consumes {
		j.Report.Note("Preflight", "not run")
		if err := j.requireISOBinaries(ctx); err != nil {
			return err
		}
	}
	if err := j.collectArtifacts(false); err != nil {
		return err
	}
	if parts[0].Consumes {
		j.Report.Note("Preflight", "started, but not seen to end")
		j.noteISOCheckout(ctx, parts[0])
	}
	return nil
}

func (j *job) requireISOBinaries(ctx context.Context) error {
	if len(j.project.ISO.Binaries) == 0 {
		return nil
	}
	ledger := &j.ledger
	if !ledger.Built {
		ledger = &release.Ledger{}
		j.Report.Note("Binaries", "this run did not build them, so it is unknown from which commit they are")
		build := release.Build{Dir: j.checkout.Root, Env: j.shell.Environ(), Args: []string{"build", "--workspace", "--release"}}
		if err := ledger.Record(ctx, j.checkout.Root, build); err != nil {
			return err
		}
		j.ledger.Files = ledger.Files
	}
	return ledger.Require(j.project.ISO.Binaries, 0)
}

func (j *job) noteISOCheckout(ctx context.Context, part steps.Part) {
	dir := j.shell.Dir()
	if part.Preflight && dir == j.checkout.Root {
		dir = j.isoDir()
	}
	name, _ := filepath.Rel(j.checkout.Root, dir)
	status, err := checkout.StatusOf(ctx, git.Client{Dir: dir, Env: j.Env})
	switch {
	case err != nil:
		j.Report.Note("ISO checkout", name+", commit unknown: it is not a git checkout")
	case len(status.Changed) > 0:
		j.Report.Note("ISO checkout", fmt.Sprintf("%s at %s, dirty: %s", name, status.Head, outcome.List(status.Changed)))
	case len(status.Untracked) > 0:
		j.Report.Note("ISO checkout", fmt.Sprintf("%s at %s, clean but for untracked files: %s", name, status.Head, outcome.List(status.Untracked)))
	default:
		j.Report.Note("ISO checkout", fmt.Sprintf("%s at %s, clean", name, status.Head))
	}
}

// afterPart measures what a build made and holds it for its consumer. A consumer that passed lifts every hold.
func (j *job) afterPart(ctx context.Context, part steps.Part) error {
	if part.Builds {
		if err := j.recordBuild(ctx, part); err != nil {
			return err
		}
	}
	if part.Consumes {
		j.Report.Note("Preflight", "passed")
		return j.holdSlot().Clear()
	}
	return nil
}

func (j *job) recordBuild(ctx context.Context, part steps.Part) error {
	if hasPart(j.plan, j.Report.Run.Step, consumes) {
		j.Report.Note("Preflight", "not run")
		list, err := j.holdSlot().Load()
		if mine := (hold{j.Entry, j.Report.By.Name, j.entry.BodyDigest()}); err == nil && !slices.Contains(list.Holds, mine) {
			err = j.holdSlot().Save(holdList{append(list.Holds, mine)})
		}
		if err != nil {
			return err
		}
	}
	err := j.ledger.Record(ctx, j.checkout.Root, release.Build{Dir: j.shell.Dir(), Env: j.shell.Environ(), Args: part.BuildArgs})
	if err != nil && ctx.Err() == nil {
		j.Report.Note("Binaries", "unknown: "+err.Error()) // whatever needs them fails in its turn
		return nil
	}
	j.Report.Artifacts = j.ledger.Files
	j.ledgerSlot().Cache(j.ledger)
	return err
}

func (j *job) collectArtifacts(final bool) error {
	paths := j.entry.Paths(handoff.Artifacts)
	for i, path := range paths {
		if _, err := os.Stat(filepath.Join(j.checkout.Root, path)); err != nil && len(path) > 1 && path[:2] == "~/" {
			paths[i] = filepath.Join(j.getenv("HOME"), path[2:])
		}
	}
	err := j.ledger.Collect(j.checkout.Root, paths, final)
	j.Report.Artifacts = j.ledger.Files
	return err
}

func consumes(p steps.Part) bool { return p.Consumes }
func builds(p steps.Part) bool   { return p.Builds }

// hasPart reports whether a step from this one on, run by the relay or by an agent, has such a part.
func hasPart(plan steps.Plan, from int, is func(steps.Part) bool) bool {
	for _, step := range plan.Steps {
		for _, command := range step.Commands {
			if step.Number >= from && step.Kind != steps.Skipped && slices.ContainsFunc(command.Parts, is) {
				return true
			}
		}
	}
	return false
}

// checkHolds refuses a plan that would clean away binaries which another entry still needs.
func (s *session) checkHolds(t turn, plan steps.Plan, from int) ([]steps.Problem, error) {
	step := firstClean(plan, from)
	if step == nil {
		return nil, nil
	}
	list, err := s.holdSlot().Load()
	for _, h := range list.Holds {
		if holder := s.holder(h); holder != nil && holder != t.entry {
			field, _ := t.entry.Field(handoff.Steps)
			return []steps.Problem{{
				Step: step.Number, Line: field.Line + step.Line - 1,
				Reason: fmt.Sprintf("it would remove the release binaries that %q holds for its build.sh", holder.ID),
				Hint:   fmt.Sprintf("resume that entry, or lift the hold with %s --note TEXT; then retry this one", s.command("close", holder.ID)),
			}}, nil
		}
	}
	return nil, err
}

// firstClean returns the step that cleans before any consumer has had its turn, or nil.
func firstClean(plan steps.Plan, from int) *steps.Step {
	for _, step := range plan.Steps {
		for _, command := range step.Commands {
			for _, part := range command.Parts {
				switch {
				case step.Number < from || step.Kind != steps.Run:
				case part.Cleans:
					return &step
				case part.Consumes:
					return nil
				}
			}
		}
	}
	return nil
}

// holder returns the entry that a hold is for, unless that has passed, been closed or gone.
func (s *session) holder(h hold) *handoff.Entry {
	e := s.view.file.Get(h.Entry, "")
	if i := slices.IndexFunc(s.view.file.Entries, func(e *handoff.Entry) bool { return e.Outcome(h.Agent) != nil && e.BodyDigest() == h.Body }); e == nil && i >= 0 {
		e = s.view.file.Entries[i]
	}
	if e == nil {
		return nil
	}
	if hop, ok := e.Hop(h.Agent); !ok || hop.State == handoff.Passed || hop.State == handoff.Closed {
		return nil
	}
	return e
}
