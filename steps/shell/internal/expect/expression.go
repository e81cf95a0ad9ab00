package expect

import (
	"bytes"
	"regexp"
	"regexp/syntax"
)

// expression finds a regular expression, in which ^ and $ match at the ends of lines.
type expression struct {
	source string
	// required is text that every match holds. Looking for it first is many times faster.
	required []byte
	matched  bool
}

func newExpression(text string) (*expression, error) {
	tree, err := syntax.Parse(text, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return nil, err
	}
	return &expression{source: "(?:" + tree.String() + ")", required: required(tree)}, nil
}

func required(tree *syntax.Regexp) (longest []byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return []byte(string(tree.Rune))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := required(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

func (e *expression) found() bool { return e.matched }

// search demands a character of context wherever the output was cut, so that no anchor matches at the cut.
func (e *expression) search(w window) {
	const anything = `(?s:.)`
	if !bytes.Contains(w.text, e.required) {
		return
	}
	source := e.source
	if w.offset > 0 {
		source = anything + source
	}
	if !w.last() {
		source += anything
	}
	compiled, err := regexp.Compile(source)
	e.matched = err == nil && compiled.Match(w.text)
}
