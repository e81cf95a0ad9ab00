package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/lineage"
	"agent-runner/runner/internal/outcome"
	"agent-runner/steps"
)

// Lint checks a handoff file offline, and shows how each step is read. An empty path means the
// checkout's own file. What is wrong with an entry that has ended is only a warning.
func Lint(ctx context.Context, options Options, path string) Result {
	options.DryRun = true
	s := newSession(options)
	err := s.open(ctx)
	if s.checkout == nil && path != "" { // a file can be linted outside any checkout
		s.project, err = config.ParseProject(nil)
	}
	if err == nil {
		err = s.lint(ctx, path)
	}
	return s.close(ctx, err)
}

func (s *session) lint(ctx context.Context, path string) error {
	file, err := s.readLocal(path)
	if err != nil {
		return err
	}
	if s.checkout != nil {
		s.tracer = lineage.New(s.checkout, s.project.HandoffFile)
	}
	all, err := s.stand(ctx, &view{file: file}, file.Entries)
	if err != nil {
		s.result.warn(err.Error())
		s.project.History = ""
		all, _ = s.stand(ctx, &view{file: file}, file.Entries)
	}
	for _, w := range file.Warnings {
		s.result.Findings = append(s.result.Findings, Finding{fmt.Sprintf("%s:%d", file.Name, w.Line), Warning, w.Reason, w.Hint})
	}
	roster, problems := s.roster(file), 0
	for _, agent := range roster {
		s.result.Agents = append(s.result.Agents, agent.Name)
	}
	for _, st := range all {
		findings, plan := s.lintEntry(roster, file.Name, st.entry)
		for _, f := range findings {
			if handoff.Ended(st.hops) && len(st.hops) > 0 || len(st.entry.Closers()) > 0 {
				f.Severity = Warning
			}
			if s.result.Findings = append(s.result.Findings, f.Finding); f.Severity == Problem {
				problems++
				s.result.Raise(Refused, f.Subject+": "+f.Reason, f.Hint)
			}
		}
		entry := describe(st.entry, st.hops)
		entry.Steps = listSteps(plan, 1, outcome.Planned)
		s.result.Entries = append(s.result.Entries, entry)
	}
	if problems > 1 {
		s.result.Reason += fmt.Sprintf(" (and %d more)", problems-1)
	}
	s.result.Raise(Passed, fmt.Sprintf("%s, and no problem in an open one", outcome.Count(len(all), "entry")), "")
	return nil
}

func (s *session) readLocal(name string) (*handoff.File, error) {
	path := config.Expand(name, s.getenv("HOME"), cmp.Or(s.Dir, "."))
	if name == "" {
		name, path = s.project.HandoffFile, filepath.Join(s.checkout.Root, s.project.HandoffFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Reject(fmt.Sprintf("cannot read %s: %v", name, errors.Unwrap(err)), "name the handoff file, as in runner lint .agent-handoff.md")
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, handoff.MaxSize+1))
	if err != nil {
		return nil, fault.Reject(err.Error(), "name a file")
	}
	return handoff.Parse(name, source)
}

// lintFinding is a finding, and whether a relay would refuse the entry for it.
type lintFinding struct {
	Finding
	refusal bool
}

type linter struct {
	name     string
	findings []lintFinding
}

func (l *linter) add(line int, severity Severity, reason, hint string) {
	l.put(lintFinding{Finding: Finding{fmt.Sprintf("%s:%d", l.name, line), severity, reason, hint}})
}

func (l *linter) put(f lintFinding) {
	if !slices.Contains(l.findings, f) {
		l.findings = append(l.findings, f)
	}
}

// lintEntry checks an entry for each recipient, and returns the plan of the one whose turn it is.
func (s *session) lintEntry(roster []steps.Agent, name string, e *handoff.Entry) ([]lintFinding, steps.Plan) {
	l := &linter{name: name}
	s.lintFields(l, e)
	hops := e.Hops()
	if len(hops) == 0 {
		hops = []handoff.Hop{{}}
	}
	shown := max(slices.IndexFunc(hops, func(h handoff.Hop) bool { return h.State.Open() }), 0)
	var plan steps.Plan
	for i, hop := range hops {
		read := s.plan(roster, e, hop.Agent, s.project.Complete(hop.Agent).OS)
		for _, p := range read.Refusals {
			l.put(lintFinding{Finding{fmt.Sprintf("%s:%d", name, p.Line), Problem, problemText(p), p.Hint}, true})
		}
		for _, p := range read.Warnings {
			l.add(p.Line, Warning, problemText(p), p.Hint)
		}
		if i == shown {
			plan = read
		}
	}
	return l.findings, plan
}

var (
	lineSuffix = regexp.MustCompile(`(:\d+([-:]\d+)?|#L?\d+(-L?\d+)?)$`)
	notAnEnd   = regexp.MustCompile("(?i)^\\s*(`|\\W*(new|awaiting|waiting|in progress|not started|assigned|queued)\\b)")
	listCount  = regexp.MustCompile(`(?is)\d+ tests?.*--list|--list.*\d+ tests?`)
)

func (s *session) lintFields(l *linter, e *handoff.Entry) {
	for _, name := range []handoff.FieldName{handoff.AgentFrom, handoff.FocusArea, handoff.Context, handoff.Steps} {
		severity := Problem
		if name == handoff.Steps { // an entry may ask for judgement alone
			severity = Warning
		}
		if e.Text(name) == "" {
			l.add(e.Line, severity, fmt.Sprintf("missing field: %s", name), fmt.Sprintf("add - **%s**: …", name))
		}
	}
	for _, closer := range e.Closers() {
		if notAnEnd.MatchString(closer.Value) {
			l.add(closer.Line, Warning, fmt.Sprintf("this %s field closes the entry", closer.Name), "to keep it due, write pending; if it is a step, indent it under Steps")
		}
	}
	to, _ := e.Field(handoff.AgentTo)
	for _, agent := range e.Recipients() {
		if _, known := s.project.Agent(agent.Name); !known && len(s.project.Roster) > 0 {
			l.add(to.Line, Problem, fmt.Sprintf("unknown recipient: %s is not in the roster", agent.Name), "mend the name, or add an [[agent]] to "+config.ProjectFile+"; a person needs only a name there")
		}
	}
	files, _ := e.Field(handoff.ContextFiles)
	for _, path := range e.Paths(handoff.ContextFiles) {
		if s.checkout != nil && !exists(filepath.Join(s.checkout.Root, lineSuffix.ReplaceAllString(path, ""))) && filepath.IsLocal(path) {
			l.add(files.Line, Problem, "missing context file: "+path, "give its path from the repository's root")
		}
	}
	for _, name := range []handoff.FieldName{handoff.BaselineField, handoff.Context} {
		if field, _ := e.Field(name); listCount.MatchString(field.Value) {
			l.add(field.Line, Warning, "a test count taken from --list includes ignored tests", "runner gate counts the tests that passed")
		}
	}
}

var urlPart = regexp.MustCompile(`/https?:/`)

func exists(pattern string) bool {
	if _, err := os.Lstat(pattern); err == nil || urlPart.MatchString(pattern) {
		return true
	}
	matches, _ := filepath.Glob(pattern)
	return len(matches) > 0
}
