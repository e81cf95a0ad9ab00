package grammar

import (
	"slices"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// Doubt returns the word by which a label that fits may still only present its command.
func Doubt(label prose.Tokens) (prose.Token, bool) {
	last := label[len(label)-1]
	switch {
	case last.Role == prose.ProjectVerb:
		return last, false
	case len(label) == 1, label.Fit(Verb), words.Titles.Is(label):
		return last, words.Captions.Has(last) && !last.Echoed
	case aboutText(label), describes(label):
		return last, true
	case provisos.In(label):
		return provisos.Find(label)[0], true
	}
	return verbAsNoun(label)
}

// provisos are the conditions that are made of nouns.
var provisos = w("subject to, prior to, permitting, contingent, post release, post merge, post deploy")

// Spares opens a label that asks for nothing to be taken away.
var Spares = anyOf(words.Checks, words.Routine, w("show, list, view, display, print, get, read, find, identify, determine, inspect, examine, describe"))

// States reports whether a label says that all is well, with no verb that can only ask for it.
func States(label prose.Tokens) bool {
	first := label[0]
	noun := words.AlsoNouns.Has(first) && !words.Runs.Has(first) || words.Activities.Has(first) && !words.Checks.Has(first)
	return label.Fit(Success) && (noun || label.Longest(Verb) == 0)
}

// TakesStance reports whether words say that something is old, wrong or elsewhere, and the script does not.
func TakesStance(tokens prose.Tokens) bool {
	return slices.ContainsFunc(tokens, func(t prose.Token) bool { return words.Stances.Has(t) && !t.Echoed })
}

var (
	handles = anyOf(words.Actions, words.Edits, words.Removals, words.Checks)
	// handling makes the command the object of a verb that does not run it, as in "Read the script".
	handling     = seq(anyOf(handles, w("lint, format")), opt(w("for")), determiner, opt(prose.One(isNoun)), anyOf(words.Selves, answers))
	answers      = w("cause, reason, answer, offender, offenders, suspect, suspects")
	handlingThis = seq(handles, opt(w("for, if, whether, that")), w("this, these"))
	// keepers hold a command to run it some other time, and receivers are tested by giving them one.
	keepers   = w("cron job, cron entry, cronjob, timer, alias, the hook, a hook")
	receivers = w("guard with, guard using, hook with, hook using, parser with, parser using, filter with, sandbox with")
	readings  = w("output, log, result, error, line, value, name, number, list, content, id, ip, url, hash, commit, head, top, section, it, them")
	ends      = w("kill, stop")
)

// aboutText reports whether a label's object may be the command itself, or a place to put it.
func aboutText(label prose.Tokens) bool {
	verb := label[0]
	isObject := func(n int) bool {
		return n > 0 && (n == len(label) || !isNoun(label[n])) && !slices.ContainsFunc(label[1:n], isEchoed)
	}
	known := func(t prose.Token) bool { return isThing(t) || lists(readings, t) }
	switch {
	case isObject(label.Longest(handling)), isObject(label.Longest(handlingThis)), receivers.In(label):
		return true
	case slices.ContainsFunc(label, isEchoed):
		return false
	case keepers.In(label) && !words.Runs.Has(verb), ends.Has(verb) && label[len(label)-1].Key == "process":
		return true
	}
	return (words.Passers.Has(verb) || words.Edits.Has(verb)) && !slices.ContainsFunc(label[1:], known)
}

var (
	// wanting ends a label whose command completes it, as in "Check that CI uses:".
	wanting = w(`uses, calls, runs, invokes, executes, shows, prints, contains, includes, lists, blocks, rejects, refuses, mentions, safe,
		to run, to execute, the rollback, from the script, in the script`)
	itRuns = seq(Verb, opt(w("that")), w("it, they"), opt(w("still")), wanting)
	habits = w("builds with, builds using, builds via, builds by")
)

// describes reports whether a label tells of a run other than this one, or asks for someone's leave.
func describes(label prose.Tokens) bool {
	switch {
	case wanting.Ends(label):
		return !label[len(label)-1].Echoed && !label.Fit(itRuns)
	case label[0].Key == "check" && label[1].Key == "with":
		return len(label) > 2 && !slices.ContainsFunc(label[2:], isEchoed)
	case label[0].Key == "to":
		return words.Stances.In(label)
	}
	return label.Longest(Verb) == 0 && habits.In(label)
}

var (
	// gathers are the verbs whose plain object is a trace, as in "Capture logs".
	gathers = w("list, capture, dump, count, search, scan, query, export, download, tail")
	// specimens are what a test is given, as in "Test data".
	specimens = w("data, input, payload, fixture, case, string, vector, file")
	// finite verbs make a subject of the words before them, as in "Test suite was green".
	finite = w("was, were, has, have, didn't, did")
)

// verbAsNoun looks at a verb that may be a noun. With no article after it, only a known object shows that it is not.
func verbAsNoun(label prose.Tokens) (prose.Token, bool) {
	n := 1
	for n < len(label) && isNoun(label[n]) && !label[n:].Fit(here) {
		n++
	}
	verb, first, head := label[0], label[1], label[n-1]
	runs := words.Runs.Has(verb)
	switch {
	case !words.AlsoNouns.Has(verb), label.Longest(Verb) >= n:
		return head, false
	case first.Key == "next", first.Key == "last", serial.MatchString(first.Key) && n == 2:
		return first, !first.Echoed
	case verb.Key == "commit" && verb.Echoed:
		return first, lists(words.Traces, first) && n == 2
	case words.Removals.Has(verb) && strings.HasSuffix(head.Key, "ing"), verb.Key == "test" && lists(specimens, head), finite.Opens(label[n:]):
		return head, true
	case words.Captions.Has(verb) && !gathers.Has(verb) && !slices.ContainsFunc(label, isEchoed) && lists(words.Activities, head):
		return head, true
	case lists(words.Traces, head):
		qualified := n > 2 && (runs || verb.Echoed && isThing(first) && !lists(words.Traces, first))
		return head, !qualified && !gathers.Has(verb) && (!runs || !words.Selves.Has(head))
	}
	return head, !isThing(head) && (!runs || !slices.ContainsFunc(label[1:n], isThing))
}
