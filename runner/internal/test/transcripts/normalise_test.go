package transcripts

import (
	"context"
	"regexp"

	"agent-runner/platform"
)

var machine = platform.Describe(context.Background())

// variable lists what differs between runs or machines, and what stands for it. The order matters.
var variable = []struct {
	pattern *regexp.Regexp
	standIn string
}{
	{regexp.MustCompile(`(?m)^ *"seconds": [\d.e-]+,\n|,\n *"seconds": [\d.e-]+`), ""},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC)?`), "TIME"},
	{regexp.MustCompile(`\d{8}T\d{6}Z?`), "TIME"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d`), "DATE"},
	{regexp.MustCompile(`\b[0-9a-f]{6,64}\b`), "HEX"},
	{regexp.MustCompile(`just now|\d+ ?[a-z]+ ago`), "AGO"},
	{regexp.MustCompile(`(, for|view is) \d+[smh]\b`), "$1 AGE"},
	{regexp.MustCompile(`( in|,| after) (\d+m ?)?[\d.]+ ?m?s\b| \((\d+m ?)?[\d.]+ ?m?s\)`), ""},
	{regexp.MustCompile(`git( version)? \d+\.\d+\S*`), "git VERSION"},
	{word(machine.Release), "RELEASE"},
	{word(machine.Arch), "ARCH"},
	{regexp.MustCompile(`(?i)\b` + string(machine.OS) + `\b|\b` + machine.OS.Name() + `\b`), "OS"},
	{word(machine.Name), "HOST"},
}

func word(text string) *regexp.Regexp {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(text) + `\b`)
}

func normalise(output string) string {
	for _, v := range variable {
		output = v.pattern.ReplaceAllString(output, v.standIn)
	}
	return output
}
