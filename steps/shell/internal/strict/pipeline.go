package strict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// pipeline makes each stage report its status to _ar_judge, whose status becomes the pipeline's.
// pipefail would not do: dash lacks it, and it cannot tell a closed pipe from a failure.
func (r *rewriter) pipeline(stmt *syntax.Stmt, at place) {
	all := stages(stmt)
	at.subshell = true
	// In "if x | grep -q y", the question is what grep finds, however x ends.
	if at.tested && isSearch(literals(all[len(all)-1].stmt)) && !strings.Contains(r.source, "pipefail") {
		for _, s := range all {
			r.command(s.stmt, at)
		}
		return
	}
	judge := fmt.Sprintf("; } %d>&1 | %s; } %d>&1", r.reports, helper(fmt.Sprint("_ar_judge ", len(all))), r.stdout)
	r.wrap(stmt, "{ { ", judge, func() {
		for i := range all {
			r.stage(all, i, at)
		}
	})
}

func (r *rewriter) stage(all []stage, i int, at place) {
	stmt, pipe := all[i].stmt, all[i].pipe
	redirect := ""
	switch {
	case pipe == nil:
		redirect = fmt.Sprintf(">&%d ", r.stdout)
	case pipe.Op == syntax.PipeAll:
		redirect = "2>&1 "
	}
	report := fmt.Sprintf("_ar_code=$?; command echo ended %d $_ar_code >&%d", i+1, r.reports)
	if i > 0 {
		// The next stage must see the end of its input while this one's is still being drained.
		report += fmt.Sprintf("; exec >&%d; _ar_close %d %s", r.reports, i, drainage(all, i))
	}
	before := fmt.Sprintf("{ %s; ( %s; ", helper("_ar_enter"), helper("_ar_stage && :"))
	after := fmt.Sprintf(" ) %s%d>&- %d>&-; %s; }", redirect, r.stdout, r.reports, helper(report))
	r.wrap(stmt, before, after, func() { r.command(stmt, at) })
	if pipe != nil {
		r.replaceOperator(pipe, "|")
	}
}

// drainage says how much of its input is read for a stage after it has ended.
func drainage(all []stage, i int) string {
	switch {
	case slices.ContainsFunc(all[:i], func(s stage) bool { return givesVerdict(s.stmt) }):
		return "all"
	case readsAll(literals(all[i].stmt)):
		return "done"
	}
	return "some"
}

// stage is one command of a pipeline, with the pipe that follows it, if any.
type stage struct {
	stmt *syntax.Stmt
	pipe *syntax.BinaryCmd
}

func stages(stmt *syntax.Stmt) []stage {
	pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
	if !ok || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
		return []stage{{stmt: stmt}}
	}
	left := stages(pipe.X)
	left[len(left)-1].pipe = pipe
	return append(left, stages(pipe.Y)...)
}

// freeDescriptors returns two descriptors that the script does not name. sh has only those up to 9.
func freeDescriptors(file *syntax.File) (int, int) {
	used := map[string]bool{}
	for node := range syntax.Preorder(file) {
		if redirect, ok := node.(*syntax.Redirect); ok {
			used[redirect.Word.Lit()] = true
			if redirect.N != nil {
				used[redirect.N.Value] = true
			}
		}
	}
	free := slices.DeleteFunc([]int{6, 5, 8, 7, 9, 4, 3}, func(fd int) bool { return used[strconv.Itoa(fd)] })
	if len(free) < 2 {
		return 6, 5
	}
	return free[0], free[1]
}
