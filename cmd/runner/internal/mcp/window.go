package mcp

import (
	"fmt"
	"unicode/utf8"
)

// window keeps as much of a long text as an answer can hold: what starts at an offset, or else the end.
type window struct {
	// offset is nil for the end.
	offset *uint
	kept   []byte
	total  uint
	// paged is set if the tool takes an offset.
	paged bool
}

func windowOn(text string, offset *uint) *window {
	w := &window{offset: offset}
	_, _ = w.Write([]byte(text)) // it never fails
	return w
}

func (w *window) Write(p []byte) (int, error) {
	if w.offset == nil {
		w.kept = append(w.kept, p...)
		w.kept = w.kept[max(len(w.kept)-maxAnswer, 0):]
	} else if *w.offset < w.total+uint(len(p)) {
		wanted := p[max(*w.offset, w.total)-w.total:]
		w.kept = append(w.kept, wanted[:min(len(wanted), maxAnswer-len(w.kept))]...)
	}
	w.total += uint(len(p))
	return len(p), nil
}

// part returns at most room bytes of the text, and says what that leaves out.
func (w *window) part(room int) (text string, leftOut []string) {
	kept, start := w.kept, w.total
	if w.offset == nil {
		kept = kept[boundary(kept, len(kept)-room):]
		start -= uint(len(kept))
	} else {
		kept = kept[:boundary(kept, room)]
		start = min(*w.offset, w.total)
	}
	end := start + uint(len(kept))
	switch {
	case start == 0 && end == w.total:
	case !w.paged:
		leftOut = append(leftOut, fmt.Sprintf("%d of the text's %d bytes; show and logs have the details", w.total-uint(len(kept)), w.total))
	case end < w.total:
		leftOut = append(leftOut, fmt.Sprintf("text is only bytes %d to %d of %d; go on with offset %d", start, end, w.total, end))
	default:
		leftOut = append(leftOut, fmt.Sprintf("text is only the end, from byte %d of %d; a lower offset reads what came before", start, w.total))
	}
	return string(kept), leftOut
}

// boundary returns the first place from at on where text can be cut between two characters.
func boundary(text []byte, at int) int {
	if at <= 0 {
		return 0
	}
	for last := at + utf8.UTFMax - 1; at < min(len(text), last) && !utf8.RuneStart(text[at]); {
		at++
	}
	return min(at, len(text))
}
