package steps

import (
	"regexp"
	"slices"
	"strings"

	"agent-runner/steps/internal/grammar"
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/script"
	"agent-runner/steps/internal/words"
)

// action takes a clause whose code span stands in a command's place.
func (r *parser) action(w *walk, clauses []prose.Clause) int {
	c := clauses[0]
	at := commandAt(c.Tokens)
	if at < 0 || w.inner || c.Joint == prose.Tail {
		return 0
	}
	code := strings.TrimPrefix(c.Tokens[at].Text, "$ ")
	before, after := echo(c.Tokens[:at], code), echo(c.Tokens[at+1:], code)
	shape := r.shapeOf(code)
	whole := shape == script.Known || shape == script.Possible && strings.Contains(code, " ")
	switch {
	case before.Only(words.Fillers) && r.standsBare(w, c, code, after):
	case before.Fit(grammar.RunVerb) && shape >= script.Name, before.Fit(grammar.UseVerb) && shape >= script.Possible:
	case before.Fit(grammar.CheckThat) && shape >= script.Possible && (after.Longest(grammar.Stated) > 0 || allSucceed(after, clauses[1:])):
	case len(before) > 0 && whole && (before.Fit(grammar.Means) || r.abuts(before, code, after)):
		w.pending = append(w.pending, phrase{Clause: prose.Clause{Joint: c.Joint, Tokens: before}, position: r.position})
		c.Joint = prose.Colon
	default:
		return 0
	}
	if w.noted || w.before == leadsToAside {
		r.cannotPlace(r.position, c.Tokens[0])
	}
	if c.Joint == prose.Colon || c.Joint == prose.Arrow {
		w.leadOn()
	}
	r.worded = r.worded || len(c.Tokens) > 1
	r.asked = r.asked || !before.Only(words.Fillers)
	r.instead = r.instead || insteadWord.In(c.Tokens)
	r.take(w.scope, c.Joint, code, r.line+strings.Count(r.text[:c.Tokens[at].Start], "\n"))
	w.last = commandRole
	if !after.Fit(grammar.Contrast) {
		after = after[after.Longest(grammar.Tail):]
	}
	if len(after) == 0 {
		r.asides(w, c)
		return 1
	}
	own := len(c.Asides)
	for own > 0 && c.Asides[own-1].Start > after[0].Start {
		own--
	}
	r.asides(w, prose.Clause{Asides: c.Asides[:own]})
	clauses[0] = prose.Clause{Joint: prose.Tail, Tokens: after, Asides: c.Asides[own:]}
	return rewritten
}

// allSucceed reports whether success is claimed after a span, or after the list of spans that it starts.
func allSucceed(after prose.Tokens, rest []prose.Clause) bool {
	for _, c := range rest {
		if len(after) > 0 || c.Joint != prose.And && c.Joint != prose.Comma || !anyCode.Opens(c.Tokens) {
			break
		}
		after = c.Tokens[1:]
	}
	return after.Fit(grammar.Success)
}

// commandAt returns the position of the span that may be a clause's command: the first, unless a later one follows "with".
func commandAt(tokens prose.Tokens) int {
	first := tokens.Index(prose.Code)
	if first <= 0 || tokens[:first].Fit(grammar.RunVerb) {
		return first
	}
	for i := first; i < len(tokens); i++ {
		if tokens[i].Kind == prose.Code && tokens[:i].Fit(grammar.Means) {
			return i
		}
	}
	return first
}

var insteadWord = prose.NewTable("instead")

var examines = prose.NewTable("test, retest, validate, lint, format, benchmark, reproduce")

// abuts reports whether a label ends at its command with no colon, as in "**Build** `make`" and "Run the tests `make test`".
func (r *parser) abuts(label prose.Tokens, code string, after prose.Tokens) bool {
	if !label.Fit(grammar.Harmless) {
		return false
	}
	bold := strings.HasPrefix(r.text[label[len(label)-1].End:], "**")
	named := examines.Opens(label) && !label[0].Echoed // "Test the process `node server.js`"
	return bold || !named && len(label) > 1 && len(after) == 0 && strings.Contains(code, " ") && label[len(label)-1:].Fit(grammar.Thing)
}

func (r *parser) shapeOf(code string) script.Shape {
	if _, ok := r.functions[code]; ok {
		return script.Known
	}
	return script.ShapeOf(code)
}

// standsBare reports whether a span with no verb before it is in a command's place.
func (r *parser) standsBare(w *walk, c prose.Clause, code string, after prose.Tokens) bool {
	shape := r.shapeOf(code)
	told := c.Joint == prose.Colon && w.last == labelRole && len(w.pending) > 0 && w.pending[len(w.pending)-1].Tokens.Fit(grammar.RunVerb)
	// Output does not pass, so in "`a` → ok; `b` passes" the second span is a command.
	mayBeOutput := w.expecting && w.last != labelRole && c.Joint != prose.Then && (w.announced || !after.Fit(grammar.Success))
	listed := c.Joint == prose.And || c.Joint == prose.Comma
	switch {
	case shape == script.Data, w.LeadsIn && len(w.Clauses) == 1 && isPath(code):
		return false // "`deploy.sh`:" names the file whose text follows
	case shape == script.Name && !told && (w.parent != nil || len(w.pending) > 0 || len(r.found) > 0):
		return false
	case listed && w.last > remarkRole:
		return false // it goes on with a list of nouns
	case w.last == commandRole && c.Joint == prose.Colon, mayBeOutput && shape != script.Known && !r.ranBefore(code):
		r.stop(code, "it is unclear whether "+quote(code)+" is a command or output")
	}
	return true
}

// ranBefore reports whether the step's last command starts with the same program as code.
func (r *parser) ranBefore(code string) bool {
	program, _, _ := strings.Cut(code, " ")
	return len(r.found) > 0 && strings.HasPrefix(r.found[len(r.found)-1].script, program+" ")
}

// bracketedCommand takes the command in "Run the tests (`cargo test`)".
func (r *parser) bracketedCommand(w *walk, c prose.Clause) bool {
	if w.inner || len(c.Asides) != 1 || len(c.Tokens) == 0 || w.LeadsIn {
		return false
	}
	inner := prose.Join(c.Asides[0].Clauses)
	if len(inner) != 1 || inner[0].Kind != prose.Code || r.shapeOf(inner[0].Text) < script.Possible || !strings.Contains(inner[0].Text, " ") {
		return false
	}
	if len(c.Asides[0].Clauses[0].Asides) > 0 || len(c.Asides[0].Clauses) > 1 {
		return false
	}
	// In "Stop the daemon (`node server.js`)" the brackets say which one.
	if label := echo(opening(c), inner[0].Text); len(label) > 0 && !label[0].Echoed && !label.Fit(grammar.Harmless) && !words.Checks.Opens(label) {
		r.stop(label[0].Text, "it is unclear whether "+quote(inner[0].Text)+" is its command, or names what it is about")
	}
	r.worded = true
	w.pending = append(w.pending, phrase{Clause: c, position: r.position, leadsIn: true})
	r.take(w.scope, prose.Colon, inner[0].Text, r.line)
	w.last = commandRole
	return true
}

// take adds a command to the step. joint is how it is joined to the words before it.
func (r *parser) take(s *scope, joint prose.Joint, code string, line int) {
	r.found = append(r.found, found{script: code, line: line})
	for at := s; at != nil; at = at.parent {
		if at.opener != "" {
			r.stop(at.opener, "it is unclear whether "+quote(code)+" belongs to what is set aside before it")
		}
	}
	r.labels(s, joint, code)
	s.commands++
	s.expecting, s.announced = false, false
}

// offer keeps a command that follows "run" in words that were not understood, so that an agent can ask for it.
func (r *parser) offer(w *walk, tokens prose.Tokens) {
	for i := 1; i < len(tokens) && !w.inner && !words.Negations.In(tokens[:i]); i++ {
		if tokens[i].Kind == prose.Code && tokens[i-1:i].Fit(grammar.RunVerb) && r.shapeOf(tokens[i].Text) >= script.Possible {
			r.cannotPlace(r.position, tokens[:i].Unplaced(grammar.Label))
			r.found = append(r.found, found{script: tokens[i].Text, line: r.line})
		}
	}
}

// echo marks the tokens that a script holds too.
func echo(tokens prose.Tokens, code string) prose.Tokens {
	code = code[:min(len(code), maxEchoed)]
	if strings.Contains(code, "#") {
		code = shellComment.ReplaceAllString(code, "")
	}
	code = strings.ToLower(code + "\n" + strings.Join(hump.FindAllString(code, -1), " "))
	tokens = slices.Clone(tokens)
	for i, token := range tokens {
		word := strings.Trim(strings.ToLower(token.Text), "/")
		if len(word) > 3 {
			word = strings.TrimSuffix(word, "s")
		}
		tokens[i].Echoed = word != "" && holdsWord(code, word) ||
			slices.ContainsFunc(words.Doers[token.Key], func(program string) bool { return holdsWord(code, program) })
	}
	return tokens
}

var (
	shellComment = regexp.MustCompile(`(^|\s)#.*`)
	// hump is a word within a name such as "BookTest".
	hump = regexp.MustCompile(`[A-Z][a-z]+`)
)

// maxEchoed keeps a huge script from being searched for each word.
const maxEchoed = 8 << 10

func holdsWord(text, word string) bool {
	isLetter := func(at int) bool { return at >= 0 && at < len(text) && text[at] >= 'a' && text[at] <= 'z' }
	for from := 0; ; from++ {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		from += at
		end := from + len(word)
		if !isLetter(from-1) && (!isLetter(end) || text[end] == 's' && !isLetter(end+1)) {
			return true
		}
	}
}
