package rust

import (
	"strings"

	"agent-runner/runner/internal/gate/output"
)

// failures gathers the names and messages of failed tests.
type failures struct {
	// names come from the list with which the harness ends its report.
	names    output.List
	messages []*message

	// current is the message that is being read, and captured says that it is the harness that quotes it.
	current  *message
	captured bool
	listing  bool
}

// message is what a failed test said: its last panic, or else the last lines that it printed.
type message struct {
	test     string
	said     output.Ring
	panicked bool
	complete bool
}

// line reports whether the line is a test's own output, which must not be read as the compiler's.
func (f *failures) line(line string) bool {
	if name, ok := strings.CutPrefix(line, "    "); ok && f.listing {
		f.names.Add(name)
		return true
	}
	f.listing = line == "failures:"
	switch name, quotes := quotedTest(line); {
	case f.listing, strings.HasPrefix(line, "     Running "), strings.HasPrefix(line, "   Doc-tests "):
		f.current, f.captured = nil, false
	case quotes:
		f.begin(name)
		f.captured = true
		return true
	case isPanic(line) && !f.captured: // output is not being captured
		name, _, _ := strings.Cut(line[len("thread '"):], "'")
		f.begin(name)
	}
	if f.current != nil {
		f.current.add(line)
	}
	return f.captured
}

// quotedTest reads the line with which the harness introduces a failed test's output.
func quotedTest(line string) (name string, ok bool) {
	rest, starts := strings.CutPrefix(line, "---- ")
	name, ends := strings.CutSuffix(rest, " stdout ----")
	return name, starts && ends
}

func isPanic(line string) bool {
	return strings.HasPrefix(line, "thread '") && strings.Contains(line, " panicked at ")
}

func (f *failures) begin(test string) {
	f.current = nil
	if len(f.messages) < output.MaxMessages {
		f.current = &message{test: test, said: output.Ring{Size: output.MessageLines}}
		f.messages = append(f.messages, f.current)
	}
}

func (m *message) add(line string) {
	switch {
	case isPanic(line):
		if !m.panicked || len(m.said.Lines()) > output.MessageLines/2 { // one thread's panic often causes the next
			m.said = output.Ring{Size: output.MessageLines}
		}
		m.panicked, m.complete = true, false
		_, place, _ := strings.Cut(line, " panicked at ")
		m.said.Add("panicked at " + place)
	case line == "" || m.complete:
	case m.panicked && (line == "stack backtrace:" || strings.HasPrefix(line, "note: run with `RUST_BACKTRACE") || isVerdict(line)):
		m.complete = true
	default:
		m.said.Add(line)
		m.complete = m.panicked && len(m.said.Lines()) >= output.MessageLines
	}
}

func isVerdict(line string) bool {
	return line == "FAILED" || strings.HasPrefix(line, "test ") && strings.Contains(line, " ... ")
}

func (f *failures) all() output.Failures {
	all := output.Failures{Names: f.names}
	for _, m := range f.messages {
		all.Explain(m.test, m.said.Lines())
	}
	return all
}
