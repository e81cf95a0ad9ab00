// Package words is the vocabulary of the grammar of steps. "`" stands for any code span.
package words

import "agent-runner/steps/internal/prose"

var table = prose.NewTable

// After an article or a plain verb, a noun is any word that is not here. The grammar accepts these only where it names them.
var (
	// Function words are those that English builds negations, conditions, times and accounts from.
	Function = table(`a, an, the, this, that, these, those, my, our, your, his, her, its, their, all, both, each, every, any, some, another, other, others, such,
		no, not, never, none, nothing, nobody, neither, nor, cannot, dont, non, nope, nicht, nie, niet, pas, nunca, kein, keine, geen, aucun, ingen, without, except, excepting, excluding, instead, rather, than,
		i, me, myself, we, us, you, yourself, he, she, him, it, they, them, someone, somebody, anyone, anybody, everyone, everybody, something, anything, everything,
		who, whom, whose, what, which, why, how, where, wherever, whatever, whichever, whoever, there, here, elsewhere, somewhere, anywhere, nowhere,
		if, unless, when, whenever, once, until, till, while, whilst, whether, provided, providing, assuming, supposing, depending, given, pending, lest, iff,
		because, since, so, though, although, however, but, or, either, else, otherwise, only, even, just, also, too, like, unlike, versus, vs, barring,
		about, above, across, after, against, along, among, around, as, at, before, behind, below, beside, besides, between, beyond, by, despite, during,
		for, from, in, inside, into, of, off, on, onto, out, outside, over, per, through, to, toward, under, up, upon, using, via, with, within, away, back,
		am, is, are, was, were, be, been, being, has, have, had, do, does, did, done, can, could, may, might, must, shall, should, will, would, ought,
		need, needs, want, wants, says, said, contains, reads, looks, seems, means, ran, got, went, took, broke, gave, made, became, saw,
		now, later, soon, yet, already, still, again, ago, ever, always, often, seldom, sometimes, sometime, someday, twice, thrice, times, afterwards,
		beforehand, earlier, meanwhile, today, tonight, tomorrow, yesterday, overnight, maybe, perhaps, please, etc, e.g, eg, i.e, anymore,
		monday, tuesday, wednesday, thursday, friday, saturday, sunday, weekend, week, month, quarter, year, sprint, night, morning, evening, hour, day`)
	// Reserved nouns and adjectives say that a command is an option, a danger, or a person's business.
	Reserved = table(`optional, alternative, alternate, option, fallback, workaround, emergency, emergencies, resort, example, examples, reference,
		manual, hand, interactive, human, humans, approval, sign-off, signoff, consent, go-ahead, confirmation, caution, care, risk,
		danger, dangerous, destructive, irreversible, unsafe, forbidden, obsolete, deprecated, banned, hazard, footgun, footguns, blocker, culprit, approach, permission,
		unnecessary, skip, avoid, tbd, todo, wip, future, follow-up, n/a, outage, incident, disaster, loss, mess, troubleshooting, windows, mac, macos`)
	// Stances describe a run other than the one that is asked for. They matter in a label that has no verb.
	Stances = table(`old, older, former, previous, prior, last, legacy, original, past, bad, wrong, broken, flaky, known, stale, risky, bogus, invalid, unwanted,
		sample, typical, possible, potential, extra, bonus, draft, remote, production, prod, staging, live, ci, cloud, server-side, nightly, red`)
	// Lookalikes end in "ed", "ing" or "ly", and are nouns.
	Lookalikes = table(`seed, feed, speed, embed, sed, ping, string, staging, logging, routing, linting, formatting, testing, billing, tooling, packaging,
		assembly, family, reply, apply, supply, anomaly, nightly, daily, fly, read-only, readonly, previously, newly`)
)
