package steps

import (
	"cmp"
	"slices"
	"strings"

	"agent-runner/steps/internal/outline"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// lead is what the last sentence makes of a fence, a sub-list or a bare code span after it.
type lead int

const (
	leadsToCommand lead = iota
	leadsToOutput
	leadsToSample  // output that is shown, but not to be compared
	leadsToMention // something that is not to be run
	leadsToEither  // a command or a mention
)

// scope is the state of reading one item. A nested item has its own.
type scope struct {
	parent *scope
	lead   lead
	// dangling is set while a mention has been announced and has not come.
	dangling bool
	// pending is prose that may yet turn out to be the label of a command.
	pending []passage
	// muted is set while the item is for someone else.
	muted bool
	// wary is set after a remedy or another host's command, whose end nobody marks.
	wary bool
	// expecting is set after an expectation, which a bare code span may continue.
	expecting bool
	// language is that of the last fence.
	language string
	// heading is set while the item's heading is read.
	heading             bool
	sentences, commands int
}

func (r *reader) item(item *outline.Item, parent *scope) {
	if item.Ticked {
		r.aside = "it is ticked off"
		return
	}
	s := &scope{parent: parent}
	for i, block := range item.Blocks {
		if i == 0 && r.struck(block, len(item.Blocks)) {
			return
		}
		s.heading = i == 0 && item.Level > 0
		r.line = block.Line
		r.block(block, s)
	}
	r.settle(s)
	if s.dangling {
		r.doubts(onlyMentioned)
	}
}

// struck reports whether an item's first paragraph, and with it the item, is struck out.
func (r *reader) struck(first outline.Block, blocks int) bool {
	if first.Kind != outline.Paragraph || !strings.ContainsAny(first.Text, "~<") {
		return false
	}
	tokens, _ := prose.Scan(first.Text)
	at := tokens.Index(prose.Struck)
	if at < 0 {
		return false
	}
	heldCode, rest := strings.Contains(tokens[at].Text, "`"), tokens[at+1:]
	switch {
	case tokens.Has(prose.Code) && heldCode:
		return false
	case tokens.Has(prose.Code), at > 0 && !heldCode, blocks > 1 && len(rest) > 0, asks(words.Fillers.Trim(rest.Without(punctuation))):
		r.doubts("some of it is struck out")
		return false
	}
	r.aside = "it is struck out"
	return true
}

var punctuation = prose.NewTable(". , ; , : , — , → , ( , )")

func (r *reader) block(block outline.Block, s *scope) {
	switch {
	case block.Kind == outline.Unclosed:
		r.unclosed = cmp.Or(r.unclosed, block.Line)
		r.doubts(isUnreadable)
	case block.Kind == outline.Paragraph:
		r.paragraph(block.Text, s)
	case s.muted:
	case block.Kind == outline.Opaque:
		r.cautions(isUnreadable)
		r.doubts(isUnreadable)
	case s.lead == leadsToMention:
		s.dangling = false
	case block.Kind == outline.Child:
		r.child(block.Child, s)
	case block.Kind == outline.Quote && s.lead != leadsToOutput:
		for _, sentence := range r.sentences(block.Text) {
			r.note(sentence.Clauses)
		}
	default:
		r.fence(block, s)
	}
}

func (r *reader) child(item *outline.Item, s *scope) {
	if s.lead != leadsToOutput && s.lead != leadsToSample {
		r.item(item, s)
		return
	}
	inner := &scope{parent: s}
	for _, block := range item.Blocks {
		inner.lead = s.lead
		r.block(block, inner)
	}
	r.settle(inner)
}

func (r *reader) sentences(text string) []prose.Sentence {
	r.text = text
	if tokens, ok := r.scan(text); ok && !strayStrike(tokens) {
		sentences := prose.Sentences(tokens, startsClause)
		if !slices.ContainsFunc(sentences, func(s prose.Sentence) bool { return len(s.Clauses) > maxClauses }) {
			return sentences
		}
	}
	r.cautions(isUnreadable)
	r.doubts(isUnreadable)
	return nil
}

// Some rules look at the rest of a sentence for each of its clauses, so both are bounded.
const (
	maxClauses = 40
	maxWords   = 100_000
)

// scan cuts text into tokens, until the plan has had more than any real one holds.
func (p *planner) scan(text string) (prose.Tokens, bool) {
	if p.scanned > maxWords {
		return nil, false
	}
	tokens, ok := prose.Scan(text)
	p.scanned += len(tokens)
	return tokens, ok
}

func strayStrike(tokens prose.Tokens) bool {
	for _, token := range tokens {
		if token.Kind == prose.Word && strings.Contains(token.Text, "~~") {
			return true
		}
	}
	return false
}

// startsClause says whether the words after a code span are a clause of their own.
func startsClause(rest prose.Tokens) bool {
	return opensExpectation(rest) || words.Prohibitions.Opens(rest) || words.Contrasts.Opens(rest) ||
		words.Conditions.Opens(rest) && rest[0].Key != "or" && !words.Here.Opens(rest) || words.Dismissals.Is(rest[:1])
}

func (r *reader) paragraph(text string, s *scope) {
	if s.lead != leadsToOutput && s.lead != leadsToSample {
		text = markBare(text)
	}
	for _, sentence := range r.sentences(text) {
		if s.sentences == 0 && s.parent == nil && marksManual(sentence) {
			r.manual = true
		}
		if own, ok := r.untag(sentence, s); ok {
			r.sentence(own, s)
		}
		s.sentences++
	}
}

func marksManual(sentence prose.Sentence) bool {
	first := sentence.Clauses[0]
	if len(first.Tokens) == 0 && len(first.Asides) > 0 {
		first = first.Asides[0].Clauses[0]
	}
	return words.ManualTags.Is(first.Tokens)
}
