package steps

import (
	"fmt"
	"reflect"
	"strings"

	"agent-runner/steps/internal/outline"
)

// maxRewritten is the most commands that are worth showing again.
const maxRewritten = 20

// rewrite returns Markdown that runs commands, or "" if no wording can.
func (p *planner) rewrite(commands []Command) string {
	if len(commands) > maxRewritten {
		return ""
	}
	var parts []string
	for i, c := range commands {
		// Each part is tried after those before it, since an expectation changes how the next span is read.
		for _, way := range ways(c, len(commands) == 1) {
			if p.readsAs(strings.Join(append(parts, way), "\n"), commands[:i+1]) {
				parts = append(parts, way)
				break
			}
		}
		if len(parts) == i {
			return ""
		}
	}
	return strings.Join(parts, "\n")
}

// ways returns the ways to write a command with what can be checked of it, the plainest first.
func ways(c Command, alone bool) []string {
	forms := []string{"Run:\n" + fenced("sh", c.Script)}
	if alone && !strings.ContainsAny(c.Script, "`\n") {
		forms = []string{"`" + c.Script + "`", forms[0]}
	}
	var all []string
	for _, form := range forms {
		all = append(all, form, form+"\nExpected: "+c.Expect.Text, form+expectedLines(c.Expect))
	}
	return all
}

func expectedLines(e Expectation) string {
	var text strings.Builder
	switch {
	case e.Exit != nil:
		fmt.Fprintf(&text, "\nExpected: exit %d", *e.Exit)
	case e.Fails:
		text.WriteString("\nExpected: fails")
	}
	if e.Silent {
		text.WriteString("\nExpected: no output")
	}
	if e.Tests != nil && e.Tests.AtLeast {
		fmt.Fprintf(&text, "\nExpected: at least %d tests", e.Tests.Passed)
	} else if e.Tests != nil {
		fmt.Fprintf(&text, "\nExpected: %d tests pass", e.Tests.Passed)
	}
	for _, pattern := range e.Output {
		if pattern.Regexp {
			text.WriteString("\nExpected: /" + pattern.Text + "/")
		} else {
			text.WriteString("\nExpected output:\n" + fenced("text", pattern.Text))
		}
	}
	return text.String()
}

func fenced(language, text string) string {
	marks := "```"
	for strings.Contains(text, marks) {
		marks += "`"
	}
	return marks + language + "\n" + text + "\n" + marks
}

// readsAs reports whether the text of a step runs these scripts, and checks the same of them.
func (p *planner) readsAs(text string, commands []Command) bool {
	items := outline.Parse("1. " + strings.ReplaceAll(text, "\n", "\n   "))
	if len(items) != 1 {
		return false
	}
	r := p.parse(items[0])
	if r.verdict().kind != Run || len(r.found) != len(commands) {
		return false
	}
	for i, f := range r.found {
		if f.script != commands[i].Script || !reflect.DeepEqual(checks(f.expect), checks(commands[i].Expect)) {
			return false
		}
	}
	return true
}

// checks is the part of an expectation that decides a verdict.
func checks(e Expectation) Expectation {
	e.Text, e.Prose = "", false
	if e.Exit != nil && *e.Exit != 0 {
		e.Fails = false
	}
	return e
}
