package gate

import (
	"slices"
	"strings"
)

const (
	maxMessages  = 40
	messageLines = 12
)

// failures gathers the names and messages of failed tests.
type failures struct {
	// names come from the list with which the harness ends its report.
	names    list
	messages []*message

	// current is the message that is being read, and captured says that it is the harness that quotes it.
	current  *message
	captured bool
	listing  bool
}

// message is what a failed test said: its last panic, or else the last lines that it printed.
type message struct {
	test     string
	said     ring
	panicked bool
	complete bool
}

// line reports whether the line is a test's own output, which must not be read as the compiler's.
func (f *failures) line(line string) bool {
	if name, ok := strings.CutPrefix(line, "    "); ok && f.listing {
		f.names.add(name)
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
	if len(f.messages) < maxMessages {
		f.current = &message{test: test, said: ring{size: messageLines}}
		f.messages = append(f.messages, f.current)
	}
}

func (m *message) add(line string) {
	switch {
	case isPanic(line):
		if !m.panicked || len(m.said.kept) > messageLines/2 { // one thread's panic often causes the next
			m.said.kept = nil
		}
		m.panicked, m.complete = true, false
		_, place, _ := strings.Cut(line, " panicked at ")
		m.said.add("panicked at " + place)
	case line == "" || m.complete:
	case m.panicked && (line == "stack backtrace:" || strings.HasPrefix(line, "note: run with `RUST_BACKTRACE") || isVerdict(line)):
		m.complete = true
	default:
		m.said.add(line)
		m.complete = m.panicked && len(m.said.kept) >= messageLines
	}
}

func isVerdict(line string) bool {
	return line == "FAILED" || strings.HasPrefix(line, "test ") && strings.Contains(line, " ... ")
}

// report returns each failed test with its message, in at most share lines for each.
func (f *failures) report(share int) []string {
	var lines []string
	for _, name := range f.names.items {
		lines = append(lines, "FAILED "+name)
		if i := slices.IndexFunc(f.messages, func(m *message) bool { return m.test == name }); i >= 0 {
			said := f.messages[i].said.lines()
			for _, line := range said[:min(len(said), share)] {
				lines = append(lines, "  "+line)
			}
		}
	}
	return lines
}
