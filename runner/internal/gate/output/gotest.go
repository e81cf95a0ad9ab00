package output

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// GoTest reads `go test -json`. A subtest counts as a test.
type GoTest struct {
	tests Tally
	// unended are the packages whose test binary has yet to give its verdict.
	unended map[string]bool

	// running holds the last lines of each test that has no verdict yet.
	running  map[goTest]*Ring
	failures Failures
	errors   List
}

type goTest struct{ Package, Test string }

func (t goTest) name() string { return t.Package + "." + t.Test }

type goEvent struct {
	goTest
	Action, Output string
}

// NewGoTest returns a reader that passes over all but Go's events.
func NewGoTest() *GoTest { return &GoTest{unended: map[string]bool{}, running: map[goTest]*Ring{}} }

func parseGoEvent(line string) (event goEvent, ok bool) {
	ok = strings.HasPrefix(line, `{"`) && strings.Contains(line, `"Action":`) && json.Unmarshal([]byte(line), &event) == nil
	return event, ok
}

// Count implements Reader.
func (g *GoTest) Count(line string) {
	event, ok := parseGoEvent(line)
	switch {
	case !ok || event.Package == "":
	case event.Action == "start" || event.Action == "run":
		g.unended[event.Package], g.tests.Runs = true, 1
	case event.Test == "":
		// A binary that panics or does not build gives no verdict, and leaves tests out.
		if event.Action == "pass" || event.Action == "skip" || event.Output == "FAIL\n" {
			delete(g.unended, event.Package)
		}
	case event.Action == "pass":
		g.tests.Passed++
	case event.Action == "fail":
		g.tests.Failed++
	case event.Action == "skip":
		g.tests.Ignored++
	}
}

var (
	goError   = regexp.MustCompile(`^\S+\.go:\d+:\d+: `)
	goFraming = regexp.MustCompile(`^\s*(=== [A-Z]+ |--- [A-Z]+: |$)`)
)

// Quote implements Reader.
func (g *GoTest) Quote(line string) {
	event, ok := parseGoEvent(line)
	if !ok {
		return
	}
	said, text := g.running[event.goTest], strings.TrimSpace(event.Output)
	switch {
	case event.Action == "build-output" && goError.MatchString(text):
		g.errors.Add(text)
	case event.Action == "run" && len(g.running) < MaxListed:
		g.running[event.goTest] = &Ring{Size: MessageLines}
	case event.Action == "output" && said != nil && !goFraming.MatchString(text):
		// After a panic come the stacks, which would push its reason out.
		if kept := said.Lines(); len(kept) < MessageLines || !strings.HasPrefix(kept[0], "panic: ") {
			said.Add(text)
		}
	case event.Action == "fail" && event.Test != "":
		g.fail(event.goTest)
	case event.Action == "pass" || event.Action == "skip":
		delete(g.running, event.goTest)
	}
}

func (g *GoTest) fail(test goTest) {
	g.failures.Names.Add(test.name())
	if said := g.running[test]; said != nil {
		g.failures.Explain(test.name(), said.Lines())
	}
	delete(g.running, test)
}

// Report implements Reader.
func (g *GoTest) Report(passed bool) Report {
	report := Report{Tests: g.tests}
	report.Tests.Partial = len(g.unended) > 0
	if passed {
		return report
	}
	// These were running when their binary timed out or exited.
	for _, test := range slices.SortedFunc(maps.Keys(g.running), func(a, b goTest) int { return strings.Compare(a.name(), b.name()) }) {
		g.fail(test)
	}
	if errors := g.errors.Items; len(errors) > 0 && !goDownload.MatchString(errors[0]) {
		report.Note(g.errors.Count("error", "errors")+", first at "+errors[0], errors)
	}
	report.NoteFailures(g.failures)
	return report
}
