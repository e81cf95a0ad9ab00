package grammar

import (
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

// The forms in this file set code aside. They are as closed as a request, since a wrong one would pass over work.
var (
	forbids = w(`do not, don't, dont, never, must not, mustn't, should not, shouldn't, you must not, you should not, no need to, there is no need to,
		make sure not to, be careful not to, be sure not to, remember not to`)
	runIt = anyOf(words.Runs, w("use, call"))
	ever  = many(w("yet, here, now, for now, ever, again, afterwards, first, at all, at any point, on this host"))
	// Prohibition forbids the code that it names.
	Prohibition = seq(opt(w("but, please")), anyOf(seq(forbids, opt(runIt)), w("avoid, avoid running, skip, no need for")), code, many(seq(w("or, nor"), code)), ever)
	// Contrast names code that the step's command is not.
	Contrast = seq(w("not, but not, instead of, rather than, without"), code)
	// forbidding forbids the code that follows it.
	forbidding = seq(opt(w("please")), forbids, runIt, opt(opt(w("any of")), w("this, these, it, the following"), opt(w("command, commands"))), ever)

	// Dismissal calls a step off.
	Dismissal = anyOf(forbidding, tick, w(`done, already done, done already, completed, already completed, already ran, already run, skip, skip this, skipped,
		not needed, no longer needed, not required, not necessary, obsolete, cancelled, canceled, superseded, ❌, ✗, ✘, 🚫, ⛔`))
	// tick may mean "done", or be a bullet.
	tick = w("✅, ✓, ✔, ☑")
	// Sign is a dismissal that needs no colon after it.
	Sign = anyOf(tick, w("❌, ✗, ✘, 🚫, ⛔"))
	// Account tells of code that has been run.
	Account = seq(anyOf(seq(w("i, we"), opt(w("previously, already"))), w("previously, already")), w("ran"), code, opt(w("yesterday, earlier, already")))
	// Reference shows the code that follows it.
	Reference = w("for reference, for reference only")

	failing = seq(opt(anyOf(stage, code, seq(w("any, a, the"), prose.UpTo(2, prose.One(isTopic)), words.Activities), w("they, anything, something, any, either, any of these, any step, any test, any check"), seq(w("step"), number))), opt(w("still")),
		w("fails, fail, failed, breaks, errors, red, is red, goes red, goes wrong, doesn't work, does not work, doesn't pass, does not pass"))
	// OnFailure opens a remedy.
	OnFailure = anyOf(seq(w("if"), failing), w("on failure, on error, upon failure, in case of failure, failing that"))
	// Mishap opens a remedy within expected text, where its words are free.
	Mishap = seq(w("if"), anyOf(w("not, it doesn't, it does not, different"), seq(opt(w("any, either, a new")), opt(object), many(prose.One(isNoun)), anyOf(words.Troubles, w("fires, complains, breaks, appears, differs")))))
	// Otherwise is OnFailure directly after a command.
	Otherwise = w("otherwise, or else")
	// Undoing is a label for a way back.
	Undoing = w("rollback, roll back, rollback plan, rollback steps, to roll back, to rollback, undo, to undo, to revert, to back out")
	// Remedy is a clause of what to do after a failure.
	Remedy = seq(many(words.Fillers), anyOf(
		seq(opt(anyOf(RunVerb, UseVerb, Means)), code, Tail),
		seq(anyOf(Verb, words.Uses, words.Reports, w("fix, investigate, debug, retry, repeat, abort, paste, tell, ask, read, revert")), opt(object), adjuncts),
		w("do not continue, do not proceed, don't continue, don't proceed"),
	))
)

var (
	name  = prose.One(func(t prose.Token) bool { return t.Role >= prose.Ours })
	names = seq(name, many(name, number, w("or, lts, release, x")), opt(w("only, host, hosts, side, box, machine, specific")), opt(w("only")))
	// Except turns a tag round.
	Except = w("not, never, skip, skipped, except, unless, non, do not run, don't run")
	// Tag says whom a step is for.
	Tag = seq(opt(anyOf(Except, w("only, run, run only, only run, if, when, if you are, if you're"))), opt(w("on, for")), opt(w("the")), names)
	// OnHost is a tag within a clause.
	OnHost = seq(opt(w("only")), w("on"), names)
	// TagLabel may stand before a tag.
	TagLabel = w("host, agent, owner, os, platform, who, assigned to")
)
