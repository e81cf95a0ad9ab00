package mcp

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agent-runner/cmd/runner/internal/terminal"
	"agent-runner/runner"
)

// maxAnswer leaves room for the protocol's envelope within 20 KB.
const maxAnswer = 19_000

// running is the result of a job that has not ended.
const running runner.Verdict = "running"

// Answer is what every tool returns. Its fields mean what those of --json do.
type Answer struct {
	Result   runner.Verdict `json:"result"`
	Reason   string         `json:"reason"`
	Hint     string         `json:"hint,omitempty"`
	Cause    runner.Cause   `json:"cause,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Entries  []Entry        `json:"entries,omitempty"`
	Text     string         `json:"text,omitempty"`
	// Job is the job that the answer is about, and Jobs tells the latest of the checkout.
	Job  string     `json:"job,omitempty"`
	Jobs []JobState `json:"jobs,omitempty"`
	// LeftOut says what did not fit, and how to get it.
	LeftOut []string `json:"left_out,omitempty"`
}

// Entry is an entry in short.
type Entry struct {
	ID      string         `json:"id"`
	State   runner.State   `json:"state"`
	Section runner.Section `json:"section,omitempty"`
	From    string         `json:"from,omitempty"`
	// To is each recipient with its state.
	To      string `json:"to,omitempty"`
	Context string `json:"context,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Caution string `json:"caution,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

// JobState is a job and its result so far.
type JobState struct {
	Job    string         `json:"job"`
	Result runner.Verdict `json:"result"`
}

func (a Answer) isFault() bool {
	return slices.Contains([]runner.Verdict{runner.Error, runner.Blocked, runner.Undelivered}, a.Result)
}

// size is what the answer takes on the wire, where it stands twice: as data, and as text for older clients.
func (a Answer) size() int {
	data, _ := json.Marshal(a) // it holds only strings
	text, _ := json.Marshal(string(data))
	return len(data) + len(text)
}

// report is all that a tool has found, before it is cut to size.
type report struct {
	runner.Result
	// text is nil if there is none.
	text *window
	job  string
	jobs []JobState
}

func failure(reason, hint string) report { return report{Result: runner.Failure(reason, hint)} }

// viewed adds the details that the command would print.
func viewed(result runner.Result, view terminal.View) report {
	return report{Result: result, text: windowOn(terminal.Render(result, view), nil)}
}

// fit gives every part less room, until the whole is small enough.
func (r report) fit() Answer {
	room := maxAnswer / 2
	for r.within(room).size() > maxAnswer {
		room = room * 9 / 10
	}
	return r.within(room)
}

// within returns the answer with room bytes for its text, and a share of that for each other part.
func (r report) within(room int) Answer {
	field := room / 8
	a := Answer{Result: r.Verdict, Reason: clip(r.Reason, 2*field), Hint: clip(r.Hint, field), Cause: r.Cause, Job: r.job, Jobs: r.jobs}
	for _, warning := range r.Warnings[:min(len(r.Warnings), room/500)] {
		a.Warnings = append(a.Warnings, clip(warning, field))
	}
	if hidden := len(r.Warnings) - len(a.Warnings); hidden > 0 {
		a.LeftOut = append(a.LeftOut, fmt.Sprintf("%d of %d warnings", hidden, len(r.Warnings)))
	}
	entries := slices.Clone(r.Entries)
	if len(entries) > room/250 {
		slices.SortStableFunc(entries, runner.MostPressing)
		entries = entries[:room/250]
	}
	for _, e := range entries {
		a.Entries = append(a.Entries, shorten(e, field/2))
	}
	if all := len(r.Entries) + r.Omitted; all > len(entries) {
		a.LeftOut = append(a.LeftOut, fmt.Sprintf("%d of %d entries; status takes a state, and show any entry", all-len(entries), all))
	}
	if r.text != nil {
		var leftOut []string
		a.Text, leftOut = r.text.part(room)
		a.LeftOut = append(a.LeftOut, leftOut...)
	}
	return a
}

func shorten(e runner.Entry, field int) Entry {
	var hops []string
	for _, r := range e.Recipients {
		hops = append(hops, r.Who()+" "+string(r.State))
	}
	short := Entry{
		ID: clip(e.ID, field), State: runner.State(clip(string(e.State), field)), Section: e.Section,
		From: clip(e.From, field), To: clip(strings.Join(hops, ", "), field),
		Reason: clip(e.Reason, field), Caution: clip(e.Caution, field), Hint: clip(e.Hint, field),
	}
	if e.Section == runner.ForMe || e.Section == runner.Notes {
		short.Context = clip(e.Context, field)
	}
	return short
}

// clip cuts a text to about limit bytes, and says so at its end.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	kept := strings.ToValidUTF8(text[:limit], "")
	return fmt.Sprintf("%s… (%d more bytes)", kept, len(text)-len(kept))
}
