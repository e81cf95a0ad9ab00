// Package indent measures lines in columns, with Markdown's tab stops of 4.
package indent

import "strings"

// Of returns the width of a line's leading white space.
func Of(line string) int {
	return Width(line[:len(line)-len(strings.TrimLeft(line, " \t"))])
}

// Width returns the column after the start of a line.
func Width(start string) int {
	column := 0
	for _, r := range start {
		column = Advance(column, r)
	}
	return column
}

// Advance returns the column after a character that stands at column.
func Advance(column int, r rune) int {
	if r == '\t' {
		return column + 4 - column%4
	}
	return column + 1
}
