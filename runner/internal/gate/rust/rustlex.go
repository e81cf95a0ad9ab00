package rust

import (
	"strings"
	"unicode/utf8"
)

// token is a word or punctuation of Rust source. Every literal reads as `"`, and a lifetime as `'`.
type token struct {
	text string
	line int
}

func (t token) isWord() bool { return t.text != "" && isWordByte(t.text[0]) }

func isWordByte(b byte) bool {
	return b == '_' || b >= utf8.RuneSelf || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// lex reads any text, valid Rust or not, and drops comments.
func lex(source string) []token {
	var tokens []token
	for line := 1; source != ""; {
		text, size := nextToken(source)
		if text != "" {
			tokens = append(tokens, token{text: text, line: line})
		}
		line += strings.Count(source[:size], "\n")
		source = source[size:]
	}
	return tokens
}

func nextToken(source string) (text string, size int) {
	switch first, two := source[0], source[:min(2, len(source))]; {
	case first <= ' ':
		return "", 1
	case two == "//":
		return "", through(source, 2, "\n")
	case two == "/*":
		return "", commentSize(source)
	case first == '"':
		return `"`, quotedSize(source)
	case first == '\'':
		return charOrLifetime(source)
	case isWordByte(first):
		return wordOrRawString(source)
	case two == "::" || two == "->" || two == "=>" || two == "==" || two == "..":
		return two, 2
	}
	return source[:1], 1
}

// through returns the size of source up to and including the first closer after index from.
func through(source string, from int, closer string) int {
	if at := strings.Index(source[from:], closer); at >= 0 {
		return from + at + len(closer)
	}
	return len(source)
}

// commentSize measures a block comment, which may hold others.
func commentSize(source string) int {
	for depth, i := 0, 0; i+1 < len(source); i++ {
		switch source[i : i+2] {
		case "/*":
			depth, i = depth+1, i+1
		case "*/":
			depth, i = depth-1, i+1
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(source)
}

func quotedSize(source string) int {
	for i := 1; i < len(source); i++ {
		switch source[i] {
		case '\\':
			i++
		case source[0]:
			return i + 1
		}
	}
	return len(source)
}

func charOrLifetime(source string) (text string, size int) {
	_, width := utf8.DecodeRuneInString(source[1:])
	if strings.HasPrefix(source[1:], `\`) || strings.HasPrefix(source[1+width:], "'") {
		return `"`, quotedSize(source)
	}
	return "'", 1 + wordSize(source[1:])
}

func wordOrRawString(source string) (text string, size int) {
	size = wordSize(source)
	if word := source[:size]; word != "r" && word != "br" && word != "cr" {
		return word, size
	}
	hashes := len(source[size:]) - len(strings.TrimLeft(source[size:], "#"))
	if !strings.HasPrefix(source[size+hashes:], `"`) {
		return source[:size], size
	}
	return `"`, through(source, size+hashes+1, `"`+strings.Repeat("#", hashes))
}

func wordSize(source string) int {
	size := 0
	for size < len(source) && isWordByte(source[size]) {
		size++
	}
	return size
}
