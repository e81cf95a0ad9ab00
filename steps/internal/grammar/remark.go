package grammar

import (
	"regexp"
	"strings"

	"agent-runner/steps/internal/prose"
	"agent-runner/steps/internal/words"
)

var shortTime = regexp.MustCompile(`^[~<≈]?[\d.–-]+(s|sec|m|min|h)$`)

// tells reports whether a token is a verb such as "builds". What removes is left out: "this wipes the disk" is a warning.
func tells(t prose.Token) bool {
	for _, suffix := range [][2]string{{"s", ""}, {"es", ""}, {"ies", "y"}} {
		stem, found := strings.CutSuffix(t.Key, suffix[0])
		if found && (prose.Tokens{{Key: stem + suffix[1]}}).Fit(does) {
			return true
		}
	}
	return false
}

var (
	does = anyOf(words.Runs, words.Routine, words.Checks, words.Actions, w("create, write, update, produce, cover, call, use, catch, output"))
	it   = anyOf(w("it, this, that, which"), seq(w("the, this"), w("command, script, step")))

	duration = seq(opt(w("about, around, roughly, approx, up to, under")), anyOf(
		prose.One(func(t prose.Token) bool { return shortTime.MatchString(t.Key) }),
		seq(anyOf(number, w("a, a few, several, some")), opt(number), w("while, time, second, seconds, sec, minute, minutes, min, mins, hour, hours")),
	))
	// Aside is a remark that says nothing of what the command does.
	Aside = anyOf(
		seq(many(words.Fillers, here)),
		seq(opt(anyOf(it, Nouns)), opt(w("usually, may, can, will, might, should")), w("takes, take"), duration),
		duration,
		seq(opt(w("all")), prose.One(func(t prose.Token) bool { return numeral.MatchString(t.Key) && strings.Contains(t.Key, "/") })),
		seq(anyOf(it, Nouns), w("is, are"), w("slow, fast, quick, idempotent, harmless, read-only, normal")),
		w("no network needed, read-only, idempotent, thanks, thank you"),
	)
	// Description tells what the command does.
	Description = anyOf(
		seq(opt(it), opt(w("also")), prose.One(tells), anyOf(seq(object, adjuncts), seq(opt(w("that")), claim), seq(w("for"), Nouns))),
		seq(it, w("calls, runs"), code),
		seq(it, w("will"), does, object, adjuncts),
	)
	// Afterword is all that may follow a command, and finds the word at which other words go astray.
	Afterword = anyOf(Aside, Description, Label, Restated)
	// Note may open a remark.
	Note = w("note, nb, fyi, note that")
)
