package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	maxDetails = 6 << 10
	maxLine    = 400
	// maxNamed is how many things a reason names.
	maxNamed = 3
)

// explain says why a stage is red.
func (r *run) explain(ctx context.Context, exitReason string, tests *counter, found *findings) StageResult {
	found.endError()
	var reasons, details []string
	note := func(reason string, lines []string) {
		reasons, details = append(reasons, reason), append(details, lines...)
	}
	if files := found.unformatted; len(files.items) > 0 {
		note(files.sum("file is not formatted", "files are not formatted"), prefixed("not formatted: ", files.items))
	}
	if errors := found.errors; len(errors.items) > 0 {
		note(errors.count("error", "errors")+", first at "+errors.items[0], r.withConstructions(ctx, found))
	}
	if suites := (list{items: tests.unfinished}); len(suites.items) > 0 {
		note(suites.sum("test binary ended without its summary", "test binaries ended without their summaries"),
			prefixed("ended without its summary: ", suites.items))
	}
	if names := found.failures.names; len(names.items) > 0 {
		note(names.sum("test failed", "tests failed"), failureReport(&found.failures))
	}
	if len(reasons) == 0 && len(found.crashes.items) > 0 {
		note("a test binary failed without naming a test", nil)
	}
	if len(reasons) == 0 {
		return StageResult{State: Failed, Reason: r.oneLine(exitReason), Details: r.excerpt(found.tail.lines(), keepEnd)}
	}
	result := StageResult{State: Failed, Reason: r.oneLine(strings.Join(reasons, "; "))}
	result.Details = r.excerpt(append(details, found.crashes.items...), keepStart)
	return result
}

// withConstructions returns the compiler's errors. After a missing field, the places that build the struct come
// right after the first few, as that list is what the compiler cannot give.
func (r *run) withConstructions(ctx context.Context, found *findings) []string {
	errors := found.errors.items
	first := min(len(errors), maxNamed)
	return slices.Concat(errors[:first], r.constructions(ctx, found.incomplete.items), errors[first:])
}

// failureReport shortens the messages until every failed test has room for its name.
func failureReport(f *failures) []string {
	share := messageLines
	for share > 2 && size(f.report(share)) > maxDetails*3/4 {
		share--
	}
	report := f.report(share)
	if size(report) > maxDetails*3/4 && len(f.names.items) > maxNamed {
		first := failures{names: list{items: f.names.items[:maxNamed]}, messages: f.messages}
		return append(first.report(share), prefixed("FAILED ", f.names.items[maxNamed:])...)
	}
	return report
}

func size(lines []string) int {
	total := 0
	for _, line := range lines {
		total += min(len(line), maxLine) + 1
	}
	return total
}

func prefixed(prefix string, items []string) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = prefix + item
	}
	return lines
}

func (l list) count(one, many string) string {
	switch {
	case l.more:
		return fmt.Sprintf("over %d %s", len(l.items), many)
	case len(l.items) == 1:
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", len(l.items), many)
}

func (l list) sum(one, many string) string {
	text := l.count(one, many) + ": " + strings.Join(l.items[:min(len(l.items), maxNamed)], ", ")
	if len(l.items) > maxNamed {
		text += ", …"
	}
	return text
}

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
	for size(lines) > maxDetails-100 {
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
	if len(line) <= maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:maxLine-len("…")], "") + "…"
}
