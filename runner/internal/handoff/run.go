package handoff

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
)

// RunID names one claim.
type RunID string

// NewRunID returns a random id.
func NewRunID() RunID {
	var id [6]byte
	_, _ = rand.Read(id[:]) // never fails
	return RunID(hex.EncodeToString(id[:]))
}

// Run is what runners need to know of each other's outcomes.
type Run struct {
	ID    RunID  `json:"id"`
	Entry Digest `json:"entry"`
	// Step is the last step reached.
	Step int `json:"step"`
	// Next is the step at which to resume, where that does not follow from the state and Step.
	Next  int         `json:"next,omitempty"`
	Cause fault.Cause `json:"cause,omitempty"`
	Left  Left        `json:"left,omitzero"`
	// Unknown holds the keys of other versions, as written.
	Unknown []string `json:"unknown,omitempty"`
}

// Left is what the steps so far have left in their checkout, for a resumed run to put back.
type Left struct {
	// Branch or Detached says where they went, if they left the relay's branch.
	Branch   string   `json:"branch,omitempty"`
	Detached git.Hash `json:"detached,omitempty"`
	// Unpushed is their last commit, if it waits there for a gate that comes after the steps.
	Unpushed git.Hash `json:"unpushed,omitempty"`
	// Stash holds the changes that they did not commit.
	Stash git.Hash `json:"stash,omitempty"`
}

func (r Run) String() string {
	text := fmt.Sprintf("id=%s entry=%s step=%d", r.ID, r.Entry, r.Step)
	if r.Next > 0 {
		text += fmt.Sprintf(" next=%d", r.Next)
	}
	for _, pair := range [][2]string{
		{"cause", string(r.Cause)}, {"branch", url.QueryEscape(r.Left.Branch)},
		{"detached", string(r.Left.Detached)}, {"unpushed", string(r.Left.Unpushed)}, {"stash", string(r.Left.Stash)},
	} {
		if pair[1] != "" {
			text += " " + pair[0] + "=" + pair[1]
		}
	}
	return strings.Join(append([]string{text}, r.Unknown...), " ")
}

func readRun(text string) Run {
	var run Run
	for pair := range strings.FieldsSeq(text) {
		switch key, value, _ := strings.Cut(pair, "="); key {
		case "id":
			run.ID = RunID(value)
		case "entry":
			run.Entry = Digest(value)
		case "step":
			run.Step, _ = strconv.Atoi(value)
		case "next":
			run.Next, _ = strconv.Atoi(value)
		case "cause":
			run.Cause = fault.Cause(value)
		case "branch":
			run.Left.Branch, _ = url.QueryUnescape(value)
		case "detached":
			run.Left.Detached = git.Hash(value)
		case "unpushed":
			run.Left.Unpushed = git.Hash(value)
		case "stash":
			run.Left.Stash = git.Hash(value)
		default:
			run.Unknown = append(run.Unknown, pair)
		}
	}
	return run
}
