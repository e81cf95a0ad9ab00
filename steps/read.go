package steps

import (
	"regexp"
	"strings"
)

var (
	listItem = regexp.MustCompile(`^(?:\d+[.)]|[-*+]) +(.*)`)
	loneSpan = regexp.MustCompile("^`([^`]+)`$")
)

// Read turns the Markdown of a Steps field into a plan.
func Read(text string, _ Setting) Plan {
	var plan Plan
	for i, line := range strings.Split(text, "\n") {
		item := listItem.FindStringSubmatch(line)
		if item == nil {
			continue
		}
		step := Step{Number: len(plan.Steps) + 1, Line: i + 1, Text: item[1], Kind: Manual, Reason: "it is prose"}
		if span := loneSpan.FindStringSubmatch(item[1]); span != nil {
			step.Kind, step.Reason = Run, ""
			step.Commands = []Command{{Script: span[1], Parts: []Part{{Script: span[1]}}}}
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan
}
