package strict

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

const pipeStatus = "PIPESTATUS"

func offset(pos syntax.Pos) int { return int(pos.Offset()) }

// start returns where a statement begins, after any "!".
func start(stmt *syntax.Stmt) int {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return start(cmd.X)
	}
	var starts []int
	if stmt.Cmd != nil {
		starts = append(starts, offset(stmt.Cmd.Pos()))
	}
	for _, redirect := range stmt.Redirs {
		starts = append(starts, offset(redirect.Pos()))
	}
	if len(starts) == 0 {
		return offset(stmt.Pos())
	}
	return slices.Min(starts)
}

// end returns where a statement's words end: before its ";", and before the bodies of its heredocs.
func end(stmt *syntax.Stmt) int {
	at := offset(stmt.Pos())
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		at = end(cmd.Y)
	case *syntax.FuncDecl:
		at = end(cmd.Body)
	case *syntax.CoprocClause:
		at = end(cmd.Stmt)
	case *syntax.TimeClause:
		at = offset(cmd.End())
		if cmd.Stmt != nil {
			at = end(cmd.Stmt)
		}
	default:
		at = offset(cmd.End())
	}
	for _, redirect := range stmt.Redirs {
		at = max(at, offset(redirect.Word.End()))
	}
	return at
}

// links returns the commands of "a && b && c".
func links(stmt *syntax.Stmt) []*syntax.Stmt {
	if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt {
		return append(links(and.X), and.Y)
	}
	return []*syntax.Stmt{stmt}
}

// literals returns the words of a simple command, with "" for those that are quoted or expanded.
func literals(stmt *syntax.Stmt) []string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = arg.Lit()
	}
	return words
}

// statusRead returns the variable by which a statement reads the status of the one before it, or "".
func statusRead(stmt *syntax.Stmt) string {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return statusRead(cmd.X)
	case *syntax.IfClause:
		return firstStatusRead(cmd.Cond)
	case *syntax.Block:
		return firstStatusRead(cmd.Stmts)
	case *syntax.Subshell:
		return firstStatusRead(cmd.Stmts)
	case *syntax.CaseClause:
		return statusIn(cmd.Word)
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause, *syntax.ArithmCmd:
		if words := literals(stmt); len(words) == 1 && words[0] == "exit" {
			return "?"
		}
		return statusIn(stmt)
	}
	return ""
}

func firstStatusRead(stmts []*syntax.Stmt) string {
	if len(stmts) == 0 {
		return ""
	}
	return statusRead(stmts[0])
}

func statusIn(node syntax.Node) (name string) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if name == "" {
				name = firstStatusRead(node.Stmts)
			}
			return false
		case *syntax.ParamExp:
			if node.Param != nil && (node.Param.Value == "?" || node.Param.Value == pipeStatus) && name != pipeStatus {
				name = node.Param.Value
			}
		}
		return true
	})
	return name
}

// countsOnly recognises ((n++)) and its kin, whose status is only an echo of the number.
func countsOnly(stmt *syntax.Stmt) bool {
	cmd, ok := stmt.Cmd.(*syntax.ArithmCmd)
	if !ok {
		return false
	}
	switch x := cmd.X.(type) {
	case *syntax.UnaryArithm:
		return x.Op == syntax.Inc || x.Op == syntax.Dec
	case *syntax.BinaryArithm:
		return x.Op == syntax.Assgn || x.Op == syntax.AddAssgn || x.Op == syntax.SubAssgn
	}
	return false
}
