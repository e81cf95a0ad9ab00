package strict

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func parse(source string, bash bool) (*syntax.File, error) {
	if strings.Contains(source, "\x00") {
		return nil, errors.New("the script holds a NUL byte")
	}
	file, err := parseAs(source, syntax.LangBash)
	if err != nil {
		return nil, fmt.Errorf("the script does not parse: %w", err)
	}
	if bash {
		return file, nil
	}
	for node := range syntax.Preorder(file) {
		if feature := bashOnly(node); feature != "" {
			return nil, needsBash(feature)
		}
	}
	file, err = parseAs(source, syntax.LangPOSIX)
	if language, ok := errors.AsType[syntax.LangError](err); ok {
		return nil, needsBash(language.Feature)
	} else if err != nil {
		return nil, needsBash(err.Error())
	}
	return file, nil
}

func parseAs(source string, language syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(source), "")
}

func needsBash(feature string) error {
	return fmt.Errorf("the script needs bash (%s), and the shell here is sh", feature)
}

// bashOnly names the syntax of bash that sh would accept, but read as something else.
func bashOnly(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.TestClause:
		return "[[ ]]"
	case *syntax.ArithmCmd:
		return "(( ))"
	case *syntax.ProcSubst:
		return "process substitution"
	case *syntax.LetClause:
		return "let"
	case *syntax.DeclClause:
		if slices.Contains([]string{"declare", "typeset", "nameref"}, node.Variant.Value) {
			return node.Variant.Value
		}
	case *syntax.Redirect:
		if node.Op == syntax.RdrAll || node.Op == syntax.AppAll {
			return node.Op.String()
		}
	case *syntax.SglQuoted:
		if node.Dollar {
			return "$'...' in backquotes or as a heredoc's name"
		}
	case *syntax.Assign:
		if node.Append {
			return "+="
		}
	case *syntax.CallExpr:
		return braceExpansion(node.Args)
	case *syntax.WordIter:
		return braceExpansion(node.Items)
	}
	return ""
}

func braceExpansion(words []*syntax.Word) string {
	for _, word := range words {
		split := &syntax.Word{Parts: slices.Clone(word.Parts)}
		syntax.SplitBraces(split)
		for _, part := range split.Parts {
			if _, ok := part.(*syntax.BraceExp); ok {
				return "brace expansion"
			}
		}
	}
	return ""
}
