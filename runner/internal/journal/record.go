package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps/shell"
)

// Version is the format of the records that this runner writes. It changes only
// when an older runner would act wrongly on a record; a new field does not change it.
const Version = 1

// Phase is how far a claim has got.
type Phase string

// The phases, in order.
const (
	Claiming   Phase = "claiming"   // the claim may or may not be on the remote; nothing has run
	Working    Phase = "working"    // the gate or the steps have begun
	Landing    Phase = "landing"    // the steps are over; their commits are to be gated and pushed
	Delivering Phase = "delivering" // only the outcome is left to push
)

// Record is one claim, from before it is pushed until its outcome is confirmed.
type Record struct {
	Version int    `json:"version"`
	Phase   Phase  `json:"phase"`
	Entry   string `json:"entry"`
	// Base is the commit that was claimed on, and Claim the commit that holds the claim.
	Base  git.Hash `json:"base"`
	Claim git.Hash `json:"claim"`
	// From is the first step to run, and Resumes the run that this one goes on from, if any.
	From    int           `json:"from"`
	Resumes handoff.RunID `json:"resumes,omitempty"`
	// Judged is set if that run waited for an agent, who has now answered.
	Judged bool `json:"judged,omitempty"`
	// Carries is set if commits from before the claim stay in the checkout, to be gated after the steps.
	Carries bool `json:"carries,omitempty"`

	SkipGate  bool `json:"skip_gate,omitempty"`
	GateAfter bool `json:"gate_after,omitempty"`
	// Untracked are the untracked files from before the run.
	Untracked []string `json:"untracked,omitempty"`
	// Process is the gate stage or step that is running.
	Process *shell.Process `json:"process,omitempty"`
	Commits Commits        `json:"commits"`
	Report  outcome.Report `json:"report"`
}

// Commits follows what the steps committed on its way to the remote.
type Commits struct {
	// Start is where the checkout's branch was before the first step.
	Start git.Hash `json:"start,omitempty"`
	// Local is where the run last left the checkout's branch.
	Local git.Hash `json:"local,omitempty"`
	// Head is what is to be pushed. It differs from Local once it has been rebased.
	Head git.Hash `json:"head,omitempty"`
	// Green is the last commit that passed the gate.
	Green git.Hash `json:"green,omitempty"`
	// Trouble says why Head may not go on the main branch, and Aside names the side branch for it.
	Trouble string `json:"trouble,omitempty"`
	Aside   string `json:"aside,omitempty"`
}

// ID returns the claim's id.
func (r *Record) ID() handoff.RunID { return r.Report.Run.ID }

func (s Store) record(id handoff.RunID) Slot[Record] {
	return NewSlot[Record](s, "journal", string(id)+".json")
}

// Save writes a record through to the disk.
func (s Store) Save(r *Record) error {
	r.Version = Version
	if err := s.record(r.ID()).Save(*r); err != nil {
		return s.unwritable(err)
	}
	return nil
}

// Forget removes a record that has nothing left to do.
func (s Store) Forget(r *Record) error { return s.record(r.ID()).Clear() }

// Records returns the claims that are not settled, oldest first.
func (s Store) Records() ([]*Record, error) {
	files, err := os.ReadDir(s.Path("journal"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(s.Path("journal"), err)
	}
	var records []*Record
	for _, file := range files {
		id, isRecord := strings.CutSuffix(file.Name(), ".json")
		if !isRecord || strings.HasPrefix(id, ".") {
			continue
		}
		record, err := s.load(handoff.RunID(id))
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, record)
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return a.Report.At.Compare(b.Report.At) })
	return records, nil
}

// load returns nil if the record's run has just removed it.
func (s Store) load(id handoff.RunID) (*Record, error) {
	path := s.record(id).path
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var format struct{ Version int }
	if err == nil && json.Unmarshal(text, &format) == nil && format.Version > Version {
		return nil, fault.Block("journal", fmt.Sprintf("%s was written by a newer runner (format %d)", path, format.Version), "run that runner once more, so that it delivers its result")
	}
	var record Record
	if err := cmp.Or(err, json.Unmarshal(text, &record), record.check(id)); err != nil {
		return nil, unreadable(path, err)
	}
	return &record, nil
}

// check returns an error for a record that no runner could have written.
func (r *Record) check(id handoff.RunID) error {
	switch run := r.Report.Run; {
	case r.Version < 1 || run.ID != id:
		return errors.New("it is not the record of this run")
	case !slices.Contains([]Phase{Claiming, Working, Landing, Delivering}, r.Phase):
		return fmt.Errorf("unknown phase %q", r.Phase)
	case r.Phase == Working && run.Next <= 0 && (run.Step < 0 || run.Step > len(r.Report.Steps)):
		return fmt.Errorf("it has no step %d", run.Step)
	}
	return nil
}
