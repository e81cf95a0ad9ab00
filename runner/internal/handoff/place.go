package handoff

import (
	"strings"
	"time"
)

// Level returns the heading level of the file's entries.
func (f *File) Level() int {
	if len(f.Entries) == 0 {
		return 3
	}
	return f.Entries[len(f.Entries)-1].level
}

// newestFirst reports whether most neighbours are in falling order of time. With too few entries
// to tell, the text before them may say so.
func (f *File) newestFirst() bool {
	votes := 0
	var before time.Time
	for _, e := range f.Entries {
		if at, ok := e.Time(); ok {
			if !before.IsZero() {
				votes += before.Compare(at)
			}
			before = at
		}
	}
	if votes != 0 {
		return votes > 0
	}
	preamble := strings.ToLower(string(f.Source[:f.Entries[0].start]))
	return strings.Contains(preamble, "newest first") || strings.Contains(preamble, "newest entries first") || strings.Contains(preamble, "at the top")
}

// Add puts a new entry, given with line feeds, where the file keeps its newest.
func (ed *Edit) Add(entry string) {
	f := ed.file
	ed.entries++
	text := ed.lines(strings.Split(strings.TrimRight(entry, "\n"), "\n")...)
	at := len(f.Source)
	switch {
	case len(f.Entries) == 0:
	case f.newestFirst():
		at = f.Entries[0].start
	default:
		at = f.Entries[len(f.Entries)-1].extent
	}
	before, after := string(f.Source[max(at-4, 0):at]), f.Source[at:]
	for at > len(byteOrderMark) && !strings.HasSuffix(before, f.eol+f.eol) {
		before, text = before+f.eol, f.eol+text
	}
	if len(after) > 0 && after[0] != '\n' && after[0] != '\r' {
		text += f.eol
	}
	ed.splices = append(ed.splices, splice{at, at, text})
}

// Remove takes entries out, each with the remarks that follow it, and returns their text in the file's order.
func (ed *Edit) Remove(entries []*Entry) string {
	source, eol := ed.file.Source, ed.file.eol
	var texts []string
	for _, e := range entries {
		texts = append(texts, strings.TrimRight(string(source[e.start:e.extent]), "\r\n")+eol)
		cut := splice{start: e.start, end: len(source) - len(strings.TrimLeft(e.text[e.extent:], "\r\n"))}
		if last := len(ed.splices) - 1; last >= 0 && ed.splices[last].end == cut.start {
			cut.start, ed.splices = ed.splices[last].start, ed.splices[:last]
		}
		// The file must not be left with a blank line at its end.
		for cut.end == len(source) && strings.HasSuffix(string(source[max(cut.start-4, 0):cut.start]), eol+eol) {
			cut.start -= len(eol)
		}
		ed.splices = append(ed.splices, cut)
	}
	ed.entries -= len(entries)
	return strings.Join(texts, eol)
}
