package outline

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
)

var (
	// marker matches the list markers that CommonMark does not know, or does not let interrupt a paragraph.
	marker   = regexp.MustCompile(`^(?:\(?\d{1,3}[a-z]?[.)]|\*\*\d{1,3}[.)]\*\*|\d{1,3}\.\d{1,2}\.?|\(?[a-h]\)|[a-h]\.|[•◦▪‣])[ \t]+`)
	stepName = regexp.MustCompile(`(?i)^([*_]*)step[ \t]+\d+(?:\.\d+)*[a-z]?[*_]*(?:[ \t]*[:.)—–-][*_]*[ \t]*|[ \t]*$|[ \t]+([(\[]))`)
	checkbox = regexp.MustCompile(`^\[([ xX✓✔~-])\][ \t]*`)
)

// paragraph cuts a paragraph where a line starts an item of its own, or a transcript.
func (f *flattener) paragraph(n ast.Node) {
	var current piece
	var lines []string
	flush := func() {
		if len(lines) > 0 {
			current.Text = strings.Join(lines, "\n")
			f.emitText(current)
		}
		lines = nil
	}
	for i := range n.Lines().Len() {
		segment := n.Lines().At(i)
		p := f.textPiece(f.src.lineAt(segment.Start), strings.TrimSpace(string(segment.Value(f.src.bytes))))
		if strings.HasPrefix(p.Text, "$ ") {
			p.Kind, p.Language = Fence, "console"
		}
		continued := len(lines) > 0 && current.Kind == Fence && strings.HasSuffix(lines[len(lines)-1], `\`)
		if i == 0 || !continued && (p.listed || p.Kind != current.Kind) {
			flush()
			current = p
			current.lazy = i > 0
		}
		lines, current.end = append(lines, p.Text), p.Line
	}
	flush()
}

// textPiece takes the markers off a line of text.
func (f *flattener) textPiece(line int, text string) piece {
	p := f.block(Paragraph, line, line, text)
	if m := marker.FindString(text); m != "" {
		p.Text, p.listed, p.ordered = text[len(m):], true, strings.ContainsAny(m, "0123456789")
	}
	if m := checkbox.FindStringSubmatch(p.Text); m != nil {
		p.listed, p.box = true, true
		if m[1] != "~" && m[1] != "-" { // these two may as well mean "under way", so they stay in the text
			p.Text, p.ticked = p.Text[len(m[0]):], m[1] != " "
		}
	}
	p.source = p.Text
	if m := stepName.FindStringSubmatch(p.Text); m != nil {
		rest := m[2] + p.Text[len(m[0]):]
		if strings.Count(m[0], "*") == len(m[1]) && rest != "" {
			rest = m[1] + rest
		}
		p.Text, p.listed, p.titled = rest, true, true
	}
	return p
}

// emitText emits a paragraph, or the items of a list that was written on one line.
func (f *flattener) emitText(p piece) {
	if p.Kind == Paragraph && fenceLine.MatchString(p.Text) {
		p.Kind = Opaque
	}
	numbered := p.ordered || f.item != nil && f.item.ordered
	for next := 2; numbered && p.Kind == Paragraph && p.Line == 1; next++ {
		before, after, found := cutAtNumber(p.Text, next)
		if !found {
			break
		}
		head := p
		head.Text, head.source, head.end = before, before, p.Line
		f.emit(head)
		p.Text, p.source, p.listed, p.ordered, p.ticked = after, after, true, true, false
	}
	f.emit(p)
}

// cutAtNumber cuts the first line of text at the marker of an item, outside code.
func cutAtNumber(text string, number int) (before, after string, found bool) {
	n, line := strconv.Itoa(number), firstLine(text)
	for _, m := range []string{" " + n + ". ", " " + n + ") ", " (" + n + ") "} {
		before, _, found = strings.Cut(line, m)
		if found && strings.Count(before, "`")%2 == 0 && !counted.MatchString(before[max(0, len(before)-8):]) {
			return strings.TrimRight(before, " ,;"), text[len(before)+len(m):], true
		}
	}
	return "", "", false
}

// counted matches the words after which a number is a value.
var counted = regexp.MustCompile(`(?i)(exits?|code|status|step|prints?|:|→|>)$`)
