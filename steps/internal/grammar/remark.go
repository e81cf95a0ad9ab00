package grammar

import (
	"regexp"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

var shortTime = regexp.MustCompile(`^[~<≈]?[\d.–-]+(s|sec|m|min|h)$`)

var (
	// does leaves out what removes: "this wipes the disk" is a warning.
	does = anyOf(words.Runs, words.Routine, words.Checks, words.Actions, w("create, write, update, produce, cover, call, use, catch, output"))
	it   = anyOf(w("it, this, that, which"), seq(w("the, this"), w("command, script, step")))

	tells = prose.One(func(t prose.Token) bool { return inflects(t, does) })

	duration = seq(opt(w("about, around, roughly, approx, up to, under")), anyOf(
		prose.One(func(t prose.Token) bool { return shortTime.MatchString(t.Key) }),
		seq(anyOf(number, w("a, a few, several, some")), opt(number), w("while, time, second, seconds, sec, minute, minutes, min, mins, hour, hours")),
	))
	// Measure is a time or a score. Before a command, it is the record of a run.
	Measure = anyOf(duration, seq(opt(w("all")), prose.One(func(t prose.Token) bool { return numeral.MatchString(t.Key) && strings.Contains(t.Key, "/") })))
	// Aside is a remark that says nothing of what the command does.
	Aside = anyOf(
		seq(many(words.Fillers, here)),
		seq(opt(anyOf(it, Nouns)), opt(w("usually, may, can, will, might, should")), w("takes, take"), duration),
		Measure,
		seq(anyOf(it, Nouns), w("is, are"), w("slow, fast, quick, idempotent, harmless, read-only, normal")),
		w("no network needed, read-only, idempotent, thanks, thank you"),
	)
	// Description tells what the command does.
	Description = anyOf(
		seq(opt(it), opt(w("also")), tells, anyOf(seq(object, adjuncts), seq(opt(w("that")), claim), seq(w("for"), Nouns))),
		seq(opt(it), w("creates, writes, generates, produces"), object, w("in, at, under"), code),
		seq(it, w("calls, runs"), code),
		seq(it, w("will"), does, object, adjuncts),
	)
	// Gloss only names things, as in "(unit tests)".
	Gloss = seq(many(w("the, all, both, of, for"), number, kind), kind)
	// Cause says why a command is to fail.
	Cause = seq(prose.UpTo(4, prose.One(isNoun)), anyOf(words.Troubles, w("missing, absent, not implemented, doesn't exist, does not exist")), opt(w("yet")))
	// Instance follows a noun of a label.
	Instance = seq(w("such as, including"), Nouns)
	// Statement opens a sentence that tells, and does not ask.
	Statement = seq(anyOf(w("the, a, an, all, both, each, every, any, no"), code, seq(opt(prose.One(isTopic)), Thing)), many(prose.One(isNoun), code, w("of, the, in, for, from, to, still, now, already, only")),
		anyOf(w("is, are, isn't, aren't, has, have, will, should, doesn't, does, exist, pass, remain, reads"), prose.One(isPresentTense)))
	// Afterword is all that may follow a command, and finds the word at which other words go astray.
	Afterword = anyOf(Aside, Description, Label, Restated)
	// Note may open a remark.
	Note = w("note, nb, fyi, note that")
)
