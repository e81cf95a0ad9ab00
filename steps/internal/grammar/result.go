package grammar

import (
	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

var (
	succeeds = anyOf(
		w("pass, passes, succeed, succeeds, compile, compiles, builds, completes, exits 0, runs clean, runs cleanly, runs successfully, starts"),
		seq(w("is, are, be, stay, stays, remain, remains, come back, comes back"), opt(w("all, still")), w("green, clean, ok, passing, successful")),
	)
	faults    = seq(opt(w("new")), opt(w("type, lint, build, compile, compiler, compilation, test, clippy, typescript")), faultNoun, many(seq(w("or"), faultNoun)))
	faultNoun = w("warning, warnings, error, errors, failure, failures, regression, regressions, issues, violations")
	well      = anyOf(w("cleanly, clean, successfully, correctly, properly, as expected, as before"), seq(w("without, with no, with zero, with 0"), faults))
	pronoun   = w("it, this, that, they, which, these, all, both, each, everything, all of these, all of them")
	subject   = anyOf(pronoun, seq(opt(determiner), prose.UpTo(3, prose.One(isTopic)), prose.One(isTopic)))

	// Success says that a command succeeds, which it must anyway.
	Success = success(subject)
	// criterion is Success as a label, where an unknown subject may be a person.
	criterion = success(anyOf(pronoun, seq(opt(determiner), prose.UpTo(3, kind), kind)))
	// Restated is Success as a request.
	Restated = anyOf(seq(opt(CheckThat), Success), seq(CheckThat, w("for no"), faults), seq(CheckThat, pronoun, opt(w("still")), w("work, works")))

	modal  = w("should, must, shall, has to, have to, needs to, need to, ought to, is expected to, are expected to")
	output = anyOf(
		w("it, this, that, they, which, you, we, all, both, each, these, everything, there, all of these"),
		seq(opt(determiner), opt(anyOf(number, w("last, first, exit, new"))), w("output, result, results, response, command, commands, line, tests, test, build, status, code, count, list, stdout")),
	)
	shows = anyOf(words.Outputs, words.Successes, words.Fails, words.Exits, w("see, get, give, produce, create, find, complete, finish, compile, build, succeed, look like, equal"))

	// Count is a number of things, as in "about 12 tests".
	Count = seq(opt(w("about, roughly, around")), number, opt(Nouns))
	// MustFail is a label for a command that must fail.
	MustFail = seq(w("this, it, this command, the following"), modal, w("fail"))
	// Announced opens text that is expected, whatever its words.
	Announced = seq(opt(w("i, we, you")), w("expect, expects, expected, expecting, expectation, pass criteria, success criteria, example output, sample output, typical output, you'll see, you will see"))
	// Demanded opens a sentence about the result, whose end is free.
	Demanded = anyOf(
		seq(opt(output), modal, anyOf(seq(opt(w("now, still, all, both")), shows), seq(w("not"), anyOf(words.Outputs, words.Fails, w("see, find, pass, succeed"))))),
		seq(Fails, w("because")),
	)
	// Fails asks for a failure after a command, as in "confirm that the new test fails".
	Fails = seq(CheckThat, anyOf(pronoun, seq(opt(determiner), prose.UpTo(3, kind), w("test, tests, assertion, assertions, spec, specs, case, cases"))), w("fail, fails"))
	// Stated opens an expectation that counts only if a program can check all of it.
	Stated = anyOf(
		seq(opt(output), modal),
		seq(opt(output), opt(w("will")), w("prints, outputs, shows, says, reports, returns, gives, yields, lists, contains, matches, exits, is clean, is empty, ends with")),
		w("output, stdout, exit, look for"),
	)
)

func success(subject prose.Rule) prose.Rule {
	return seq(anyOf(
		seq(opt(subject), opt(modal), opt(w("all, both, still, now")), succeeds, opt(well)),
		seq(opt(w("there are, there should be, with, must have, should have, has, reports, shows, produces")), w("no, zero, 0"), faults),
		seq(w("nothing, nothing else"), w("fails, failed, breaks, broke, regressed, regresses, is broken")),
		seq(opt(subject), opt(w("all, still")), w("green, clean, passing, valid")),
	), many(place, here, seq(w("with, across, for, on both, on all"), Nouns)))
}
