package handoff

import (
	"regexp"
	"strings"
)

// FieldName is a field's label in its usual spelling.
type FieldName string

// The fields that the runner reads.
const (
	AgentFrom      FieldName = "Agent From"
	AgentTo        FieldName = "Agent To"
	FocusArea      FieldName = "Focus Area"
	Context        FieldName = "Context"
	Steps          FieldName = "Steps"
	ContextFiles   FieldName = "Context Files"
	BaselineField  FieldName = "Baseline"
	Artifacts      FieldName = "Artifacts"
	Timeout        FieldName = "Timeout"
	Gate           FieldName = "Gate"
	OutcomeField   FieldName = "Outcome"
	EarlierOutcome FieldName = "Earlier Outcome"
	Result         FieldName = "Result"
	Status         FieldName = "Status"
)

var fieldNames = map[string]FieldName{
	"agentfrom": AgentFrom, "agentto": AgentTo, "focusarea": FocusArea, "focus": FocusArea, "context": Context,
	"steps": Steps, "contextfiles": ContextFiles, "contextfile": ContextFiles, "baseline": BaselineField,
	"artifacts": Artifacts, "artefacts": Artifacts, "artifact": Artifacts, "timeout": Timeout, "gate": Gate,
	"outcome": OutcomeField, "earlieroutcome": EarlierOutcome, "result": Result, "status": Status,
}

var (
	boldLabel  = regexp.MustCompile(`^(?:\*\*|__)[ \t]*([^*:：]{1,60}?)[ \t\x{a0}]*(?:[:：][ \t]*(?:\*\*|__)|(?:\*\*|__)[ \t\x{a0}]*(?:[:：]|[–—-][ \t]|$))[ \t\x{a0}]*`)
	plainLabel = regexp.MustCompile(`^[*_]?([A-Za-z][A-Za-z _-]{2,20}?)[*_]?[ \t]*[:：][*_]?(?:[ \t\x{a0}]+|$)`)
	typedMark  = regexp.MustCompile(`^[ \t]*[•◦‣–—][ \t]*`)
	separators = strings.NewReplacer(" ", "", "-", "", "_", "", "\u00a0", "", "*", "", ":", "")
)

// Field is one labelled part of an entry.
type Field struct {
	// Name is empty for a field that the runner does not know.
	Name FieldName
	// Value is the text after the label, dedented, with line feeds. It starts on line Line.
	Value string
	Line  int

	first, last int // lines, from 0
	start, end  int // bytes of those whole lines
	label       label
	level       int  // the heading's level, if the label is a heading
	loose       bool // the value stands in blocks of its own, after the label's
}

// label is the start of a field's first line.
type label struct {
	name       FieldName
	marker     string // indentation and list marker
	from, to   int    // the name, within the line
	valueStart int
}

func knownField(text string) FieldName { return fieldNames[separators.Replace(strings.ToLower(text))] }

// readLabel reads a bold label, or a plain one that the runner knows.
func readLabel(line string) (label, bool) {
	marker := listMarker.FindString(line)
	if marker == "" {
		marker = typedMark.FindString(line)
	}
	if marker == "" {
		marker = line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	}
	rest := line[len(marker):]
	at := boldLabel.FindStringSubmatchIndex(rest)
	bold := at != nil
	if !bold {
		if at = plainLabel.FindStringSubmatchIndex(rest); at == nil {
			return label{}, false
		}
	}
	l := label{name: knownField(rest[at[2]:at[3]]), marker: marker, from: len(marker) + at[2], to: len(marker) + at[3], valueStart: len(marker) + at[1]}
	return l, bold || l.name != ""
}

func (name FieldName) recordsOutcome() bool {
	return name == OutcomeField || name == EarlierOutcome || name == Result || name == Status
}

// indentation returns the width of a line's leading white space, with tab stops of 4.
func indentation(line string) int {
	width := 0
	for _, r := range line {
		switch r {
		case ' ':
			width++
		case '\t':
			width += 4 - width%4
		default:
			return width
		}
	}
	return width
}

// dedent removes up to width columns of leading white space.
func dedent(line string, width int) string {
	for i := range len(line) {
		if column := indentation(line[:i]); column >= width {
			return strings.Repeat(" ", column-width) + line[i:]
		}
		if line[i] != ' ' && line[i] != '\t' {
			return line[i:]
		}
	}
	return strings.Repeat(" ", max(indentation(line)-width, 0))
}

// fill works out a field's bytes and value, once its lines are known.
func (d *layout) fill(f *Field) {
	for f.last > f.first && (d.blank(f.last) || d.kinds[f.last] == hiddenLine && ruleLine.MatchString(d.line(f.last))) {
		f.last--
	}
	f.Line, f.start, f.end = f.first+1, d.starts[f.first], d.starts[f.last+1]
	lines := []string{""}
	if f.level == 0 {
		lines[0] = d.line(f.first)[f.label.valueStart:]
	}
	width := -1
	for i := f.first + 1; i <= f.last; i++ {
		if width < 0 && !d.blank(i) {
			width = indentation(d.line(i))
			if listMarker.MatchString(lines[0]) && !listMarker.MatchString(d.line(i)) {
				width = min(width, len(f.label.marker)) // the line continues a step that began after the label
			}
		}
		lines = append(lines, dedent(d.line(i), max(width, 0)))
	}
	f.Value = strings.Join(lines, "\n")
}
