package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Span is a stretch of a script's text.
type Span struct{ Start, End int }

// Pieces returns the stretches that can run one after the other with the same effect as the whole:
// top-level statements, and the sides of a top-level "&&".
func (s *Script) Pieces() []Span {
	var spans []Span
	open := -1 // where a piece that does not parse by itself began
	for _, span := range s.cuts() {
		if open >= 0 {
			span.Start = open
		}
		// A here-document's body lies beyond whatever else shares its line.
		if span.End < span.Start || strings.Contains(s.Text[span.Start:span.End], "<<") && Incomplete(s.Text[span.Start:span.End]) {
			if span.End-span.Start > maxOpenPiece {
				return []Span{{0, len(s.Text)}}
			}
			open = span.Start
			continue
		}
		spans, open = append(spans, span), -1
	}
	if open >= 0 {
		spans = append(spans, Span{open, len(s.Text)})
	}
	return spans
}

// maxOpenPiece bounds how often one stretch is parsed again.
const maxOpenPiece = 1024

func (s *Script) cuts() []Span {
	var spans []Span
	for i, stmt := range s.file.Stmts {
		end := len(s.Text)
		if i+1 < len(s.file.Stmts) {
			end = s.offset(s.file.Stmts[i+1].Pos())
		}
		start := min(end, s.offset(stmt.Pos()))
		if text := strings.TrimRight(s.Text[start:end], " \t\n"); stmt.Semicolon.IsValid() && !stmt.Background && strings.HasSuffix(text, ";") {
			end = s.offset(stmt.Semicolon)
		} else {
			end = start + len(text)
		}
		first := len(spans)
		for {
			and, ok := stmt.Cmd.(*syntax.BinaryCmd)
			if !ok || and.Op != syntax.AndStmt || stmt.Background || stmt.Negated {
				break
			}
			spans = append(spans, Span{s.offset(and.Y.Pos()), end})
			stmt, end = and.X, min(s.offset(and.X.End()), s.offset(and.OpPos))
		}
		spans = append(spans, Span{start, end})
		slices.Reverse(spans[first:])
	}
	return spans
}

// Comment is a comment in a script.
type Comment struct {
	// Text is without the "#".
	Text string
	// Start is its offset, and Next that of the line on which the next statement starts.
	Start, Next int
	// Follows is set if some statement stands before it.
	Follows bool
	// Previous is the offset of the line on which that statement starts, or 0 if the script cannot be cut there.
	Previous int
}

// Comments returns the comments in order.
func (s *Script) Comments() []Comment {
	var all []*syntax.Comment
	syntax.Walk(s.file, func(n syntax.Node) bool {
		if c, ok := n.(*syntax.Comment); ok {
			all = append(all, c)
		}
		return true
	})
	slices.SortFunc(all, func(a, b *syntax.Comment) int { return s.offset(a.Hash) - s.offset(b.Hash) })
	var comments []Comment
	next, stmts := 0, s.file.Stmts
	for _, c := range all {
		at := s.offset(c.Hash)
		for next < len(stmts) && s.offset(stmts[next].Pos()) < at {
			next++
		}
		comment := Comment{Text: strings.TrimSpace(c.Text), Start: at, Next: len(s.Text), Follows: next > 0}
		if next < len(stmts) {
			comment.Next = s.lineStart(stmts[next])
		}
		if next > 1 && s.offset(stmts[next-2].End()) <= s.lineStart(stmts[next-1]) {
			comment.Previous = s.lineStart(stmts[next-1])
		}
		if next > 0 && stmts[next-1].Cmd != nil && at < s.offset(stmts[next-1].Cmd.End()) {
			comment.Next = Within
		}
		comments = append(comments, comment)
	}
	return comments
}

func (s *Script) lineStart(stmt *syntax.Stmt) int {
	return strings.LastIndexByte(s.Text[:s.offset(stmt.Pos())], '\n') + 1
}

// Within is the Next of a comment inside a compound command, where the script cannot be cut.
const Within = -1
