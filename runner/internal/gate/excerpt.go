package gate

import (
	"fmt"
	"strings"

	"agent-runner/runner/internal/gate/output"
)

// side is the end of an excerpt that is kept when it is too long.
type side bool

const (
	keepStart side = true
	keepEnd   side = false
)

// excerpt redacts lines and then cuts them to size. The other order could leave half a secret.
func (g *Gate) excerpt(lines []string, keep side) []string {
	if len(lines) == 0 {
		return nil
	}
	lines = strings.Split(g.config.Redact(strings.Join(lines, "\n")), "\n")
	for i, line := range lines {
		lines[i] = clip(line)
	}
	all := len(lines)
	for output.Size(lines) > output.MaxDetails-100 {
		if keep == keepStart {
			lines = lines[:len(lines)-1]
		} else {
			lines = lines[1:]
		}
	}
	if keep == keepStart && len(lines) < all {
		lines = append(lines, fmt.Sprintf("… %d more lines; the log has it all", all-len(lines)))
	}
	return lines
}

func (g *Gate) oneLine(text string) string {
	return clip(strings.Join(strings.Fields(g.config.Redact(text)), " "))
}

func clip(line string) string {
	line = strings.ToValidUTF8(line, "?")
	if len(line) <= output.MaxLine {
		return line
	}
	return strings.ToValidUTF8(line[:output.MaxLine-len("…")], "") + "…"
}
