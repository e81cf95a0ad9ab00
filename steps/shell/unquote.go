package shell

import (
	"strconv"
	"strings"
)

// quotedLine is a line that a shell printed, with and without its quotes.
type quotedLine struct{ raw, plain string }

// quotedLines splits a shell's listing at the line ends that are not quoted.
// The syntax package would refuse values that are not UTF-8.
func quotedLines(text string) (lines []quotedLine) {
	for text != "" {
		var plain []byte
		rest := text
		for rest != "" && rest[0] != '\n' {
			plain, rest = unquoteNext(plain, rest)
		}
		lines = append(lines, quotedLine{raw: text[:len(text)-len(rest)], plain: string(plain)})
		text = strings.TrimPrefix(rest, "\n")
	}
	return lines
}

// unquoteNext moves one character or one quoted string from text to plain.
func unquoteNext(plain []byte, text string) ([]byte, string) {
	switch {
	case text[0] == '\'':
		inner, rest, _ := strings.Cut(text[1:], "'")
		return append(plain, inner...), rest
	case text[0] == '"':
		return unquoteUntil('"', plain, text[1:], func(escape string) (byte, string) { return escape[1], escape[2:] })
	case strings.HasPrefix(text, "$'"):
		return unquoteUntil('\'', plain, text[2:], unescapeC)
	case text[0] == '\\' && len(text) > 1:
		return append(plain, text[1]), text[2:]
	}
	return append(plain, text[0]), text[1:]
}

func unquoteUntil(closer byte, plain []byte, text string, unescape func(string) (byte, string)) ([]byte, string) {
	for text != "" && text[0] != closer {
		b, rest := text[0], text[1:]
		if b == '\\' && rest != "" {
			b, rest = unescape(text)
		}
		plain, text = append(plain, b), rest
	}
	return plain, strings.TrimPrefix(text, string(closer))
}

func unescapeC(escape string) (byte, string) {
	if escape[1] == 'E' || escape[1] == 'e' {
		return 0x1b, escape[2:]
	}
	if value, _, rest, err := strconv.UnquoteChar(escape, '\''); err == nil {
		return byte(value), rest
	}
	return escape[1], escape[2:]
}
