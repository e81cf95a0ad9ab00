package steps

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// passage is a sentence's prose, or that part of it which follows a command.
type passage struct {
	clauses []prose.Clause
	// first is set for an item's first sentence, and title for a heading or bold text.
	first, title bool
	// trailing is set if a command came before it in its sentence.
	trailing           bool
	leadsIn, bracketed bool
}

func (p passage) opening() prose.Tokens {
	for _, c := range p.clauses {
		if tokens := opening(c); len(tokens) > 0 {
			return tokens
		}
	}
	return nil
}

// labels judges the prose that stands before a command. Its last sentence is the command's label,
// and so is a title. Whatever else there is must be a mere remark.
func (r *reader) labels(s *scope, code string) {
	if s.parent != nil {
		r.labels(s.parent, code)
	}
	last := len(s.pending) - 1
	for last > 0 && !s.pending[last].leadsIn && words.Statements.Opens(s.pending[last].opening()) {
		last--
	}
	for i, p := range s.pending {
		sequel := i < last && len(s.pending[last].clauses) > 0 && s.pending[last].clauses[0].Joint == prose.Then
		title := p.first && !sequel && (p.title || words.Routine.Opens(p.opening()) || words.Runs.Opens(p.opening()))
		if title || i == last && (p.leadsIn || !p.trailing) {
			r.label(p.clauses, code)
		} else {
			r.remarks(p)
		}
	}
	s.pending = nil
}

func (r *reader) label(clauses []prose.Clause, code string) {
	for i := len(clauses) - 1; i > 0; i-- {
		if clauses[i].Joint == prose.Then && !words.Routine.Opens(opening(clauses[0])) {
			r.earlier(clauses[:i])
			clauses = clauses[i:]
			break
		}
	}
	var verb prose.Tokens
	for _, c := range clauses {
		tokens := withoutTopic(opening(c).Without(onceMore), code)
		if asks(tokens) || c.Joint == prose.Colon {
			verb = tokens
		}
		r.doubts(r.offered(c.Tokens))
		if len(tokens) > 0 && !preamble(tokens) {
			r.doubts(cmp.Or(hedge(tokens), r.misplaced(tokens, code), unwanted(tokens, verb), notACommand(tokens, code)))
		} else {
			r.cautions(r.reservation(tokens))
		}
		expect := labelExpects(tokens)
		if expect.Text == "" && claimsMore(tokens) {
			expect = Expectation{Text: spelt(tokens), Prose: true}
		}
		r.early.merge(expect)
	}
	if len(clauses) > 0 && !asks(verb) {
		r.nounLabel(code)
	}
}

// offered returns why a label, with its fillers, keeps its command for another time or need.
func (r *reader) offered(tokens prose.Tokens) string {
	switch {
	case len(tokens) > 1 && tokens[0].Key == "next" && words.Times.Opens(tokens[1:]) && (len(tokens) == 2 || !acts(tokens[1:])),
		len(r.found) > 0 && words.Repairs.Is(tokens):
		return onlyMentioned
	case len(tokens) > 1 && tokens[0].Key == "to" && words.Reversals.Is(tokens[1:]):
		return isConditional
	}
	return ""
}

// nounLabel doubts "Response: `pong ok`" after a command: a label without a verb may as well name its output.
func (r *reader) nounLabel(code string) {
	if len(r.found) > 0 && r.shapeOf(code) != script.Known && !r.ranBefore(code) {
		r.doubts(unclear(code))
	}
}

// withoutTopic drops the words of "Test the rollback path" that only name what the command is about.
func withoutTopic(tokens prose.Tokens, code string) prose.Tokens {
	if !words.Routine.Opens(tokens) && !words.Runs.Opens(tokens) {
		return tokens
	}
	var rest prose.Tokens
	for i, token := range tokens {
		if i < 2 || tokens[i-1].Key != "the" || token.Key != "optional" && !strings.Contains(code, strings.TrimSuffix(token.Key, "s")) {
			rest = append(rest, token)
		}
	}
	return rest
}

// labelExpects reads the expectation in "This must fail:" and "Check that it prints `ok`:".
func labelExpects(tokens prose.Tokens) Expectation {
	asserts := words.Checks.Opens(tokens) || words.Obligations.In(tokens)
	at := tokens.Index(prose.Code)
	switch {
	case !asserts || words.Negations.In(tokens):
	case at > 0 && at == len(tokens)-1 && words.Outputs.Ends(tokens[:at]):
		return Expectation{Text: "`" + tokens[at].Text + "`", Output: []Pattern{{Text: tokens[at].Text}}}
	case words.Fails.Ends(tokens) && words.Obligations.In(tokens), failsNow.Ends(tokens):
		return Expectation{Text: "fails", Fails: true}
	}
	return Expectation{}
}

// claimsMore reports whether a label such as "Verify that no TODOs remain:" states something that an exit status does not show.
func claimsMore(tokens prose.Tokens) bool {
	claim := tokens[words.Checks.Prefix(tokens):]
	return words.Checks.Opens(tokens) && (words.Negations.In(claim) || len(withoutNumbers(claim)) < len(claim))
}

func spelt(tokens prose.Tokens) string {
	var all []string
	for _, token := range tokens {
		all = append(all, token.Text)
	}
	return strings.Join(all, " ")
}

var failsNow = prose.NewTable("it fails, this fails, still fails")

// misplaced returns why a label sends its command somewhere else, if it does.
func (r *reader) misplaced(tokens prose.Tokens, code string) string {
	if strings.HasPrefix(code, "sudo ") || strings.HasPrefix(code, "doas ") {
		tokens = tokens.Without(asRoot)
	}
	if strings.Contains(code+"\n", "&\n") {
		tokens = tokens.Without(inBackground)
	}
	restricted := len(tokens) > 1 && tokens[len(tokens)-1].Key == "only" && !asks(tokens) && !partial.In(tokens)
	if words.Places.Opens(tokens) || words.Elsewhere.In(tokens) || r.namesOthers(tokens) || restricted {
		return isElsewhere
	}
	for i := 1; i < len(tokens); i++ {
		if words.Runs.Opens(tokens) && words.Places.Is(tokens[i-1:i]) && isPath(tokens[i]) && !strings.Contains(code, tokens[i].Text) {
			return isElsewhere
		}
	}
	return ""
}

var (
	// partial tells "Unit tests only:", which says how much, from "CI only:", which says where.
	partial      = prose.NewTable("test, tests, doctests, lib, library, crate, build, check, lint, docs, debug, release")
	asRoot       = prose.NewTable("as root")
	inBackground = prose.NewTable("in the background")
)

// unwanted returns why a label does not ask for its command. verb is the clause that governs it.
func unwanted(tokens, verb prose.Tokens) string {
	switch {
	case words.Checks.Opens(verb):
		if words.Negations.In(tokens) && usage.In(tokens) {
			return onlyMentioned
		}
	case words.Withdrawals.In(tokens), words.Negations.In(tokens.Without(no)):
		return onlyMentioned
	case tokens[0].Key == "for" && len(tokens) > 1 && !words.Statements.Opens(tokens[1:]), tokens[0].Key == "to":
		return isConditional
	case !asks(verb) && (speakers.Opens(tokens) || words.Narration.In(tokens) || words.Negations.In(tokens) || words.Statements.Opens(tokens) && len(tokens) > 5):
		return onlyMentioned
	}
	return ""
}

var (
	no       = prose.NewTable("no")
	speakers = prose.NewTable("i, we")
	usage    = prose.NewTable("run, runs, execute, executes, use, uses, call, calls, invoke, invokes")
	// mechanical are the judgements that a command with one of these words makes by itself.
	mechanical = map[string]string{"fix": "fmt fix format", "wait": "sleep wait", "compare": "diff cmp"}
	fileName   = regexp.MustCompile(`^[~.$\w-]*(/[\w.-]+)+/?$|^[\w-]*\.[a-z]{1,10}$`)
)

func isPath(token prose.Token) bool { return fileName.MatchString(token.Text) }

// notACommand returns why the code after a label is something to read or write, if it is.
func notACommand(tokens prose.Tokens, code string) string {
	const isData = "its code is not a command to run"
	path := !strings.ContainsAny(code, " \n")
	says := func(word string) bool { return strings.Contains(code, word) }
	elsewhere := func(token prose.Token) bool { return isPath(token) && !strings.Contains(code, token.Text) }
	switch {
	case words.Judgements.Opens(tokens) && !slices.ContainsFunc(strings.Fields(mechanical[tokens[0].Key]), says):
		return hasMoreWork
	case words.Edits.Opens(tokens) && (path || words.Content.In(tokens) && tokens[0].Key != "set" && !says(">") || slices.ContainsFunc(tokens, elsewhere)):
		return isData
	case len(tokens) > 1 && (words.Edits.Opens(tokens) && tokens[1].Key == "from" && tokens[0].Key != "update" || tokens[0].Key == "line"):
		return isData
	case len(tokens) == 1 && isPath(tokens[0]), path && words.Existence.In(tokens):
		return isData
	case words.DataNouns.Ends(tokens) && !words.Obligations.In(tokens) && (!acts(tokens) || words.DataNouns.Is(tokens) || withMessage.In(tokens)):
		return isData
	}
	return ""
}

var withMessage = prose.NewTable("message, title, subject")
