package steps

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// phrase is a clause that asks for something: a label, a duty of the relay, or work for an agent.
type phrase struct {
	prose.Clause
	position int
	// title is set in a step's heading, inner in brackets, and leadsIn before a colon that leads to a command.
	title, inner, leadsIn bool
	// glosses is the command that it follows after a dash or in brackets.
	glosses string
}

// labels accounts for the clauses before a command. Each must be its label, or a duty of the relay.
func (r *parser) labels(s *scope, joint prose.Joint, code string) {
	if s.parent != nil {
		r.labels(s.parent, prose.Colon, code)
	}
	var pending []phrase
	for _, p := range r.withoutGlosses(s.pending) {
		switch {
		case !p.inner:
			pending = append(pending, p)
		case len(pending) > 0 && failsNow.In(pending[len(pending)-1].Tokens) && p.Tokens.Fit(grammar.Cause):
		case r.label(p, code) && !echo(p.Tokens, code).Fit(grammar.Harmless):
			r.moreWork(p)
		}
	}
	s.pending, pending = nil, joinNouns(pending, code)
	told := len(pending) > 0 && asksToRun(pending[len(pending)-1])
	r.asked = r.asked || told
	joined := firstJoined(pending, joint)
	parts := strings.Count(code, "\n") + strings.Count(code, "&&") + strings.Count(code, ";") + 1
	for i, p := range pending {
		tokens := echo(opening(p.Clause), code)
		last := i == len(pending)-1
		switch {
		case i > 0 && continuesList(pending[i-1:], code):
		case p.title && (told || s.tested) && tokens.Fit(grammar.Subject) && !tokens.Fit(grammar.Label):
		case i < joined && !p.title && r.isDuty(pending[i:i+1]):
		case !r.label(p, code):
		case !last && pending[i+1].Joint == prose.Colon && words.Edits.Opens(tokens) && !tokens[0].Echoed && len(pending[i+1].Tokens) > 1:
			r.moreWork(p)
		case i >= joined && (last || len(tokens) == 1 || parts >= len(pending)-joined || pending[i+1].Joint == prose.Colon):
		case i >= joined && continuesList(pending[i:], code):
		case joint == prose.Then && !p.title:
			r.moreWork(p)
		case tokens[0].Echoed, tokens.Fit(grammar.Goal), p.title && !words.Edits.Opens(tokens):
		case !tokens.Fit(grammar.Harmless), last && joint == prose.And:
			r.moreWork(p)
		}
	}
}

// firstJoined returns where the labels start that are joined to the command. The last is, by a colon or by standing above it,
// and the others of its sentence share that.
func firstJoined(pending []phrase, joint prose.Joint) int {
	joined := len(pending)
	if joined > 0 && (pending[joined-1].leadsIn || joint == prose.Colon) {
		joined--
		for joined > 0 && pending[joined].Joint != prose.Start {
			joined--
		}
	}
	return joined
}

// joinNouns makes one label of clauses that an "and" between two nouns has parted, as in "Run the parser and lexer tests".
func joinNouns(phrases []phrase, code string) []phrase {
	for i := 0; i+1 < len(phrases); i++ {
		first, next := phrases[i], phrases[i+1]
		if next.Joint != prose.And || len(first.Tokens) < 2 || len(next.Tokens) < 2 || next.Tokens.Longest(grammar.Opener) > 0 {
			continue
		}
		next.Clause = prose.Clause{Joint: first.Joint, Tokens: slices.Concat(first.Tokens, next.Tokens)}
		tokens := echo(next.Tokens, code)
		noun := grammar.Thing(tokens[len(first.Tokens)]) || words.Activities.Ends(tokens)
		if noun && tokens.Fit(grammar.Label) && tokens[:len(first.Tokens)].Fit(grammar.Label) {
			phrases = slices.Replace(phrases, i, i+2, next)
		}
	}
	return phrases
}

func asksToRun(p phrase) bool { return !p.title && words.Runs.Opens(opening(p.Clause)) }

// continuesList reports whether the second phrase is a further noun of the first, as in "Install node, npm and yarn".
func continuesList(phrases []phrase, code string) bool {
	if len(phrases) < 2 || len(phrases[0].Tokens) < 2 && phrases[0].Joint != prose.Comma {
		return false
	}
	for _, p := range phrases[1:] {
		tokens := echo(p.Tokens, code)
		if p.Joint != prose.Comma && p.Joint != prose.And || !tokens.Fit(grammar.More) || words.Work.Opens(tokens) || len(tokens) > 1 && tokens.Longest(grammar.Verb) > 0 {
			return false
		}
		if p.Joint == prose.And {
			return true
		}
	}
	return false
}

func (r *parser) moreWork(p phrase) {
	word := p.Tokens[0].Text
	if tokens := opening(p.Clause); len(tokens) > 0 {
		word = tokens[0].Text
	}
	r.stopAt(p.position, word, fmt.Sprintf("%q asks for more than its commands do", shorten(word)))
}

// label reports whether a phrase asks for a script, and takes what it claims of the result.
func (r *parser) label(p phrase, code string) bool {
	tokens := echo(p.Tokens, code)
	if p.inner && namesPart(tokens) || p.Joint == prose.Comma && tokens.Fit(grammar.Instance) {
		return false
	}
	if !tokens.Fit(grammar.Label) {
		r.cannotPlace(p.position, grammar.Stray(tokens, grammar.Label))
		return false
	}
	tokens = words.Fillers.Trim(tokens)
	if len(tokens) == 0 {
		return false
	}
	if token, doubtful := grammar.Doubt(tokens); doubtful {
		r.mayDescribe(p.position, token.Text)
		return false
	}
	if token, isText := asText(tokens, code); isText {
		r.stopAt(p.position, token.Text, fmt.Sprintf("after %q, its code may be text and not a command", shorten(token.Text)))
		return false
	}
	if grammar.States(tokens) {
		r.mustAsk(p.position, tokens)
	}
	r.spares, r.asked = "", r.asked || tokens.Longest(grammar.Verb) > 0
	if tokens.Longest(grammar.Spares) > 0 {
		r.spares = tokens[0].Text
	}
	r.claims(tokens)
	return true
}

func (r *parser) mayDescribe(position int, word string) {
	r.stopAt(position, word, fmt.Sprintf("with %q, its label may describe a command rather than ask for it", shorten(word)))
}

// namesPart reports whether brackets only name what a script works on. Code that the script lacks may be another choice.
func namesPart(tokens prose.Tokens) bool {
	foreign := func(t prose.Token) bool { return !t.Echoed && (t.Kind == prose.Code || words.Places.Has(t)) }
	return tokens.Fit(grammar.Gloss) && tokens.Longest(grammar.Verb) == 0 && !slices.ContainsFunc(tokens, foreign)
}

var (
	fileName = regexp.MustCompile(`^[~.$\w-]*(/[\w.-]+)+/?$|^[\w-]*\.[a-z]{1,10}$`)
	// writesFile matches a script that puts text in a file by itself.
	writesFile = regexp.MustCompile(`^(sudo )?(cat|echo|printf) .*(>|\| *(sudo )?tee )|^(sudo )?(tee|sed -i)\b`)
	// onlyRemoves matches a script of one command that takes something away.
	onlyRemoves = regexp.MustCompile(`^(sudo |doas )?(rm|rmdir|pkill|killall|dropdb|reboot|shutdown|\S+ (clean|reset|delete|destroy|prune|purge|drop|uninstall))( [^\n;&|]*)?$`)
	finds       = prose.NewTable("find, search, locate, grep")
	onFiles     = prose.NewTable("copy, move, list, show, view, inspect, upload, download, stage, commit, find, locate, exist, exists, present, executable, there")
)

func isPath(text string) bool { return fileName.MatchString(text) }

// asText returns the word by which a label may mean its code as text or as a file, as in "Add this line to `.profile`".
func asText(label prose.Tokens, code string) (prose.Token, bool) {
	last := label[len(label)-1]
	edits := words.Edits.Opens(label) || words.Removals.Opens(label) || finds.Opens(label) && !label[0].Echoed
	switch {
	case last.Role == prose.ProjectVerb:
		return last, false
	case words.Texts.Has(last) && !words.Checks.Opens(label) && !label[0].Echoed:
		return last, true
	case label[0].Key == "commit" && !label[0].Echoed && script.ShapeOf(code) < script.Known:
		return label[0], true
	case isPath(code) && (edits || onFiles.In(label)):
		return label[0], true
	case !edits || writesFile.MatchString(code):
		return last, false
	}
	at := slices.IndexFunc(label[1:], func(t prose.Token) bool {
		return !t.Echoed && (words.Holders.Has(t) || isPath(t.Text) || t.Kind == prose.Code)
	})
	return label[at+1], at >= 0
}

var (
	failsNow    = prose.NewTable("fails, fail, verify red, confirm red")
	endsRed     = prose.NewTable("run red, test red, tests red, verify failure, verify failures, confirm failure")
	asksWhether = prose.NewTable("if, whether")
	seeks       = prose.NewTable("check for, clean, zero, empty, gone")
	outages     = prose.NewTable("unreachable, unavailable, down, offline, dead, refused, rejected, denied")
	hunts       = prose.NewTable("scan, search, grep, find, audit, check")
	unwanted    = prose.NewTable("secret, secrets, leak, leaks, leaked, credentials, passwords, leftover, leftovers, stray, stragglers")
	watch       = prose.NewTable("watch, see it, see them")
)

// claims reads the expectation in "Check that it prints `ok`:" and "Run it to verify that it fails:".
func (r *parser) claims(label prose.Tokens) {
	claim := words.Checks.Find(label)
	if watched := watch.Find(label); watched != nil {
		claim = watched
	}
	hunted := hunts.Opens(label) && unwanted.In(label)
	red := endsRed.Ends(label)
	if hunted || red || label.Fit(grammar.Success) {
		claim = label
	}
	if claim == nil || len(r.found) == 0 {
		return
	}
	last, at := &r.found[len(r.found)-1], claim.Index(prose.Code)
	switch {
	case (red || failsNow.In(claim)) && !asksWhether.In(claim) && !words.Negations.In(claim):
		last.expect.merge(Expectation{Text: "fails", Fails: true})
	case at > 0 && at == len(claim)-1 && words.Outputs.Ends(claim[:at]) && !words.Negations.In(claim):
		last.expect.merge(Expectation{Text: "`" + claim[at].Text + "`", Output: []Pattern{{Text: claim[at].Text}}})
	case outages.In(claim) && !words.Negations.In(claim) && !asksWhether.In(claim):
		word := outages.Find(claim)[0].Text
		r.stop(word, mayFail(word))
	case hunted, words.Negations.In(claim), seeks.In(claim), slices.ContainsFunc(claim, isNumber):
		last.claim = spelt(claim)
	}
}

func isNumber(t prose.Token) bool {
	return t.Kind == prose.Word && strings.Trim(t.Key, "0123456789.+x") == ""
}

func spelt(tokens prose.Tokens) string {
	var all []string
	for _, token := range tokens {
		all = append(all, token.Text)
	}
	return strings.Join(all, " ")
}

// withoutGlosses accounts for the labels that follow their command, as in "`make` — build the daemon".
func (r *parser) withoutGlosses(pending []phrase) []phrase {
	var rest []phrase
	for i, p := range pending {
		tokens := echo(opening(p.Clause), p.glosses)
		named := slices.ContainsFunc(tokens, func(t prose.Token) bool { return t.Echoed })
		switch {
		case p.glosses == "", p.leadsIn:
			rest = append(rest, p)
		case i > 0 && continuesList(pending[i-1:], p.glosses), r.isDuty(pending[i : i+1]), !r.label(p, p.glosses):
		case beforehand.Ends(tokens):
			r.moreWork(p)
		case tokens.Fit(grammar.Harmless) && !tokens.Has(prose.Code), tokens[0].Echoed:
		case p.inner, p.Joint != prose.Colon, !named && (!words.Actions.Opens(tokens) || len(tokens) > 1 && tokens[1].Key == "to"):
			r.moreWork(p)
		}
	}
	return rest
}

// settle keeps the clauses that no command came to follow.
func (r *parser) settle(s *scope) {
	rest := r.withoutGlosses(s.pending)
	s.pending = nil
	if s.parent != nil && len(s.parent.pending) > 0 {
		s.parent.pending = append(s.parent.pending, rest...)
		return
	}
	r.requests = append(r.requests, rest...)
}
