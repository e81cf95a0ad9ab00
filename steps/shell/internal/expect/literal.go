package expect

import (
	"bytes"
	"strings"
)

// literal finds lines of literal text in order. Within a line, its fragments must share a line of output.
type literal struct {
	lines [][]fragment
	// matched counts the fragments of lines[0] that the current line of output has held so far.
	matched int
	// lineUsed is set until the line of output that completed an expected line has ended.
	lineUsed bool
	// next is the position in the whole output from which to go on.
	next int64
}

func newLiteral(text string) *literal {
	l := &literal{}
	for line := range strings.Lines(strings.ReplaceAll(text, "…", "...")) {
		if fragments := parseLine(line); len(fragments) > 0 {
			l.lines = append(l.lines, fragments)
		}
	}
	return l
}

func (l *literal) found() bool { return len(l.lines) == 0 }

func (l *literal) search(w window) {
	at := max(w.from, int(l.next-w.offset))
	for !l.found() && at < w.to {
		at = l.advance(w, at)
	}
	l.next = w.offset + int64(at)
}

// advance looks for the next fragment, and returns where to go on.
func (l *literal) advance(w window, at int) int {
	to := w.to
	if l.matched > 0 || l.lineUsed {
		if i := bytes.IndexByte(w.text[at:to], '\n'); i >= 0 {
			to = at + i
		}
	}
	if !l.lineUsed {
		if end := l.lines[0][l.matched].find(w.text, at, to); end >= 0 {
			l.matched++
			if l.matched == len(l.lines[0]) {
				l.lines, l.matched, l.lineUsed = l.lines[1:], 0, true
			}
			return end
		}
	}
	if to < w.to {
		l.matched, l.lineUsed = 0, false
	}
	return to
}
