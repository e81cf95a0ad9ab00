package grammar

import (
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

var (
	projectVerb = prose.One(func(t prose.Token) bool { return t.Role == prose.ProjectVerb })
	// Verb is any verb that asks for a command.
	Verb = anyOf(words.Runs, words.Routine, words.Checks, words.Actions, words.Removals, words.Edits, projectVerb)

	manner = anyOf(here, place,
		seq(w("with"), tool),
		seq(w("with no, without, using, via, across, including, off"), Nouns),
		w("cleanly, safely, fully, quickly, directly, globally, recursively, verbosely, together, end to end, end-to-end, from scratch"),
	)
	aim = anyOf(seq(w("for, to, into, from, onto"), anyOf(Nouns, w("it, them"))), seq(w("in"), opt(w("the")), file))

	// claim is what a check establishes.
	claim = anyOf(
		seq(anyOf(object, w("they, nothing, nothing else")), many(place, seq(w("for"), Nouns)), many(w("still, now, all, both, actually")), predicate, many(manner, aim, seq(w("by"), Nouns))),
		seq(w("still, it's, they're"), anyOf(state, Nouns)),
		seq(opt(w("there is, there are")), w("no, zero, no other"), Nouns, opt(w("already, still")), opt(anyOf(predicate, w("left, found"))), many(manner, aim)),
	)
	predicate = anyOf(
		seq(anyOf(succeeds, w("work, works")), opt(well)),
		seq(state, opt(well)),
		seq(w("exist, remain, fail, start, match, broke, changed, regressed, run, build"), opt(well)),
		seq(w("didn't, doesn't, did not, does not"), w("break, regress, crash, change, affect, leak"), opt(anyOf(object, w("anything")))),
		seq(w("can"), anyOf(seq(Verb, opt(object)), seq(w("be"), state))),
		seq(w("come, comes, came"), opt(w("back")), w("up")),
		seq(w("is, are, was, were, has been, have been"), opt(w("not, still, now, no longer")), anyOf(state, Nouns, w("up, up to date, in sync, in place, there")), opt(well)),
		seq(w("has, have, match"), opt(w("no")), Nouns),
		seq(prose.One(isPresentTense), opt(w("up")), opt(object), opt(well)),
	)
	state = prose.One(func(t prose.Token) bool { return isNoun(t) && endsIn(t, "ed") })
	check = seq(words.Checks, opt(w("that, if, whether")), claim)
	// inquiry asks for a number or a list, so that the command cannot be its answer.
	inquiry = seq(anyOf(words.Checks, w("find out, identify, determine, see, show, list")),
		anyOf(seq(w("how many, how much"), Nouns), seq(w("which"), many(kind), plural), seq(opt(determiner), many(kind), plural, w("that"))), predicate, many(manner))
	plural = prose.One(func(t prose.Token) bool { return inflects(t, words.Things) })

	// Purpose says why.
	Purpose = anyOf(
		seq(w("to, in order to"), anyOf(Verb, w("see, catch, pick up, identify, detect, establish, make")), opt(opt(w("for")), opt(w("any")), object), many(manner, aim)),
		seq(w("to, in order to"), anyOf(check, seq(w("see, see if, see whether, see that, watch"), claim))),
		seq(w("so, so that"), claim),
	)
	adjuncts = many(manner, aim, Purpose)

	// Harmless is a label that plainly names the command beside it, however loosely the two are joined.
	Harmless = seq(many(words.Fillers), anyOf(
		seq(words.Runs, opt(object, opt(w("for"), Nouns)), many(manner, Purpose)),
		seq(words.Routine, opt(object), adjuncts),
		seq(opt(w("the, all")), opt(w("rollback")), prose.UpTo(4, kind), words.Activities, opt(w("only")), many(here, place, seq(w("for"), Nouns), seq(w("with"), tool))),
		seq(words.Titles, many(here)),
		seq(w("task, phase, part, stage"), number),
	))
	request = anyOf(
		Harmless,
		seq(anyOf(words.Actions, words.Edits, projectVerb), opt(object), adjuncts),
		seq(words.Removals, opt(w("any, only")), Nouns, adjuncts),
		seq(words.Uses, anyOf(pointer, w("the following, the following command, the following commands, this command, these commands")), many(here, Purpose)),
		seq(prose.UpTo(3, kind), kind, w("setup, installation, cleanup, bootstrap, generation"), many(here)),
		seq(w("do"), w("a, an"), prose.UpTo(3, prose.One(isTopic)), words.Activities),
		seq(w("take a, make a"), many(kind), w("backup, snapshot"), opt(w("of"), Nouns), adjuncts),
		// A program's name is a verb for what it does, as in "Tail the log: `tail log`".
		seq(echoed, w("the, a, an, all"), Nouns, adjuncts),
		seq(prose.One(func(t prose.Token) bool { return t.Echoed && t.Key == "wait" }), opt(w("for"), anyOf(tool, w("it, them")), opt(w("to be, to become"), Nouns))),
		seq(prose.One(func(t prose.Token) bool { return t.Echoed && words.Removals.Has(t) }), many(here)),
		seq(words.Checks, opt(w("with, using, via"), echoed), many(here, place)),
		seq(words.Checks, opt(w("for, for any")), object, adjuncts),
		seq(words.Checks, anyOf(Success, w("red"))),
		check, inquiry,
		seq(w("watch"), claim),
		seq(w("make"), opt(object), w("executable")),
	)
	// Goal is a purpose that comes first. Any other than these is an offer, as in "To uninstall:".
	Goal = seq(w("to"), anyOf(seq(anyOf(words.Runs, words.Routine, words.Checks), opt(object), many(manner)), check))
	// Label asks for the command that follows it.
	Label = seq(many(words.Fillers), anyOf(seq(anyOf(request, Goal), opt(means)), criterion))
	means = w("with, using, via, by running, by executing, by calling, by running the following, by running the following command, with the command, using the command, as follows")

	// RunVerb stands directly before a command.
	RunVerb = seq(many(words.Fillers, here), anyOf(words.Runs, w("running")), opt(opt(w("the, this")), opt(w("following")), w("command, script, tests, full, both")))
	// UseVerb does so too, if the command is more than a name.
	UseVerb = seq(many(words.Fillers), words.Uses)
	// Means is a label that ends by saying how, as in "Build with".
	Means = seq(many(words.Fillers), request, anyOf(means, w("run")))
	// CheckThat makes the command the subject of a claim, as in "Check that `make` succeeds".
	CheckThat = seq(many(words.Fillers), words.Checks, opt(w("that")), opt(w("both")))
	// Tail may follow a command.
	Tail = many(here, Purpose, seq(w("on"), ours))
	// Opener starts a sentence if it has a capital letter.
	Opener = anyOf(Verb, words.Uses, words.Fillers, words.Function, words.Reserved, words.Work, words.Reports, Announced, w("then"))
	// Subject is a title that only names things. It needs a request after it.
	Subject = seq(prose.UpTo(4, kind), prose.One(func(t prose.Token) bool { return isTopic(t) && isKnown(t) && !lists(words.Places, t) }))
	// More continues a list of nouns.
	More = seq(Nouns, adjuncts)
)

// isPresentTense reports whether a word can be the verb of a claim, as in "Check that the daemon listens".
func isPresentTense(t prose.Token) bool {
	return t.Kind == prose.Word && endsIn(t, "s") && (isNoun(t) || t.Key == "contains")
}

// Stray returns the word to name when tokens do not fit a form. Any word can be a noun, so unknown words go astray only
// at their end. Where no verb came before them, it is the first that the project would have to add.
func Stray(tokens prose.Tokens, form prose.Rule) prose.Token {
	stray := tokens.Unplaced(form)
	rest := tokens[tokens.Longest(seq(many(words.Fillers), opt(determiner))):]
	known := words.Function.Has(stray) || words.Reserved.Has(stray) || words.Stances.Has(stray)
	if known || len(rest) == 0 || rest.Longest(anyOf(Verb, Label)) > 0 {
		return stray
	}
	return rest[0]
}
