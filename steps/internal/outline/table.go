package outline

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// column is what a table's column holds.
type column int

const (
	remarkColumn column = iota
	indexColumn
	labelColumn
	commandColumn
	expectedColumn
	tagColumn
)

var headers = []struct {
	name *regexp.Regexp
	column
}{
	{regexp.MustCompile(`^(#|no\.?|nr|n|id|order|)$`), indexColumn},
	{regexp.MustCompile(`^(commands?|cmd|run|shell|script|how|command to run)$`), commandColumn},
	{regexp.MustCompile(`^(expect.*|output|result|should.*|pass criteri.*|success.*)$`), expectedColumn},
	{regexp.MustCompile(`^(step|what|task|action|check|name|description|purpose|test|stage|title)$`), labelColumn},
	{regexp.MustCompile(`^(who|owner|agent|host|os|platform|where|status|state|done\??|notes?|comments?|why)$`), tagColumn},
}

var blankCell = regexp.MustCompile(`(?i)^([-—–]*|n/a|\[ \]|todo|pending|open)$`)

// table turns each row into the sentence that a list item would have been.
func (f *flattener) table(n ast.Node) {
	names := f.cells(n.FirstChild())
	columns := columnsOf(names)
	for row := n.FirstChild().NextSibling(); row != nil; row = row.NextSibling() {
		line := f.src.lineAt(row.Pos())
		p := f.block(Paragraph, line, line, rowText(names, columns, f.cells(row)))
		p.listed = true
		f.emit(p)
	}
}

func (f *flattener) cells(row ast.Node) []string {
	var cells []string
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		cells = append(cells, strings.ReplaceAll(strings.TrimSpace(string(cell.Lines().Value(f.src.bytes))), `\|`, "|"))
	}
	return cells
}

func columnsOf(names []string) []column {
	columns := make([]column, len(names))
	for i, name := range names {
		for _, header := range headers {
			if header.name.MatchString(strings.ToLower(strings.Trim(name, "*_ "))) {
				columns[i] = header.column
				break
			}
		}
	}
	return columns
}

func rowText(names []string, columns []column, cells []string) string {
	var heads []string
	var command, tags, rest string
	for i, cell := range cells[:min(len(cells), len(columns))] {
		switch kind := columns[i]; {
		case blankCell.MatchString(cell), kind == indexColumn, kind == labelColumn && strings.Trim(cell, "0123456789.") == "":
		case kind == commandColumn && command == "":
			command = cell
		case kind == labelColumn:
			heads = append(heads, cell)
		case kind == expectedColumn:
			rest = "\nExpected: " + cell + rest
		case kind == tagColumn:
			tags += " (" + strings.ReplaceAll(cell, "[x]", "done") + ")"
		default:
			rest += "\n" + strings.ToUpper(names[i]) + ": " + cell
		}
	}
	if command != "" {
		heads = append(heads, command)
	}
	return strings.TrimSpace(strings.Join(heads, ": ") + tags + rest)
}
