package gate

import (
	"regexp"
	"slices"
	"strings"
)

const tailLines = 40

var (
	diffPattern     = regexp.MustCompile(`^(?:Diff in (.+?)(?::| at line )\d+:|Incorrect newline style in (.+))$`)
	errorPattern    = regexp.MustCompile(`^error(?:\[E\d+\])?: `)
	locationPattern = regexp.MustCompile(`^ *--> (.+:\d+:\d+)$`)
	labelPattern    = regexp.MustCompile(`^ +\|[ |_-]*\^+[ -]* (\w.*)$`)
	lintPattern     = regexp.MustCompile("^ += (?:help: for further information visit \\S+/rust-clippy/\\S+#(\\w+)|note: `-D ([\\w-]+)` implied by)")
	missingPattern  = regexp.MustCompile("^error\\[E0063\\]: .* in initializer of `(?:\\w+::)*(\\w+)")
)

// findings gathers, in bounded memory, what would explain a red stage.
type findings struct {
	root string
	// unformatted holds file names, errors "file:line:column: message", and incomplete the structs that lack a field.
	unformatted, errors, incomplete list
	// crashes explain test binaries that failed without naming a test: their last lines, and cargo's.
	crashes  list
	failures failures
	tail     ring

	// suiteLines counts the current test binary's lines, and reported says that it has listed its failures.
	suiteLines int
	reported   bool

	// message, location, label and lint are the parts of the compiler's error that is being read.
	message, location, label, lint string
}

// list holds the first of some distinct lines.
type list struct {
	items []string
	// more says that some did not fit.
	more bool
}

func (l *list) add(item string) {
	switch {
	case l.more || slices.Contains(l.items, item):
	case len(l.items) == maxListed:
		l.more = true
	default:
		l.items = append(l.items, item)
	}
}

func newFindings(root string) *findings {
	return &findings{root: root, tail: ring{size: tailLines}}
}

func (f *findings) line(line string) {
	if strings.TrimSpace(line) == "" {
		f.endError()
		f.failures.line("")
		return
	}
	f.tail.add(line)
	if f.failures.line(line) {
		return
	}
	switch {
	case strings.HasPrefix(line, "error"), strings.HasPrefix(line, "warning"):
		f.beginError(line)
	case f.message != "":
		f.continueError(line)
	case strings.HasPrefix(line, "Diff in "), strings.HasPrefix(line, "Incorrect newline"):
		if match := diffPattern.FindStringSubmatch(line); match != nil {
			f.unformatted.add(f.relative(match[1] + match[2]))
		}
	}
	f.noteCrash(line)
}

func (f *findings) noteCrash(line string) {
	switch {
	case strings.Contains(line, "     Running "):
		f.suiteLines, f.reported = 0, false
	case line == "failures:":
		f.reported = true
	case strings.HasPrefix(line, "error: test failed, to rerun ") && !f.reported:
		tail := f.tail.lines()
		for _, said := range tail[max(0, len(tail)-min(f.suiteLines+1, messageLines)):] {
			f.crashes.add(said)
		}
	case strings.HasPrefix(line, "  process didn't exit successfully: ") && len(f.crashes.items) > 0:
		f.crashes.add(strings.ReplaceAll(line, f.root+"/", ""))
	}
	f.suiteLines++
}

func (f *findings) beginError(line string) {
	f.endError()
	if !errorPattern.MatchString(line) {
		return
	}
	f.message = line
	if match := missingPattern.FindStringSubmatch(line); match != nil {
		f.incomplete.add(match[1])
	}
}

func (f *findings) continueError(line string) {
	if match := locationPattern.FindStringSubmatch(line); match != nil && f.location == "" {
		f.location = f.relative(match[1])
	} else if match := labelPattern.FindStringSubmatch(line); match != nil && f.label == "" {
		f.label = match[1]
	} else if match := lintPattern.FindStringSubmatch(line); match != nil && match[1] != "" {
		f.lint = "clippy::" + match[1]
	} else if match != nil {
		f.lint = strings.ReplaceAll(match[2], "-", "_")
	}
}

// endError keeps an error that has a place. Those without, such as "could not compile", are left to the tail.
func (f *findings) endError() {
	if f.location != "" {
		text := f.location + ": " + f.message
		if f.label != "" && !strings.Contains(f.message, "E0063") { // that label repeats the message
			text += "; " + f.label
		}
		if f.lint != "" {
			text += " [" + f.lint + "]"
		}
		// The library and its tests report the same error, and only the first names the lint.
		if !slices.ContainsFunc(f.errors.items, func(known string) bool { return strings.HasPrefix(known, text) }) {
			f.errors.add(text)
		}
	}
	f.message, f.location, f.label, f.lint = "", "", "", ""
}

func (f *findings) relative(path string) string { return strings.TrimPrefix(path, f.root+"/") }
