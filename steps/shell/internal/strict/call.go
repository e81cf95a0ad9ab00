package strict

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// call rewrites a simple command.
func (r *rewriter) call(stmt *syntax.Stmt, call *syntax.CallExpr, at place) {
	words := literals(stmt)
	plain := func() { r.withSubstitutions(stmt, call, at, func() {}) }
	if len(words) == 0 {
		plain()
		return
	}
	switch words[0] {
	case "cd", "pushd":
		r.changesDir = true
	case "set":
		r.dropPipefail(call)
	case "trap":
		if !at.subshell && trapsExit(words) {
			r.replace(call.Args[0], "_ar_trap")
		}
	case "exit", "exec":
		// exec runs no trap, and a sourced file may have replaced ours.
		// A function may be a background job, whose state is not the step's.
		if !at.subshell && !at.function && (words[0] == "exit" || len(words) > 1) {
			r.wrap(stmt, "{ "+helper("_ar_save && :")+"; ", "; }", func() {})
		}
		return
	case ".", "source":
		r.sourceFile(stmt, call)
		return
	case "unset":
		r.unset(stmt, words)
		return
	}
	if none := nothingFound(words); none != 0 && !at.tested && (at.argument || r.NothingExpected && !at.function) {
		r.wrap(stmt, "{ ", " || "+helper(fmt.Sprint("_ar_miss $? ", none))+"; }", func() {})
		return
	}
	plain()
}

func trapsExit(words []string) bool {
	return len(words) > 2 && words[1] != "-p" && slices.ContainsFunc(words[2:], func(signal string) bool {
		return signal == "0" || strings.EqualFold(signal, "EXIT")
	})
}

// dropPipefail swaps the option for one that does nothing. Pipelines are judged anyway, and dash may not know it.
func (r *rewriter) dropPipefail(call *syntax.CallExpr) {
	for i, arg := range call.Args[1:] {
		if arg.Lit() == "pipefail" && strings.HasSuffix(call.Args[i].Lit(), "o") {
			r.replace(arg, "nolog")
		}
	}
}

// withSubstitutions rewrites the command substitutions in node, and then whatever rest covers.
// The shell drops their status, except for the last one in a bare assignment.
func (r *rewriter) withSubstitutions(stmt *syntax.Stmt, node syntax.Node, at place, rest func()) {
	found := r.substitutions(node)
	words := literals(stmt)
	_, call := node.(*syntax.CallExpr)
	_, declares := node.(*syntax.DeclClause)
	assigns := call && len(words) == 0
	if len(words) > 0 {
		at.tested = at.tested || words[0] == "[" || words[0] == "test"
		declares = slices.Contains([]string{"export", "local", "readonly"}, words[0])
	}
	dropped := len(found) > 0 && !at.tested && (!assigns || len(found) > 1)
	inner := func() {
		at.subshell, at.argument = true, !assigns && !declares
		for _, substitution := range found {
			r.substitution(substitution, dropped, at)
		}
		rest()
	}
	if dropped {
		r.wrap(stmt, "{ ", "; "+helper("_ar_found $?")+"; }", inner)
	} else {
		inner()
	}
}

func (r *rewriter) substitution(node *syntax.CmdSubst, dropped bool, at place) {
	first := offset(node.Stmts[0].Pos())
	if dropped {
		r.insert(first, helper("_ar_watch && :")+"; ")
	}
	// Unlike bash, dash applies set -e inside a substitution that is part of a condition.
	if at.tested {
		r.insert(first, helper("_ar_enter; _ar_is $_ar_before")+"; ")
	}
	r.list(node.Stmts, at)
}

// substitutions returns the outermost command substitutions in node that can be rewritten.
func (r *rewriter) substitutions(node syntax.Node) (found []*syntax.CmdSubst) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ProcSubst:
			return false
		case *syntax.CmdSubst:
			// Backslashes in backquotes shift every position, and $(<file) is no command.
			escaped := node.Backquotes && strings.Contains(r.text(node), `\`)
			if !escaped && len(node.Stmts) > 0 && node.Stmts[0].Cmd != nil {
				found = append(found, node)
			}
			return false
		}
		return true
	})
	return found
}

func (r *rewriter) text(node syntax.Node) string {
	return r.source[offset(node.Pos()):offset(node.End())]
}
