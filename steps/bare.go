package steps

import (
	"regexp"
	"strings"

	"agent-runner/steps/internal/script"
)

var (
	bareLabel = regexp.MustCompile(`(?i)^(?:[^:]{1,80}:[*_]* +|(?:then )?(?:re-?)?run +|[^—]{1,80} — )`)
	bareEnd   = regexp.MustCompile(` +(\(|→|⇒|->|=>|—|–|- )`)
)

// markBare puts backticks round each command that a line holds as plain text.
func markBare(paragraph string) string {
	lines := strings.Split(paragraph, "\n")
	inSpan := false
	for i, line := range lines {
		if !inSpan && len(line) <= 1024 {
			lines[i] = markLine(line)
		}
		inSpan = inSpan != (strings.Count(line, "`")%2 == 1)
	}
	return strings.Join(lines, "\n")
}

func markLine(line string) string {
	for _, start := range []int{0, len(bareLabel.FindString(line))} {
		command := line[start:]
		if end := bareEnd.FindStringIndex(command); end != nil {
			command = command[:end[0]]
		}
		if n := len(command); n > 1 && command[n-1] == '.' && !strings.ContainsAny(command[n-2:n-1], " ./") {
			command = command[:n-1]
		}
		if strings.Contains(line[:start+len(command)], "`") || strings.Contains(command, "~~") || strings.Contains(command, "<!--") ||
			!script.Unmistakable(command) || script.Incomplete(command) {
			continue
		}
		return line[:start] + "`" + command + "`" + line[start+len(command):]
	}
	return line
}
