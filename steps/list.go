package steps

import (
	"cmp"
	"slices"
	"strings"

	"agent-runner/steps/internal/outline"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// verdict is a kind of step, and the reason for it. The zero value decides nothing.
type verdict struct {
	kind   Kind
	reason string
}

var maybeSetAside = verdict{Manual, "it may belong to what the text above sets aside"}

// section is a heading, and what it makes of the steps below it.
type section struct {
	level int
	verdict
}

// frame is the text round the steps: the headings above them, and the paragraph that introduces them.
type frame struct {
	sections []section
	intro    verdict
	// notes is set for a list of notes below the steps.
	notes bool
	// first is the first item that the introduction governs.
	first *outline.Item
}

func (f *frame) verdict() verdict {
	for _, s := range f.sections {
		if s.kind != "" {
			return s.verdict
		}
	}
	return f.intro
}

func (p *planner) list(items []*outline.Item) {
	var f frame
	for i, item := range items {
		if len(p.drafts) > MaxSteps {
			return
		}
		if item.Level > 0 {
			f.sections = slices.DeleteFunc(f.sections, func(s section) bool { return s.level >= item.Level })
			f.intro, f.notes, f.first = verdict{}, p.opensNotes(item.Blocks), nil
		}
		switch {
		case item.Listed && len(item.Blocks) == 0:
		case item.Listed || len(items) == 1:
			p.listed(item, &f)
		default:
			next := i + 1
			p.free(item, &f, next < len(items) && (items[next].Listed || items[next].Level > item.Level))
		}
		if item.Level > 0 && !item.Listed {
			f.sections = append(f.sections, section{item.Level, p.introduces(item.Blocks[:min(1, len(item.Blocks))])})
		}
	}
}

func (p *planner) listed(item *outline.Item, f *frame) {
	if f.first = cmp.Or(f.first, item); f.intro.kind == Skipped && f.first.Ordered != item.Ordered {
		f.intro = maybeSetAside
	}
	r, around := p.read(item), f.verdict()
	if f.notes && around.kind == Manual && !slices.ContainsFunc(r.said, requests) {
		around = verdict{Skipped, "it is a note"}
	}
	p.add(item, r, around)
}

func requests(c prose.Clause) bool { return asks(opening(c)) || words.Obligations.In(c.Tokens) }

// free reads text outside the list, which may be a step, an introduction, both, or a mere remark.
func (p *planner) free(item *outline.Item, f *frame, beforeList bool) {
	if len(item.Blocks) == 0 || item.Level > 0 && len(item.Blocks) == 1 && beforeList {
		return
	}
	r := p.read(item)
	last := item.Blocks[len(item.Blocks)-1:]
	tokens, _ := prose.Scan(last[0].Text)
	leadsIn := beforeList && last[0].Kind == outline.Paragraph && leadsOn(last[0].Text, tokens)
	reserved := r.reserved() && len(r.found) == 0
	if reserved && !leadsIn && words.Backward.In(tokens) {
		p.holdAll()
	}
	around := f.verdict()
	if f.intro.kind == Skipped && around == f.intro {
		around = maybeSetAside
	}
	if f.first != nil && f.intro.kind == Skipped { // text after the list may end what its introduction said
		f.intro = maybeSetAside
	}
	f.first = nil
	_, duty := p.duties(r.said)
	if len(r.found) > 0 || !leadsIn && (duty || r.doubt != "" && (!reserved || !beforeList)) {
		p.add(item, r, around)
	}
	switch {
	case leadsIn && tokens.Only(words.Fillers, connectives):
		f.intro = around
	case leadsIn:
		f.intro, f.notes = p.introduces(last), p.opensNotes(last)
	case r.foreign != "" && len(r.found) == 0 && !tokens.Has(prose.Code):
		f.intro = verdict{Skipped, r.foreign}
	case reserved && beforeList:
		f.intro = verdict{Manual, "the text above the list holds it back"}
	}
}

func (p *planner) opensNotes(blocks []outline.Block) bool {
	if len(blocks) == 0 || len(p.drafts) == 0 {
		return false
	}
	tokens, _ := prose.Scan(blocks[0].Text)
	return words.Notes.Is(tokens.Without(punctuation))
}

var connectives = prose.NewTable("then, and, :")

func leadsOn(text string, tokens prose.Tokens) bool {
	bold := strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**")
	return bold || strings.HasSuffix(strings.TrimRight(text, "*_"), ":") || words.Forward.In(tokens) && words.Runs.In(tokens)
}

// introduces says what an introduction makes of the steps after it: what it would make of a fence.
func (p *planner) introduces(blocks []outline.Block) verdict {
	if len(blocks) == 0 {
		return verdict{}
	}
	intro := blocks[0]
	intro.Text = strings.TrimRight(intro.Text, ".:*_") + ":"
	r := p.read(&outline.Item{Blocks: []outline.Block{intro, {Kind: outline.Fence, Language: "sh", Text: "true ;"}}})
	if v := r.verdict(); v.kind != Run {
		return verdict{v.kind, "by the text above it, " + v.reason}
	}
	return verdict{}
}

// holdAll hands the steps so far to an agent, because text below them has reservations about some.
func (p *planner) holdAll() {
	for _, d := range p.drafts {
		if d.Kind == Run {
			d.Kind, d.Reason = Manual, "later text holds it back"
		}
	}
}
