package handoff

import (
	"bytes"
	"regexp"
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// maxNesting bounds the list and quote markers on one line, because goldmark's time grows with their square.
const maxNesting = 200

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	listMarker    = regexp.MustCompile(`^[ \t]*([-*+]|\d{1,9}[.)])([ \t]+|$)`)
	ruleLine      = regexp.MustCompile(`^ {0,3}((-[ \t]*){3,}|(\*[ \t]*){3,}|(_[ \t]*){3,}|=+[ \t]*)$`)
)

type blockKind int

const (
	paragraphBlock blockKind = iota
	headingBlock
	bulletBlock
	numberBlock
	codeBlock
	ruleBlock
	otherBlock
)

// block is a top-level block, or an item of a top-level list. It covers lines first to last, from 0.
type block struct {
	kind        blockKind
	first, last int
	level       int
	title       string
}

type lineKind uint8

const (
	hiddenLine lineKind = iota // blank, quoted, HTML, or syntax
	proseLine
	codeLine
)

// layout is what goldmark found, told in lines.
type layout struct {
	text     string // the source, with line feeds for bare carriage returns
	eol      string
	starts   []int // each line's offset, then the end of the text
	kinds    []lineKind
	blocks   []block
	warnings []Problem
}

func layOut(source []byte) *layout {
	doc := &layout{eol: lineEnd(source)}
	work := bytes.Clone(source)
	skip := len(work) - len(bytes.TrimPrefix(work, byteOrderMark))
	doc.starts = []int{skip}
	for i := skip; i < len(work); i++ {
		if work[i] == '\r' && doc.eol == "\r" {
			work[i] = '\n'
		}
		if work[i] == '\n' || i == len(work)-1 {
			doc.starts = append(doc.starts, i+1)
		}
	}
	doc.text = string(work)
	doc.kinds = make([]lineKind, len(doc.starts)-1)
	doc.flatten(work)
	reader := text.NewReader(work)
	reader.Advance(skip)
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(reader)
	doc.readBlocks(root)
	return doc
}

// lineEnd returns the line end that most of the file uses.
func lineEnd(source []byte) string {
	feeds, pairs := bytes.Count(source, []byte("\n")), bytes.Count(source, []byte("\r\n"))
	switch {
	case bytes.Count(source, []byte("\r"))-pairs > feeds:
		return "\r"
	case 2*pairs > feeds:
		return "\r\n"
	}
	return "\n"
}

// flatten ends absurd nesting in the copy that goldmark reads, and keeps every offset.
func (d *layout) flatten(work []byte) {
	for i := range d.kinds {
		line := d.line(i)
		if len(line)-len(strings.TrimLeft(line, " \t>-*+.)0123456789")) > maxNesting && !ruleLine.MatchString(line) {
			work[d.starts[i]+maxNesting] = 'x'
		}
	}
}

// line returns a line without its end.
func (d *layout) line(i int) string {
	return strings.TrimRight(d.text[d.starts[i]:d.starts[i+1]], "\r\n")
}

func (d *layout) blank(i int) bool { return strings.TrimSpace(d.line(i)) == "" }

func (d *layout) lineAt(offset int) int {
	return min(max(sort.SearchInts(d.starts, offset+1)-1, 0), len(d.kinds)-1)
}

func (d *layout) readBlocks(root ast.Node) {
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		d.markLines(node)
		list, isList := node.(*ast.List)
		if !isList {
			d.blocks = append(d.blocks, d.describe(node))
			continue
		}
		kind := bulletBlock
		if list.IsOrdered() {
			kind = numberBlock
		}
		for item := list.FirstChild(); item != nil; item = item.NextSibling() {
			d.blocks = append(d.blocks, block{kind: kind, first: d.lineAt(item.Pos())})
		}
	}
	next := len(d.kinds)
	for i := len(d.blocks) - 1; i >= 0; i-- {
		b := &d.blocks[i]
		for b.last = max(next-1, b.first); b.last > b.first && d.blank(b.last); {
			b.last--
		}
		next = b.first
	}
	d.warnOfOpenEnd(root.LastChild())
}

func (d *layout) describe(node ast.Node) block {
	b := block{kind: otherBlock, first: d.lineAt(node.Pos())}
	switch node := node.(type) {
	case *ast.Heading:
		b.kind, b.level = headingBlock, node.Level
		var parts []string
		for _, segment := range node.Lines().Sliced(0, node.Lines().Len()) {
			b.first = min(b.first, d.lineAt(segment.Start))
			parts = append(parts, strings.TrimSpace(d.text[segment.Start:segment.Stop]))
		}
		b.title = strings.Join(parts, " ")
		if _, isField := readLabel(d.line(b.first)); isField && !strings.HasPrefix(strings.TrimSpace(d.line(b.first)), "#") {
			b.kind = paragraphBlock // fields with a rule right under them, which Markdown takes for a heading
		}
	case *ast.Paragraph:
		b.kind = paragraphBlock
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		b.kind = codeBlock
	case *ast.ThematicBreak:
		b.kind = ruleBlock
	}
	return b
}

func (d *layout) markLines(node ast.Node) {
	kind := hiddenLine
	switch node.Kind() {
	case ast.KindBlockquote:
		return
	case ast.KindParagraph, ast.KindTextBlock, ast.KindHeading:
		kind = proseLine
	case ast.KindFencedCodeBlock, ast.KindCodeBlock:
		kind = codeLine
	}
	for i := range node.Lines().Len() {
		d.kinds[d.lineAt(node.Lines().At(i).Start)] = kind
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		d.markLines(child)
	}
}

// warnOfOpenEnd notes a fence or comment that runs to the end of the file, and so hides what follows it.
func (d *layout) warnOfOpenEnd(last ast.Node) {
	var what string
	switch last := last.(type) {
	case *ast.FencedCodeBlock:
		if end := d.blocks[len(d.blocks)-1].last; d.kinds[end] == codeLine {
			what = "code fence"
		}
	case *ast.HTMLBlock:
		if last.HTMLBlockType == ast.HTMLBlockType2 && !strings.Contains(d.text[last.Lines().At(0).Start:], "-->") {
			what = "HTML comment"
		}
	}
	if what != "" {
		d.warnings = append(d.warnings, Problem{d.lineAt(last.Pos()) + 1, "this " + what + " is never closed, so nothing after it is an entry", "close it"})
	}
}

// conflictMarker returns the number of the first line that git left from a conflict, or 0.
// A whole conflict inside one fence is an example, and is let be.
func (d *layout) conflictMarker() int {
	open := -1
	for i := range d.kinds {
		line := d.line(i)
		opens, closes := strings.HasPrefix(line+" ", "<<<<<<< "), strings.HasPrefix(line, ">>>>>>> ")
		switch {
		case d.kinds[i] != codeLine && open >= 0 && (opens || closes):
			return open + 1
		case d.kinds[i] != codeLine && (opens || closes):
			return i + 1
		case opens:
			open = i
		case closes:
			open = -1
		}
	}
	return 0
}
