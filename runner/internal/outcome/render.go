package outcome

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agent-runner/runner/internal/gate"
	"agent-runner/runner/internal/handoff"
	"agent-runner/runner/internal/markdown"
)

// MaxSize is the most that one outcome takes in the file.
const MaxSize = 16 << 10

// lineCost is what the file may add to each line: indentation, and a line end.
const lineCost = 10

// detail says how much of a report is written.
type detail struct {
	text     int  // bytes of one piece of foreign text
	excerpt  int  // bytes of one excerpt
	items    int  // artifacts, and notes
	eachStep bool // or one line for a stretch of steps that ended alike
}

var details = []detail{{2000, 7000, 60, true}, {400, 3000, 40, true}, {400, 5000, 30, false}, {200, 1500, 15, false}}

// Block renders the report in as much detail as fits MaxSize.
func (r Report) Block() handoff.Block {
	first := fmt.Sprintf("%s, %s, %s", r.State, handoff.FormatAgent(r.By), r.At.UTC().Format(time.RFC3339))
	room := MaxSize - len(first) - 100
	var lines []string
	for _, d := range details {
		w := writer{detail: d}
		w.report(r)
		if lines = w.lines; size(lines) <= room {
			break
		}
	}
	for size(lines) > room { // whole items go, so that no fence is left open
		last := len(lines) - 1
		for !strings.HasPrefix(lines[last], "- ") {
			last--
		}
		lines = lines[:last]
	}
	return handoff.Block{Run: r.Run.ID, First: first, Lines: lines}
}

func size(lines []string) int {
	total := 0
	for _, line := range lines {
		total += len(line) + lineCost
	}
	return total
}

type writer struct {
	detail
	lines []string
}

func (w *writer) item(line string) { w.lines = append(w.lines, "- "+line) }

func (w *writer) prose(text string) string {
	return markdown.Text(markdown.Cut(markdown.OneLine(text), w.text))
}

func (w *writer) code(text string) string {
	return markdown.Code(markdown.Cut(markdown.OneLine(text), min(w.text, 200)))
}

func (w *writer) labelled(label, text string) {
	if text = w.prose(text); text != "" {
		w.item(label + ": " + text)
	}
}

// fence writes output under the last item. It has no blank lines, because they would change how prettier lays out the list.
func (w *writer) fence(output []string) {
	var lines []string
	for _, line := range markdown.Lines(strings.Join(output, "\n")) {
		if line != "" {
			lines = append(lines, markdown.Cut(line, maxLine))
		}
	}
	for size(lines) > w.excerpt && len(lines) > 2 {
		middle := len(lines) / 2
		lines = append(append(lines[:middle-1:middle-1], "…"), lines[middle+1:]...)
	}
	if len(lines) > 0 {
		w.lines = append(w.lines, markdown.Indent(2, markdown.Fence("text", lines))...)
	}
}

func (w *writer) report(r Report) {
	w.item("Run: " + markdown.Code(markdown.Cut(r.Run.String(), 1000)))
	if b := r.Baseline; b != nil && b.Tests != nil && b.Crates != nil {
		w.item("Baseline: " + FormatBaseline(*b))
	} else if b != nil {
		w.item("Commit: " + strings.TrimPrefix(FormatBaseline(*b), "commit "))
	}
	w.labelled("Reason", r.Reason)
	w.labelled("Against the sender", Compare(r.Sent, r.Baseline))
	w.labelled("Host", r.Host)
	for _, g := range r.Gates {
		w.gate(g)
	}
	w.steps(r.Steps)
	for _, note := range r.Notes[:min(len(r.Notes), w.items)] {
		w.labelled(note.Label, note.Text)
	}
	for _, a := range r.Artifacts[:min(len(r.Artifacts), w.items)] {
		w.item(fmt.Sprintf("Artifact: %s, %d bytes, sha256 `%s`", w.code(a.Path), a.Bytes, a.SHA256))
	}
	if more := len(r.Artifacts) - w.items; more > 0 {
		w.item(fmt.Sprintf("Artifacts: %d more are in the log", more))
	}
	if r.Hint != "" && strings.HasPrefix(r.Hint, "runner ") {
		w.item("Next: " + markdown.Code(markdown.Cut(r.Hint, 2*w.text)))
	} else {
		w.labelled("Next", r.Hint)
	}
}

func (w *writer) gate(g Gate) {
	label := "Gate"
	if g.After {
		label = "Gate after the steps, on `" + g.Commit.Short() + "`"
	}
	w.labelled(label, g.Summary())
	for _, stage := range g.Result.Stages {
		if stage.State != gate.Passed {
			w.fence(stage.Details)
		}
	}
}

func (w *writer) steps(all []Step) {
	for i := 0; i < len(all); i++ {
		first := all[i]
		for w.folds(first) && i+1 < len(all) && w.folds(all[i+1]) && w.word(all[i+1]) == w.word(first) {
			i++
		}
		if all[i].Number == first.Number {
			w.step(first)
		} else {
			w.item(fmt.Sprintf("Steps %d to %d %s", first.Number, all[i].Number, w.word(first)))
		}
	}
}

func (w *writer) folds(s Step) bool {
	return s.Earlier || s.State == NotRun && s.Reason == "" && !w.eachStep || !w.eachStep && (s.State == Passed || s.State == Skipped || s.State == Covered)
}

func (w *writer) word(s Step) string {
	switch {
	case s.Earlier:
		return "done earlier"
	case s.Interrupted:
		return "interrupted"
	case s.State == NotRun:
		return "not run"
	case !w.eachStep && w.folds(s):
		return "passed or needed no run"
	}
	return string(s.State)
}

func (w *writer) step(s Step) {
	word := string(s.State)
	if s.Earlier || s.Interrupted || s.State == NotRun {
		word = w.word(s)
	}
	line := fmt.Sprintf("Step %d %s: %s", s.Number, word, w.code(cmp.Or(s.Script, s.Text)))
	if s.State == Manual && !s.Earlier {
		line = fmt.Sprintf("Step %d manual: %s", s.Number, markdown.Code(markdown.Cut(s.Text, w.text)))
	}
	if (s.State == Passed || s.State == Failed) && !s.Earlier && !s.Interrupted {
		line += ", " + FormatDuration(time.Duration(s.Seconds*float64(time.Second)))
	}
	if s.Reason != "" {
		line += ", " + w.prose(s.Reason)
	}
	switch {
	case s.Expected == "" || s.Earlier:
	case s.State == Failed:
		line += "; expected " + w.code(s.Expected)
	case s.State == Passed && s.Unchecked:
		line += "; not checked: " + w.code(s.Expected)
	case s.State == Passed && s.Checked:
		line += "; checked: " + w.code(s.Expected)
	}
	w.item(line)
	if s.State == Failed {
		w.fence(s.Output)
	}
}
