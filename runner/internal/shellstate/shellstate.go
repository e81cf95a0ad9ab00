// Package shellstate tells, from their text, what directory, variables and functions steps leave for later ones.
package shellstate

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"agent-runner/steps"
)

// State is what some steps have set.
type State struct {
	// Names describes each part for a person, such as "the variable N".
	Names []string

	directory bool
	words     []string
}

// SetBefore returns what the steps before this one set.
func SetBefore(plan steps.Plan, number int) State {
	var state State
	for _, step := range plan.Steps {
		for _, command := range step.Commands {
			if file, err := syntax.NewParser().Parse(strings.NewReader(command.Script), ""); err == nil && step.Number < number && step.Kind == steps.Run {
				syntax.Walk(file, func(node syntax.Node) bool { return state.visit(node, command.Script) })
			}
		}
	}
	return state
}

func (s *State) visit(node syntax.Node, script string) (descend bool) {
	switch node := node.(type) {
	case *syntax.Subshell, *syntax.CmdSubst:
		return false
	case *syntax.FuncDecl:
		s.add("the function ", node.Name.Value)
		return false
	case *syntax.DeclClause:
		s.assign(node.Args)
	case *syntax.CallExpr:
		text := script[node.Pos().Offset():node.End().Offset()]
		switch {
		case len(node.Args) == 0:
			s.assign(node.Assigns)
		case node.Args[0].Lit() == "cd", node.Args[0].Lit() == "pushd":
			s.directory, s.Names = true, append(s.Names, "the directory ("+text+")")
		case node.Args[0].Lit() == ".", node.Args[0].Lit() == "source":
			s.directory, s.Names = true, append(s.Names, "whatever was sourced ("+text+")")
		}
	}
	return true
}

func (s *State) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name != nil {
			s.add("the variable ", a.Name.Value)
		}
	}
}

func (s *State) add(kind, name string) {
	if !slices.Contains(s.words, name) {
		s.words, s.Names = append(s.words, name), append(s.Names, kind+name)
	}
}

// Affects reports whether a script could act on other files for lack of this state.
func (s *State) Affects(script string) bool {
	return s.directory || slices.ContainsFunc(s.words, func(word string) bool {
		return regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`).MatchString(script)
	})
}
