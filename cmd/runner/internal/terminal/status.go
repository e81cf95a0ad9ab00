package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agent-runner/runner"
)

// statusWidth cuts the longer texts, so that the status fits a screen.
const statusWidth = 200

type section struct {
	name  runner.Section
	title string
	// shown is how many entries are listed, of which detailed have their details.
	shown, detailed int
	details         func(*Page, runner.Entry)
}

var sections = []section{
	{runner.ForMe, "Due for me", 5, 2, (*Page).dueDetails},
	{runner.Judgement, "For my judgement", 3, 3, (*Page).reasonDetails},
	{runner.Sent, "Sent", 3, 3, (*Page).reasonDetails},
	{runner.CameBack, "Came back", 3, 3, (*Page).reasonDetails},
	{runner.Elsewhere, "Open elsewhere", 2, 0, nil},
}

// Status shows, on one screen, what concerns this agent.
func Status(p *Page, result runner.Result) {
	for _, s := range sections {
		entries := slices.DeleteFunc(slices.Clone(result.Entries), func(e runner.Entry) bool { return e.Section != s.name })
		if s.name != runner.ForMe { // those stand in the order in which they would run
			slices.SortStableFunc(entries, mostPressing)
		}
		p.section(s, entries)
	}
	if len(result.Baselines) > 0 {
		p.line(p.bold("Latest baselines"))
	}
	for _, r := range result.Baselines {
		p.line("  " + clean(r.Name+after(" on ", r.Host)) + ": " + baseline(r.Baseline) + age(", ", r.At, " ago"))
	}
}

// mostPressing puts what holds up other work first, and then the latest.
func mostPressing(a, b runner.Entry) int {
	if holds := a.State == "needs-agent"; holds != (b.State == "needs-agent") {
		if holds {
			return -1
		}
		return 1
	}
	return b.Since.Compare(a.Since)
}

func (p *Page) section(s section, entries []runner.Entry) {
	if len(entries) == 0 {
		return
	}
	title := p.bold(s.title)
	if len(entries) > s.shown {
		title += fmt.Sprintf(" (%d of %d; --json has all)", s.shown, len(entries))
	}
	p.line(title)
	for i, e := range entries[:min(len(entries), s.shown)] {
		since := age(", ", e.Since, " ago")
		if e.State.Open() {
			since = age(", for ", e.Since, "")
		}
		p.line("  " + cut(e.ID, statusWidth) + ": " + p.route(e) + since)
		if i < s.detailed {
			s.details(p, e)
		}
	}
}

func (p *Page) dueDetails(e runner.Entry) {
	p.field("    ", "From", e.From)
	p.field("    ", "Focus", cut(e.Focus, statusWidth))
	p.field("    ", "Context", cut(e.Context, 2*statusWidth))
	p.field("    ", "Context files", cut(strings.Join(e.ContextFiles, ", "), statusWidth))
	p.reasonDetails(e)
}

func (p *Page) reasonDetails(e runner.Entry) {
	p.block("    ", cut(e.Reason, statusWidth))
	p.field("    ", "Next", e.Hint)
}

func age(prefix string, since time.Time, suffix string) string {
	if since.IsZero() {
		return ""
	}
	return prefix + runner.Age(since) + suffix
}
