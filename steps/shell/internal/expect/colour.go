package expect

import "bytes"

const escape = 0x1b

// colourFilter removes terminal escape sequences, also those that are split between writes.
type colourFilter int

const (
	inText colourFilter = iota
	inEscape
	inControl // ESC [ ... letter
	inCommand // ESC ] ... BEL or ESC \
)

// appendPlain appends p's text to dst. A carriage return ends a line, as it does on a screen.
func (f *colourFilter) appendPlain(dst, p []byte) []byte {
	first := len(dst)
	for len(p) > 0 {
		if *f != inText && p[0] != '\n' {
			*f, p = f.next(p[0]), p[1:]
			continue
		}
		// No sequence outlasts its line, so that a stray escape cannot hide the rest.
		*f = inText
		text, rest, found := bytes.Cut(p, []byte{escape})
		dst, p = append(dst, text...), rest
		if found {
			*f = inEscape
		}
	}
	for rest := dst[first:]; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return dst
		}
		rest[i], rest = '\n', rest[i+1:]
	}
}

func (f *colourFilter) next(b byte) colourFilter {
	switch {
	case b == escape:
		return inEscape
	case *f == inEscape && b == '[':
		return inControl
	case *f == inEscape && b == ']':
		return inCommand
	case *f == inEscape && b < '0', *f == inControl && b < '@', *f == inCommand && b != '\a':
		return *f
	}
	return inText
}
