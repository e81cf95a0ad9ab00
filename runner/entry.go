package runner

import (
	"cmp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"agent-runner/platform"
	"agent-runner/runner/internal/gate"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
	"agent-runner/runner/internal/outcome"
)

// Entry is an entry of the handoff file, as far as a command has to do with it.
type Entry struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Agent is the recipient for whom it was run or planned.
	Agent        string     `json:"agent,omitempty"`
	Reason       string     `json:"reason,omitempty"`
	Hint         string     `json:"hint,omitempty"`
	Line         int        `json:"line,omitempty"`
	From         string     `json:"from,omitempty"`
	Focus        string     `json:"focus,omitempty"`
	Context      string     `json:"context,omitempty"`
	ContextFiles []string   `json:"context_files"`
	Baseline     *Baseline  `json:"baseline"`
	Gate         []Stage    `json:"gate"`
	GateAfter    bool       `json:"gate_after,omitempty"`
	GateSkipped  bool       `json:"gate_skipped,omitempty"`
	Steps        []Step     `json:"steps"`
	Artifacts    []Artifact `json:"artifacts"`
	Notes        []Note     `json:"notes,omitempty"`
	// Recipients tells each hop of the route.
	Recipients []Recipient `json:"recipients,omitempty"`
	// Section is where Status files the entry.
	Section Section `json:"section,omitempty"`
	// Since is when the entry last changed hands, by the clock of the host that wrote it.
	Since time.Time `json:"since,omitzero"`
}

// Recipient is one hop of an entry's route.
type Recipient struct {
	Name     string      `json:"name"`
	Host     string      `json:"host,omitempty"`
	OS       platform.OS `json:"os,omitempty"`
	State    State       `json:"state"`
	At       time.Time   `json:"at,omitzero"`
	Baseline *Baseline   `json:"baseline,omitempty"`
	// Outcome is the text in the file.
	Outcome string `json:"outcome,omitempty"`
}

// Stage is one stage of the gate.
type Stage struct {
	Name   string     `json:"name"`
	State  gate.State `json:"state"`
	Reused bool       `json:"reused"`
	// ReusedFrom and ReusedAt say on which commit, and when, a reused stage really ran.
	ReusedFrom Hash      `json:"reused_from,omitempty"`
	ReusedAt   time.Time `json:"reused_at,omitzero"`
	Command    string    `json:"command,omitempty"`
	Seconds    float64   `json:"seconds,omitempty"`
	Reason     string    `json:"reason,omitempty"`
	Details    []string  `json:"details,omitempty"`
}

func stagesOf(result gate.Result) []Stage {
	stages := []Stage{}
	for _, r := range result.Stages {
		stage := Stage{Name: r.Name, State: r.State, Seconds: r.Took.Round(time.Millisecond).Seconds(), Reason: r.Reason, Details: r.Details}
		if r.Reused != nil {
			stage.Reused, stage.ReusedFrom, stage.ReusedAt = true, r.Reused.Commit, r.Reused.At
		}
		stages = append(stages, stage)
	}
	return stages
}

// describe tells an entry as the file has it.
func describe(e *handoff.Entry, hops []handoff.Hop) Entry {
	entry := Entry{
		ID: e.ID, State: handoff.Sum(hops), Line: e.Line, From: e.From.Name, GateAfter: e.GateAfter,
		Focus: markdown.OneLine(e.Text(handoff.FocusArea)), Context: e.Text(handoff.Context),
		ContextFiles: append([]string{}, e.Paths(handoff.ContextFiles)...), Gate: []Stage{}, Steps: []Step{}, Artifacts: []Artifact{},
	}
	entry.Since, _ = e.Time()
	for _, hop := range hops {
		recipient := Recipient{Name: hop.Agent.Name, Host: hop.Agent.Host, OS: hop.Agent.OS, State: hop.State}
		if o := hop.Outcome; o != nil {
			recipient.At, recipient.Baseline, recipient.Outcome = o.At, o.Baseline, strings.TrimSpace(o.Value)
			recipient.Host, recipient.OS = cmp.Or(recipient.Host, o.By.Host), cmp.Or(recipient.OS, o.By.OS)
			if entry.Baseline = cmp.Or(o.Baseline, entry.Baseline); !o.At.IsZero() && (entry.Since.Before(o.At) || len(hops) == 1) {
				entry.Since = o.At
			}
		}
		entry.Recipients = append(entry.Recipients, recipient)
	}
	return entry
}

// tell adds a report to the result. The entry is nil if the file no longer has it.
func (s *session) tell(id string, e *handoff.Entry, report outcome.Report) {
	if e == nil {
		e = &handoff.Entry{ID: id}
	}
	entry := describe(e, nil)
	entry.State, entry.Agent, entry.Reason, entry.Hint, entry.Since = report.State, report.By.Name, report.Reason, report.Hint, report.At
	entry.Baseline, entry.Notes = report.Baseline, report.Notes
	entry.Steps, entry.Artifacts = append(entry.Steps, report.Steps...), append(entry.Artifacts, report.Artifacts...)
	if comparison := outcome.Compare(report.Sent, report.Baseline); comparison != "" {
		entry.Notes = append([]Note{{Label: "Against the sender", Text: comparison}}, entry.Notes...)
	}
	for _, g := range report.Gates {
		entry.Gate, entry.GateSkipped = stagesOf(g.Result), g.Skipped
	}
	s.result.Entries = append(s.result.Entries, entry)
}

// command returns a runner command line for an entry, naming it by as little as is safe.
func (s *session) command(verb, id string) string {
	if first, _, _ := strings.Cut(id, " "); s.view != nil && strings.Contains(first, ":") && len(s.view.file.Matching(first)) == 1 {
		id = first
	}
	line := "runner " + verb + " " + quote(strings.TrimLeft(id, "- "))
	if s.As != "" && (verb == "resume" || verb == "relay --entry") {
		line += " --as " + quote(s.As)
	}
	return line
}

// quote makes text one word of a shell command.
func quote(text string) string {
	if quoted, err := syntax.Quote(markdown.OneLine(text), syntax.LangPOSIX); err == nil {
		return quoted
	}
	return "ID"
}
