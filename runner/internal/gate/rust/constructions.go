package rust

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxSource passes over generated files, whose tokens would not fit the runner's memory.
const maxSource = 1 << 20

// constructions lists where the workspace builds each of the named structs. It reads the
// source, because the compiler never sees what stands behind another system's cfg.
func (b *build) constructions(names []string) []string {
	var lines []string
	for _, name := range names {
		var places []string
		for _, path := range slices.Sorted(maps.Keys(b.Files)) {
			for _, line := range constructionsInFile(filepath.Join(b.root, path), name) {
				places = append(places, "  "+path+":"+strconv.Itoa(line))
			}
		}
		lines = append(append(lines, fmt.Sprintf("`%s {` is constructed at (under any cfg):", name)), places...)
	}
	return lines
}

func constructionsInFile(path, name string) []int {
	if !strings.HasSuffix(path, ".rs") {
		return nil
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSource {
		return nil
	}
	text, _ := os.ReadFile(path)
	if !strings.Contains(string(text), name) {
		return nil
	}
	return source(lex(string(text))).constructions(name)
}

// source is a file's tokens.
type source []token

func (s source) at(i int) string {
	if i < 0 || i >= len(s) {
		return ""
	}
	return s[i].text
}

// constructions returns the lines on which a value is built under its name, an alias, or Self.
func (s source) constructions(name string) []int {
	var lines []int
	names, selfUntil := s.aliases(name), 0
	for i := 0; i < len(s); i++ {
		if !s.startsItem(i) {
			if (slices.Contains(names, s.at(i)) || s.at(i) == "Self" && i < selfUntil) && s.builds(i) {
				lines = append(lines, s[i].line)
			}
			continue
		}
		// Headers hold types, and the brace after one opens a body.
		body := s.endOfHeader(i)
		switch {
		case s.at(i) == "impl" && slices.Contains(names, s.implemented(i, body)):
			selfUntil = s.closing(body)
		case s.at(i) == "enum" && s.at(body) == "{":
			body = s.closing(body)
		}
		i = body
	}
	return slices.Compact(lines)
}

// aliases returns name and what the file calls it with `use … as` or `type`.
func (s source) aliases(name string) []string {
	names := []string{name}
	for i := range s {
		if s.at(i) != name {
			continue
		}
		if start := s.pathStart(i); s.at(i+1) == "as" {
			names = append(names, s.at(i+2))
		} else if s.at(start-1) == "=" && s.at(start-3) == "type" {
			names = append(names, s.at(start-2))
		}
	}
	return names
}

func (s source) startsItem(i int) bool {
	switch s.at(i) {
	case "fn", "struct", "enum", "union", "trait", "mod":
		return i+1 < len(s) && (s[i+1].isWord() || s.at(i+1) == "$")
	case "impl":
		return slices.Contains([]string{"", ";", "{", "}", "]", "unsafe", "default"}, s.at(i-1))
	}
	return false
}

func (s source) endOfHeader(i int) int {
	for ; i < len(s) && s.at(i) != "{" && s.at(i) != ";"; i++ {
		if s.at(i) == "(" || s.at(i) == "[" {
			i = s.closing(i)
		}
	}
	return i
}

// implemented returns the name of the type in an impl's header: its last word outside angle brackets.
func (s source) implemented(from, to int) string {
	name := ""
	for i := from; i < min(to, len(s)) && s.at(i) != "where"; i++ {
		if s.at(i) == "<" {
			i = s.closing(i)
		} else if s[i].isWord() {
			name = s.at(i)
		}
	}
	return name
}

var closers = map[string]string{"{": "}", "(": ")", "[": "]", "<": ">"}

// closing returns the index of the bracket that closes the one at open.
func (s source) closing(open int) int {
	opener, closer, depth := s.at(open), closers[s.at(open)], 0
	for i := open; i < len(s); i++ {
		switch s.at(i) {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return len(s)
}

func (s source) pathStart(i int) int {
	for s.at(i-1) == "::" && i >= 2 && s[i-2].isWord() {
		i -= 2
	}
	return i
}

// builds reports whether the name at i starts a struct expression, rather than a pattern or a closure's return type.
func (s source) builds(i int) bool {
	before := s.pathStart(i) - 1
	for s.at(before) == "&" || s.at(before) == "mut" || s.at(before) == "'" {
		before--
	}
	open := i + 1
	if s.at(open) == "::" && s.at(open+1) == "<" {
		open = s.closing(open+1) + 1
	}
	// An enum's variant is named by the enum in the error. A path before a block has no fields after it.
	if s.at(open) == "::" && s.at(open+2) == "{" && (s.at(open+4) == ":" || s.at(open+4) == ",") {
		open += 2
	}
	if s.at(open) != "{" || slices.Contains([]string{"->", "impl", "for"}, s.at(before)) {
		return false
	}
	end := s.closing(open)
	after := end + 1
	for s.at(after) == ")" {
		after++
	}
	return s.at(end-1) != ".." && !slices.Contains([]string{"=", "=>", "in", "|", "if"}, s.at(after))
}
