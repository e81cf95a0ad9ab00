package strict

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// raise repeats the last status as a simple command's.
var raise = helper("_ar_is $?")

func (r *rewriter) list(stmts []*syntax.Stmt, at place) {
	top := at.top && r.FirstLine > 0
	at.top = false
	for i, stmt := range stmts {
		// A note before a statement that reads $? would change it, so that note comes a statement early.
		if top && (i == 0 || statusRead(stmt) == "") {
			reader := i
			for reader+1 < len(stmts) && statusRead(stmts[reader+1]) != "" {
				reader++
			}
			r.insert(offset(stmt.Pos()), noteLine(r.FirstLine+int(stmts[reader].Pos().Line())-1))
		}
		read := ""
		if i+1 < len(stmts) {
			read = statusRead(stmts[i+1])
		}
		r.statement(stmt, read, at)
	}
}

// statement rewrites one member of a list. read names the variable by which the next one reads its status.
func (r *rewriter) statement(stmt *syntax.Stmt, read string, at place) {
	tested := at
	tested.tested = true
	switch {
	case stmt.Background || stmt.Coprocess:
		r.background(stmt)
	case read == pipeStatus && len(stages(stmt)) > 1:
		// A negation is the one way past set -e that leaves PIPESTATUS as it is.
		if !stmt.Negated {
			r.insert(start(stmt), " ! ")
		}
	case read != "" || countsOnly(stmt):
		r.command(stmt, tested)
		r.insert(end(stmt), " && :")
	case at.tested:
		r.command(stmt, at)
	default:
		r.chain(stmt, at)
	}
}

// background frees a job from set -e: its failures are not the step's. A simple command keeps its process id.
func (r *rewriter) background(stmt *syntax.Stmt) {
	_, simple := stmt.Cmd.(*syntax.CallExpr)
	if simple || stmt.Negated || len(stages(stmt)) > 1 || len(links(stmt)) > 1 {
		return
	}
	r.wrap(stmt, "{ ", "; } && :", func() {
		r.suspend(stmt, place{tested: true}, func(place) {})
	})
}

// chain rewrites a statement that must succeed. set -e excuses all but the last command of "a && b",
// and all that they call, so each link becomes a statement.
func (r *rewriter) chain(stmt *syntax.Stmt, at place) {
	chain := links(stmt)
	last := chain[len(chain)-1]
	if words := literals(last); len(chain) > 1 && isJump(words) {
		at.tested = true
		r.command(stmt, at)
		if words[0] == "exit" && words[1] != "" {
			r.insert(end(stmt), " || :")
		}
		return
	}
	r.links(stmt, at, true)
	if _, simple := stmt.Cmd.(*syntax.CallExpr); len(chain) > 1 || stmt.Negated || negatedLast(stmt) || !simple && len(stmt.Redirs) > 0 {
		r.insert(end(stmt), "; "+raise)
	}
}

func (r *rewriter) links(stmt *syntax.Stmt, at place, last bool) {
	and, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || and.Op != syntax.AndStmt {
		r.link(stmt, at, last)
		return
	}
	r.links(and.X, at, false)
	r.replaceOperator(and, "; "+raise+" &&")
	r.link(and.Y, at, last)
}

// link forgives an empty search only at the end of a chain, where its status decides nothing more.
func (r *rewriter) link(stmt *syntax.Stmt, at place, last bool) {
	if last {
		r.command(stmt, at)
		return
	}
	expected := r.NothingExpected
	r.NothingExpected, at.argument = false, false
	r.command(stmt, at)
	r.NothingExpected = expected
}

// isJump recognises the commands that make "test && command" a condition. "exit 0" does not: it would hide a failure.
func isJump(words []string) bool {
	if len(words) == 0 {
		return false
	}
	return slices.Contains([]string{"break", "continue", "return"}, words[0]) || words[0] == "exit" && len(words) > 1 && words[1] != "0"
}

func negatedLast(stmt *syntax.Stmt) bool {
	or, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && or.Op == syntax.OrStmt && or.Y.Negated
}

// command rewrites a statement's command and redirections.
func (r *rewriter) command(stmt *syntax.Stmt, at place) {
	at.tested = at.tested || stmt.Negated
	r.suspend(stmt, at, func(at place) {
		r.withRedirections(stmt, stmt.Redirs, at, func() { r.descend(stmt, at) })
	})
}

func (r *rewriter) descend(stmt *syntax.Stmt, at place) {
	tested := at
	tested.tested = true
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			r.pipeline(stmt, at)
			return
		}
		r.command(cmd.X, tested)
		r.command(cmd.Y, at)
	case *syntax.Block:
		r.list(cmd.Stmts, at)
	case *syntax.Subshell:
		at.subshell = true
		r.list(cmd.Stmts, at)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			r.list(cmd.Cond, tested)
			r.list(cmd.Then, at)
		}
	case *syntax.WhileClause:
		r.list(cmd.Cond, tested)
		r.list(cmd.Do, at)
	case *syntax.ForClause:
		r.withSubstitutions(stmt, cmd.Loop, at, func() { r.list(cmd.Do, at) })
	case *syntax.CaseClause:
		r.withSubstitutions(stmt, cmd.Word, tested, func() {
			for _, item := range cmd.Items {
				r.list(item.Stmts, at)
			}
		})
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			r.command(cmd.Stmt, at)
		}
	case *syntax.FuncDecl:
		r.function(stmt, cmd)
	case *syntax.DeclClause:
		r.withSubstitutions(stmt, cmd, at, func() {})
	case *syntax.CallExpr:
		r.call(stmt, cmd, at)
	}
}
