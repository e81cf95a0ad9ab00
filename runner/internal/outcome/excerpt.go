package outcome

import (
	"bytes"
	"slices"
	"strings"

	"agent-runner/runner/internal/markdown"
)

const (
	maxLine     = 400      // bytes of one line in an excerpt
	tailBytes   = 32 << 10 // how much of the output's end is kept
	tailLines   = 30
	causeBytes  = 2 << 10 // how much is kept from the first sign of trouble
	causeLines  = 12
	searchBytes = 64 << 20 // how far that sign is looked for
)

var troubleSigns = [][]byte{[]byte("error:"), []byte("error["), []byte("Error:"), []byte("ERROR"), []byte("panicked at"), []byte("FAILED"), []byte("fatal:")}

// Excerpt is a writer that keeps the part of any output that best explains a failure:
// its end, and the first error if that lies further back.
type Excerpt struct {
	seen  int
	tail  []byte
	cause []byte
}

func (e *Excerpt) Write(p []byte) (int, error) {
	if e.cause != nil {
		e.cause = append(e.cause, p[:min(len(p), causeBytes-len(e.cause))]...)
	} else if e.seen < searchBytes {
		e.findCause(p)
	}
	e.seen += len(p)
	e.tail = append(e.tail, p[max(len(p)-tailBytes, 0):]...)
	if len(e.tail) > 2*tailBytes {
		e.tail = e.tail[:copy(e.tail, e.tail[len(e.tail)-tailBytes:])]
	}
	return len(p), nil
}

func (e *Excerpt) findCause(p []byte) {
	at := len(p)
	for _, sign := range troubleSigns {
		if i := bytes.Index(p[:at], sign); i >= 0 {
			at = i
		}
	}
	if at < len(p) {
		start := max(bytes.LastIndexByte(p[:at], '\n')+1, at-maxLine/2)
		e.cause = bytes.Clone(p[start:min(len(p), start+causeBytes)])
	}
}

// Lines returns the excerpt, cleaned. It goes through redact once more before any line is cut,
// for secrets that came to light only when the step had ended.
func (e *Excerpt) Lines(redact func(string) string) []string {
	kept := e.tail[max(len(e.tail)-tailBytes, 0):]
	tail := cleanLines(redact(string(kept)))
	cut := len(tail) > tailLines || e.seen > len(kept)
	tail = tail[max(len(tail)-tailLines, 0):]
	if !cut {
		return tail
	}
	cause := cleanLines(redact(string(e.cause)))
	cause = cause[:min(len(cause), causeLines)]
	if len(tail) > 0 {
		if overlap := slices.Index(cause, tail[0]); overlap >= 0 {
			cause = cause[:overlap]
		}
	}
	if len(cause) > 0 && slices.Contains(tail, cause[0]) {
		cause = nil
	}
	return slices.Concat(cause, []string{"…"}, tail)
}

func cleanLines(text string) []string {
	var lines []string
	for _, line := range markdown.Lines(text) {
		if len(line) > maxLine {
			line = markdown.Cut(line, maxLine/2) + strings.ToValidUTF8(line[len(line)-maxLine/2:], "")
		}
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
