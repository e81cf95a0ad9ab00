package handoff

import (
	"regexp"
	"slices"
	"strings"
)

var (
	stepHeading  = regexp.MustCompile(`(?i)^\W*(step\b|\d{1,3}[.):])`)
	stepSequel   = regexp.MustCompile(`(?i)^\W*(expect|should|step \d|then\b|→|->|\|)|^\s*\|`)
	firstOfAList = regexp.MustCompile(`^\s*[01][.)]`)
	endsInColon  = regexp.MustCompile(`:\W{0,2}\s*$`)
)

// entries groups the blocks under headings into entries.
func (d *layout) entries() []*Entry {
	var entries []*Entry
	for i := 0; i < len(d.blocks); i++ {
		if d.blocks[i].kind != headingBlock {
			continue
		}
		s := section{doc: d, heading: d.blocks[i], indent: -1}
		end := s.read(d.blocks[i+1:])
		if entry := s.entry(); entry != nil {
			i += end
			entry.extent = d.starts[d.blocks[i].last+1]
			entries = append(entries, entry)
		}
	}
	return entries
}

// section collects the fields under one heading.
type section struct {
	doc     *layout
	heading block
	fields  []Field
	tail    block // the block in which the last field ends
	indent  int   // of the first field
	open    bool  // the last field may take more blocks
	aside   bool  // under a subheading that is no field, where only outcomes count
}

// read takes blocks until the section ends, and returns how many it took.
func (s *section) read(blocks []block) int {
	for i, b := range blocks {
		if b.kind != headingBlock {
			s.take(b)
			continue
		}
		if b.level <= s.heading.level || s.doc.addressed(blocks[i+1:]) && (!s.introduces(b) || s.has(AgentTo)) {
			return i
		}
		s.subheading(b, s.doc.addressed(blocks[i+1:]))
	}
	return len(blocks)
}

// introduces reports whether b is a mere subheading, such as "Details", of a dated heading.
func (s *section) introduces(b block) bool {
	_, dated := headingTime(s.heading.title)
	return dated && slices.Contains([]string{"details", "metadata", "handoff"}, strings.ToLower(b.title))
}

// addressed reports whether a sender or recipient is named before the next heading.
func (d *layout) addressed(blocks []block) bool {
	for _, b := range blocks {
		if b.kind == headingBlock {
			break
		}
		if l, ok := readLabel(d.line(b.first)); ok && d.kinds[b.first] == proseLine && (l.name == AgentTo || l.name == AgentFrom) {
			return true
		}
	}
	return false
}

func (s *section) has(name FieldName) bool {
	return slices.ContainsFunc(s.fields, func(f Field) bool { return f.Name == name })
}

func (s *section) current() *Field { return &s.fields[len(s.fields)-1] }

func (s *section) subheading(b block, holdsFields bool) {
	name := knownField(b.title)
	switch {
	case name != "":
		line := s.doc.line(b.first)
		from := max(strings.Index(line, b.title), 0)
		s.fields = append(s.fields, Field{Name: name, first: b.first, last: b.last, level: b.level, loose: true, label: label{from: from, to: min(from+len(b.title), len(line))}})
		s.tail, s.open, s.aside = b, true, false
	case s.open && s.current().Name == Steps && (s.current().level > 0 && b.level > s.current().level || stepHeading.MatchString(b.title)):
		s.extend(b)
	default:
		s.open, s.aside = false, !holdsFields
	}
}

// take gives a block's lines to the fields that start in it, or to the field before it.
func (s *section) take(b block) {
	continues := s.open && s.continues(b)
	owned := continues
	if continues {
		s.extend(b)
	}
	inComment := false
	for i := b.first; i <= b.last; i++ {
		if s.doc.kinds[i] != proseLine {
			continue
		}
		if l, ok := s.labelAt(b, i, continues); ok && !inComment {
			if owned {
				s.current().last = max(i-1, s.current().first)
			}
			s.start(b, i, l)
			owned = true
		}
		inComment = commentOpenAfter(s.doc.line(i), inComment)
	}
	if !owned && s.open && b.kind == bulletBlock && s.tail.kind == bulletBlock {
		s.start(b, b.first, label{marker: listMarker.FindString(s.doc.line(b.first))}) // a remark among the fields
		owned = true
	}
	// A paragraph between loose steps is kept if more steps follow it.
	s.open = owned || s.open && s.current().loose && b.kind != ruleBlock
}

var codeSpan = regexp.MustCompile("`+[^`]*`+")

func commentOpenAfter(line string, open bool) bool {
	if !open && !strings.Contains(line, "<!--") {
		return false
	}
	line = codeSpan.ReplaceAllString(line, "")
	opens, closes := strings.LastIndex(line, "<!--"), strings.LastIndex(line, "-->")
	return opens > closes || open && closes < 0
}

func (s *section) start(b block, line int, l label) {
	if s.indent < 0 {
		s.indent = indentation(s.doc.line(line))
	}
	s.fields = append(s.fields, Field{Name: l.name, first: line, last: b.last, label: l, loose: b.kind == paragraphBlock})
	s.tail = b
}

func (s *section) extend(b block) {
	s.current().last, s.current().loose, s.tail = b.last, true, b
}

// labelAt returns the label of a field that starts at a line of b.
func (s *section) labelAt(b block, line int, continues bool) (label, bool) {
	text := s.doc.line(line)
	if line != b.first && indentation(text) > max(s.indent, indentation(s.doc.line(b.first)))+1 && !s.misplacedAddress(text) {
		return label{}, false
	}
	l, ok := readLabel(text)
	switch {
	case !ok, s.aside && !l.name.recordsOutcome():
		return label{}, false
	case l.name == "" && (continues && b.kind != paragraphBlock || s.inSteps() && stepSequel.MatchString(text)):
		return label{}, false // a labelled step, or its expected output
	case continues && b.kind == numberBlock && line == b.first:
		return label{}, false // a step such as "1. **Status**: `git status`"
	}
	return l, true
}

func isDigitMarker(marker string) bool { return strings.ContainsAny(marker, "0123456789") }

// misplacedAddress allows for an Agent To line that was indented under Agent From.
func (s *section) misplacedAddress(text string) bool {
	if len(s.fields) == 0 || s.current().Name != AgentFrom {
		return false
	}
	l, _ := readLabel(text)
	return l.name == AgentTo
}

func (s *section) inSteps() bool { return len(s.fields) > 0 && s.current().Name == Steps }

// continues reports whether b goes on with the last field's value, though it is not indented under it.
func (s *section) continues(b block) bool {
	f := s.current()
	text, before := s.doc.line(b.first), s.doc.line(f.last)
	empty := f.first == f.last && (f.level > 0 || strings.TrimSpace(s.doc.line(f.first)[f.label.valueStart:]) == "")
	introduced := empty || endsInColon.MatchString(before)
	switch b.kind {
	case bulletBlock:
		_, labelled := readLabel(text)
		if labelled && f.label.marker != "" {
			return false
		}
		return f.loose || empty
	case numberBlock:
		if _, labelled := readLabel(text); labelled && isDigitMarker(f.label.marker) {
			return false
		}
		return f.loose || introduced || b.first == f.last+1 || f.Name == Steps && !firstOfAList.MatchString(text)
	case codeBlock:
		return f.loose || introduced || b.first == f.last+1
	case paragraphBlock:
		_, labelled := readLabel(text)
		return empty && !labelled || f.Name == Steps && stepSequel.MatchString(text)
	}
	return false
}

// entry returns the section as an entry, or nil if it is other Markdown.
func (s *section) entry() *Entry {
	if _, dated := headingTime(s.heading.title); !s.has(AgentTo) && !s.has(AgentFrom) && (!dated || !s.has(Steps)) {
		return nil
	}
	for i := range s.fields {
		s.doc.fill(&s.fields[i])
	}
	e := &Entry{ID: s.heading.title, Line: s.heading.first + 1, fields: s.fields, level: s.heading.level, text: s.doc.text}
	e.start, e.body, e.end = s.doc.starts[s.heading.first], s.doc.starts[s.heading.last+1], s.current().end
	e.seam = s.seam()
	e.interpret()
	return e
}

// seam says how another field joins the entry's end, so that prettier would leave it as it is.
func (s *section) seam() seam {
	last := s.current().last
	if s.tail.kind != bulletBlock {
		return seam{marker: "- ", gapBefore: true, gapAfter: last+1 < len(s.doc.kinds) && !s.doc.blank(last+1)}
	}
	joint := seam{marker: listMarker.FindString(s.doc.line(s.tail.first))}
	if !strings.HasSuffix(joint.marker, " ") || len(joint.marker)-indentation(joint.marker) > 5 {
		joint.marker = strings.TrimRight(joint.marker, " \t") + " "
	}
	for i := s.tail.first; i <= last; i++ {
		joint.gapBefore = joint.gapBefore || s.doc.blank(i)
	}
	return joint
}
