// Package compose writes the fields of a new entry, so that they read back as they were given.
package compose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
	"agent-runner/steps"
)

// Step is a command with what is expected of it, or else a task in prose.
type Step struct {
	Command, Expect string
	Task            string
}

// Field returns a field whose value is prose. Text of several lines goes in a fence, where it cannot start a field or an entry.
func Field(name handoff.FieldName, text string) []string {
	label := fmt.Sprintf("- **%s**:", name)
	lines := slices.DeleteFunc(markdown.Lines(text), func(line string) bool { return line == "" })
	switch len(lines) {
	case 0:
		return nil
	case 1:
		return []string{label + " " + markdown.Text(text)}
	}
	return append([]string{label}, markdown.Indent(2, markdown.Fence("text", lines))...)
}

// Paths returns a field that lists files.
func Paths(name handoff.FieldName, paths []string) ([]string, error) {
	var spans []string
	for _, path := range paths {
		if strings.ContainsAny(path, "`\r\n") || strings.TrimSpace(path) == "" {
			return nil, fault.Reject(fmt.Sprintf("%s: %q cannot be written as a path", name, path), "name the directory that holds it instead")
		}
		spans = append(spans, markdown.Span(path))
	}
	if spans == nil {
		return nil, nil
	}
	return []string{fmt.Sprintf("- **%s**: %s", name, strings.Join(spans, ", "))}, nil
}

// Steps returns the Steps field. Each step is written in the plainest way that the setting reads back truly.
func Steps(list []Step, setting steps.Setting) ([]string, error) {
	if len(list) == 0 {
		return nil, nil
	}
	var lines []string
	for i, step := range list {
		ways := step.ways(setting)
		chosen := slices.IndexFunc(ways, func(way []string) bool { return step.ReadsAs(readOne(way, setting)) })
		if chosen < 0 {
			return nil, fault.Reject(fmt.Sprintf("step %d cannot be written so that it reads back as given", i+1), "put the commands in a script in the repository, and name that")
		}
		lines = append(lines, item(i+1, ways[chosen])...)
	}
	return append([]string{fmt.Sprintf("- **%s**:", handoff.Steps)}, markdown.Indent(2, lines)...), nil
}

func item(number int, lines []string) []string {
	marker := strconv.Itoa(number) + ". "
	return append([]string{marker + lines[0]}, markdown.Indent(len(marker), lines[1:])...)
}

func readOne(lines []string, setting steps.Setting) steps.Step {
	if plan := steps.Read(strings.Join(item(1, lines), "\n"), setting); len(plan.Steps) == 1 {
		return plan.Steps[0]
	}
	return steps.Step{}
}

// ReadsAs reports whether a step of a plan is this step.
func (s Step) ReadsAs(read steps.Step) bool {
	if s.Task != "" {
		return read.Kind == steps.Manual || read.Kind == steps.Verify || read.Kind == steps.Covered
	}
	var scripts []string
	for _, command := range read.Commands {
		scripts = append(scripts, command.Script)
	}
	return strings.Join(scripts, "\n") == s.Command && (s.Expect == "" || read.Commands[len(scripts)-1].Expect.Checkable())
}

// ways returns the ways to write a step, the plainest first.
func (s Step) ways(setting steps.Setting) [][]string {
	if s.Task != "" {
		text := markdown.Text(s.Task)
		if first := text[0] | 0x20; first < 'a' || first > 'z' { // it might start a list or a quote
			return [][]string{{"(manual) " + text}}
		}
		return [][]string{{text}, {"(manual) " + text}}
	}
	expect := s.expectation(setting)
	fenced := slices.Concat([]string{"Run:"}, markdown.Fence("sh", strings.Split(s.Command, "\n")), expect)
	if s.Command != markdown.OneLine(s.Command) {
		return [][]string{fenced}
	}
	span := append([]string{markdown.Span(s.Command)}, expect...)
	if readOne(span, setting).Kind != steps.Run {
		return [][]string{fenced, span}
	}
	return [][]string{span, fenced}
}

// expectation writes words that the grammar knows, such as "exit 3", as they are, and anything else as literal output.
func (s Step) expectation(setting steps.Setting) []string {
	switch {
	case s.Expect == "":
		return nil
	case strings.Contains(s.Expect, "\n"):
		return append([]string{"Expected output:"}, markdown.Fence("text", markdown.Lines(s.Expect))...)
	}
	words := []string{"Expected: " + markdown.Text(s.Expect)}
	if read := readOne(append([]string{"`true`"}, words...), setting); len(read.Commands) == 1 {
		e := read.Commands[0].Expect
		regexp := len(e.Output) == 1 && e.Output[0].Regexp && "/"+e.Output[0].Text+"/" == s.Expect
		oneWord := !strings.Contains(s.Expect, " ") && e.Exit != nil // "ok" is as likely to be the output
		if !e.Prose && e.Checkable() && (len(e.Output) == 0 || regexp) && !oneWord {
			return words
		}
	}
	return []string{"Expected: " + markdown.Code(s.Expect)}
}
