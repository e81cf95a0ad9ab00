package handoff

import "strings"

// maxMarker is the furthest that the lines of an outcome are indented.
const maxMarker = 12

// LineCost is the most that the file adds to each line of a Block: indentation, and a line end.
const LineCost = maxMarker + len("\r\n")

// seam is how a new field joins the end of an entry.
type seam struct {
	marker              string
	gapBefore, gapAfter bool
}

// seam joins a field to the block that ends at a line, so that prettier would leave both as they are.
func (d *layout) seam(tail block, last int) seam {
	if tail.kind != bulletBlock {
		return seam{marker: strings.Repeat(" ", d.listIndent(last+1)) + "- ", gapBefore: true, gapAfter: last+1 < len(d.kinds) && !d.blank(last+1)}
	}
	marker := listMarker.FindString(d.line(tail.first))
	bullet := strings.TrimRight(marker, " \t")
	if marker == bullet || width(marker)-width(bullet) > 4 || width(marker) > maxMarker {
		marker = bullet + " "
	}
	return seam{marker: marker, gapBefore: d.isAiry(tail.first, last)}
}

// listIndent returns how far a new list must be indented to leave the text from a line on outside it.
func (d *layout) listIndent(from int) int {
	for i := from; i < len(d.kinds); i++ {
		if !d.blank(i) {
			return min(max(indentation(d.line(i))-1, 0), 3)
		}
	}
	return 0
}

// isAiry reports whether a list item has blank lines in it, or is one line of a list that has them between its items.
func (d *layout) isAiry(first, last int) bool {
	for i := first; i <= last; i++ {
		if d.blank(i) && d.kinds[i] != codeLine {
			return true
		}
	}
	return first == last && first > 1 && d.blank(first-1) && listMarker.MatchString(d.line(first-2)) && indentation(d.line(first-2)) == indentation(d.line(first))
}
