// Package grammar holds the forms that a clause of a step may take. What fits none of them is not understood, and so does not run.
package grammar

import (
	"regexp"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

var (
	w     = prose.NewTable
	seq   = prose.Seq
	anyOf = prose.Any
	opt   = prose.Opt
	many  = prose.Many
)

var (
	spelling    = regexp.MustCompile(`^[a-z0-9./~$_#-][\w./~$*=:+#@%-]*('s?)?$`)
	numeral     = regexp.MustCompile(`^[~<>≈]?\d[\d.,+–/-]*$`)
	capitalised = regexp.MustCompile(`^[A-Z][a-z]+(['’]s)?$`)
	identifier  = regexp.MustCompile(`[a-zA-Z]\d|\w[./_]\w|^[./]\w|[a-z][A-Z]`)
	document    = regexp.MustCompile(`^[\w./-]+\.(md|json|ya?ml|toml|tsx?|jsx?|py|rs|go|css|html)$|^(README|CHANGELOG)$`)
	// serial matches the number of a run or a commit.
	serial      = regexp.MustCompile(`^#?[\da-f]*\d[\da-f]*$`)
	contraction = w("it's, that's, there's, here's, what's, let's, he's, she's, who's")
)

// isNoun reports whether a token can stand in a noun phrase without changing what is asked.
func isNoun(t prose.Token) bool {
	if t.Kind == prose.Code || t.Kind == prose.Quoted {
		return t.Echoed || !strings.Contains(t.Text, " ")
	}
	closed := words.Function.Has(t) || words.Reserved.Has(t) && !t.Echoed || contraction.Has(t) || isName(t) && strings.HasSuffix(t.Key, "'s")
	return spelling.MatchString(t.Key) && !closed && !endsIn(t, "ly") && t.Role != prose.OtherAgent
}

// isName reports whether a word is spelt like a person's name, and the script does not hold it.
func isName(t prose.Token) bool {
	return capitalised.MatchString(t.Text) && t.Kind == prose.Word && !t.Echoed && t.Role == prose.Ordinary
}

func endsIn(t prose.Token, suffix string) bool {
	return len(t.Key) > len(suffix)+1 && strings.HasSuffix(t.Key, suffix) && !words.Lookalikes.Has(t)
}

// isHead reports whether a noun can end a phrase. "Build failed" tells, and does not ask.
func isHead(t prose.Token) bool {
	return isNoun(t) && !endsIn(t, "ed") && t.Key != "broken" && (t.Echoed || !lists(words.People, t))
}

// isKnown reports whether the vocabulary or the script holds a noun.
func isKnown(t prose.Token) bool {
	listed := lists(words.Things, t) || lists(words.Places, t) || lists(words.Activities, t) || scopes.Has(t)
	return isNoun(t) && (listed || t.Kind != prose.Word || t.Echoed || t.Role == prose.Ours)
}

// isThing reports whether a noun is known, or spelt like an identifier.
func isThing(t prose.Token) bool {
	return isKnown(t) || isNoun(t) && identifier.MatchString(t.Text) && !serial.MatchString(t.Key)
}

// lists reports whether a table has a noun, or its singular.
func lists(table prose.Table, t prose.Token) bool { return table.Has(t) || inflects(t, table) }

// inflects reports whether a word is one that fits a rule, with "s" added.
func inflects(t prose.Token, rule prose.Rule) bool {
	for _, suffix := range [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}} {
		stem, found := strings.CutSuffix(t.Key, suffix[0])
		if found && (prose.Tokens{{Key: stem + suffix[1]}}).Fit(rule) {
			return true
		}
	}
	return false
}

func isEchoed(t prose.Token) bool { return t.Echoed }

// isTopic reports whether a noun can say which thing is meant, without taking a stance on it.
func isTopic(t prose.Token) bool {
	stance := endsIn(t, "ed") || endsIn(t, "ing") || words.Stances.Has(t) || strings.Contains(t.Key, "'")
	return isNoun(t) && (!stance || t.Echoed || scopes.Has(t)) && t.Role != prose.OtherSystem
}

// scopes are the participles that say which tests are meant.
var scopes = w("existing, remaining, focused, targeted, related, affected, automated, changed, shared, updated, generated")

var (
	code   = w("`")
	number = prose.One(func(t prose.Token) bool { return numeral.MatchString(t.Key) })
	echoed = prose.One(func(t prose.Token) bool { return t.Echoed && isNoun(t) })
	// Thing is a known noun, and kind one that may say which tests or build a label without a verb means.
	Thing = prose.One(isThing)
	kind  = prose.One(func(t prose.Token) bool { return isTopic(t) && isKnown(t) })
	file  = prose.One(func(t prose.Token) bool { return document.MatchString(t.Text) })
	ours  = prose.One(func(t prose.Token) bool { return t.Role == prose.Ours })

	determiner = w("the, a, an, all, all the, all of the, both, each, every, some, this, these, those, your, our, its, their, the other, all other")
	// Nouns is a noun phrase.
	Nouns = seq(nouns, many(seq(w("of"), nouns)))
	nouns = seq(opt(determiner), opt(w("next, last")), prose.UpTo(4, modifier), prose.One(isHead))
	// modifier leaves out "next", since "the fix next release" names a time.
	modifier = prose.One(func(t prose.Token) bool { return isNoun(t) && t.Key != "next" && t.Key != "last" })
	// tool is a noun phrase that is no bare name, since "with Priya" may be a person.
	tool    = anyOf(seq(anyOf(determiner, prose.One(isNoun)), Nouns), prose.One(func(t prose.Token) bool { return isHead(t) && !isName(t) }), seq(prose.One(isHead), w("of"), Nouns))
	pointer = w("it, them, this, these, that, both, all, everything, all of these, all of them, each of these, each of the following, all of the following")
	object  = seq(opt(w("only, just")), anyOf(Nouns, pointer), opt(w("below, only, up, back up, out")))
)

var (
	checkout = seq(opt(w("the, your, this")), w("repo, repository, workspace, project, checkout, worktree"))
	root     = anyOf(
		seq(checkout, opt(w("root")), opt(w("directory, dir, folder"))),
		seq(opt(w("the")), w("root directory, top level, top-level directory, same shell")),
		seq(w("the root"), opt(w("directory")), w("of"), checkout),
	)
	// here is a place or manner that holds for every command anyway.
	here = anyOf(
		seq(w("from, in, at, inside, within"), root),
		seq(opt(w("on")), w("this host, this machine, any host, all hosts, both hosts, every host")),
		w(`here, locally, in order, in this order, in sequence, in turn, sequentially, one by one, one at a time, again, first, next, now, last, afterwards,
			too, as well, so far, once more, a second time, one more time, one last time, instead, as usual, as is, as written, exactly, please, required, mandatory, important, quick, fast, slow,
			before pushing, before committing, before moving on, before proceeding, before continuing, automated, everyone, do not skip, don't skip, never skip, stop at the first failure, stop on the first failure,
			stop on first failure, stop at first failure, stop on failure, stopping at the first failure`),
	)
	// Sequel is a condition that the order of the steps meets, if a step comes before it.
	Sequel = anyOf(
		seq(w("after"), anyOf(stage, w("building, testing, pulling, installing"))),
		seq(w("after, once, when"), stage, opt(w("is, are, has, have")), w("done, finished, finishes, finish, complete, completes, completed, built, passes, pass, passed, succeeds, green")),
	)
	stage = anyOf(w("it, that, this"), seq(opt(w("the, all")), w("build, tests, gate, preflight, pull, install, installation, previous step")))

	// place may be elsewhere, unless the script itself names it.
	place = seq(w("in, on, at, from, inside, within, under, against, as"), anyOf(
		seq(opt(determiner), many(nearby), anyOf(echoed, ours, nearby), many(echoed, nearby), opt(w("of"), Nouns)),
		seq(opt(determiner), prose.UpTo(2, prose.One(isTopic)), w("mode, format, features, config, configuration, settings, flags, profile, tests, suite")),
		seq(opt(determiner), w("local"), Nouns),
		w("parallel, isolation, full, verbose"),
	))
	nearby = w(`new, current, local, whole, entire, changed, code, codebase, source, sources, tree, output, log, logs, file, files, directory, folder, branch, module, crate, package, namespace,
		modified, existing, specs, top, end`)
)
