package words

// Words that keep a command from running.
var (
	// ManualTags hand a step to an agent.
	ManualTags = table(`manual, manual step, manually, by hand, manual only, human`)
	// Approvals await a person.
	Approvals = table(`manual, manually, by hand, operator, human, humans, approval, approved, approves, approve, sign-off, signoff, signs off,
		signed off, go-ahead, green light, ask first, confirmation, confirms, authorized, authorised, consent, maintainer, maintainers, admin only,
		with permission, interactive, interactively, on request, okays`)
	// Conditions make a step depend on something.
	Conditions = table(`if, unless, when, whenever, once, until, in case, provided, assuming, depending, should you, should it, should the,
		optional, optionally, opt, as needed, as necessary, as required, as appropriate, where needed, where applicable, where possible, maybe, perhaps,
		possibly, either, or, alternatively, alternative, option, you can, you could, you may, you might, feel free, only run, only do, only use, only execute, run after, only after, only for,
		only in, only on, only with, only needed, only necessary, pending, blocked, on hold, tbd, nice to have, time permitting, bonus, ?`)
	// Sequences are the openers and words of a condition that the order of steps already meets.
	Sequences = table(`once, when, after`)
	// Progress completes a sequence, as in "once the build has finished".
	Progress = table(`the, it, it's, that, that's, this, build, builds, building, tests, test, testing, gate, preflight, iso, pull, pulling, previous, above, step,
		is, are, has, have, done, finished, finishes, finish, complete, completes, completed, built, passes, pass, passed, succeeds, green`)
	// Prohibitions forbid what follows.
	Prohibitions = table(`do not, don't, dont, never, not, avoid, skip, omit, no need, must not, mustn't, should not, shouldn't, you must not,
		you should not, you don't, you do not, refrain from, hold off, stop running, stop using, under no circumstances, no longer, there is no need,
		there's no need, make sure not to, be careful not to, be sure not to, remember not to, forbidden, ❌, ✗, ✘, 🚫, ⛔, 🛑`)
	// Contrasts set aside their own clause and no more.
	Contrasts = table(`instead of, rather than, without, as opposed to, in place of`)
	// Dismissals, as a whole clause, call a step off.
	Dismissals = table(`done, already done, done already, completed, already completed, finished, already ran, already run, skip, skipped,
		not needed, no longer needed, not required, not necessary, unnecessary, obsolete, cancelled, canceled, dropped, withdrawn, superseded,
		n/a, do not run, don't run, never run, do not execute, never, avoid, forbidden, ✅, ✓, ✔, ☑, ❌, ✗, ✘, 🚫, ⛔, 🛑`)
	// Pointers may pad a dismissal, as in "do not run any of these yet".
	Pointers = table(`this, these, it, them, that, the, any, of, following, below, step, steps, one, command, commands, yet, for now, ever`)
	// Withdrawals anywhere in a remark or label leave it open whether the command is wanted.
	Withdrawals = table(`already, done, ran, was run, were run, been run, skip, skipped, ignore, disregard, for reference, reference only, example,
		examples, e.g, eg, such as, something like, illustration, sample, template, fyi, for information, for the record, unnecessary, obsolete,
		deprecated, superseded, cancelled, canceled, disabled, later, tomorrow, tonight, next time, next week, future, eventually, someday, deferred,
		postponed, wip, draft, dangerous, destructive, wrong, avoid, forbidden, prohibited, banned, off limits, rollback, roll back, fallback, workaround,
		danger, unsafe, off-limits, out of scope, leave out, leave this, leave it, exclude, stay away, removed, nope, idea, suggestion, one of,
		any of, useful, handy, backup plan, needs review, debugging, after a failure, myself, on my side, my end,
		backlog, parked, proposal, proposed, stretch, follow-up, followup, separate pr, separate entry, leave for, quick fix, monday, tuesday, wednesday,
		thursday, friday, saturday, sunday, weekend,
		last resort, emergency, troubleshooting, recovery, on failure, ✅, ✓, ✔, ☑, ❌, ✗, ✘, 🚫, ⛔, 🛑`)
	// Negations deny.
	Negations = table(`not, never, don't, dont, doesn't, didn't, won't, isn't, aren't, wasn't, shouldn't, mustn't, can't, cannot, needn't,
		nobody, nothing, neither, nor, none, no`)
	// Necessity makes a negation or condition in a remark concern the running of the step.
	Necessity = table(`run, runs, running, execute, executed, do this, do it, do that, needed, necessary, required, applies, apply, applicable,
		only, yet, now, here, today, anymore, ready, safe, work, step, optional, until, before`)
	// Narration marks a label as an account of something, unless it opens with an action.
	Narration = table(`i've, i'll, we've, we'll, he, she, they, was, were, had, has, did, used, tried, would, could, might, may, can, will,
		runs, calls, does, uses, executes, invokes, previously, earlier, yesterday, formerly, originally, last time, last run, old, previous, legacy,
		before, failed, passed, broke, broken, bad, caused, crashed, triggered, verified, tested, executed, checked, equivalent, same as, like,
		under the hood, internally, known issue, background, history, took, happened, how to, undo, to run, to do, by, away, got,
		says, say, said, contains, reads, contents, my, current code, currently, here is, here's, transcript`)
	// Times make "next" a date.
	Times = table(`time, week, month, year, quarter, sprint, release, version, milestone, pr, commit, session, handoff, entry, round, iteration`)
	// Reversals undo work, so that "To reset:" offers its command for when that is wanted.
	Reversals = table(`reset, uninstall, disable, remove, delete, stop, kill, unload, unmount, wipe, clear, tear, retry`)
	// Repairs, as a whole label after a command, offer something for when that has failed.
	Repairs = table(`fix, the fix, retry, repair, solution, cure, plan b`)
	// Proceeding is going on to the next step, so that to forbid it is to make that step wait.
	Proceeding = table(`proceed, continue, go on, go further, go ahead, go past, go beyond, move on, carry on, start, begin`)
	// Omissions turn a prohibition round, as in "do not skip".
	Omissions = table(`skip, skipping, omit, forget, leave out, miss, neglect`)
	// Handovers in a remark give the command to somebody else, or tell what it once did.
	Handovers = table(`i, i'll, i've, we'll, will do, will run, will handle, handled by, done by, run by, covered by, replaced by, left to,
		no longer, don't use, do not use, does this, does it, runs this, runs it, automatically, avoided, broke, wiped, caused, deleted, destroyed, crashed`)
	// Notes open a sentence that only informs.
	Notes = table(`note, notes, nb, n.b, fyi, for reference, for context, for the record, for information, for example, for instance, e.g, i.e,
		example, tip, hint, warning, caution, caveat, why, reason, rationale, background, context, purpose, previously, earlier, yesterday, last time,
		i ran, we ran, i previously, we previously, i already, we already, already ran, already run, i used, we used, i tried, we tried, i have run, i've run, ran, was`)
	// Obligations turn a remark into a request.
	Obligations = table(`must, should, need to, needs to, have to, has to, please, make sure, be sure, remember, todo, needs fixing, needs review`)
	// Remedies offer something for when things go wrong.
	Remedies = table(`on failure, on fail, on error, on errors, on red, upon failure, in case of failure, in case of error, in case of trouble,
		in case of problems, otherwise, else, or else, if not, failing that, rollback, roll back, roll-back, rollback plan, to roll back, to rollback,
		undo, to undo, revert, to revert, back out, to back out, fallback, fall back, workaround, recovery, to recover, recover, remedy, to fix,
		troubleshooting, to restore`)
	// Failures make a condition a remedy.
	Failures = table(`fails, fail, failed, failing, failure, failures, red, breaks, broken, errors, error, wrong, complains, crashes, hangs,
		times out, doesn't work, does not work, doesn't pass, does not pass, not green, non-zero`)
	// Earlier are the words by which a remedy points at the steps before it.
	Earlier = table(`if, when, should, only, in case, it, it's, this, that, they, any, anything, something, one, either, of, these, them, the, above,
		previous, step, steps, build, test, tests, gate, check, clippy, fmt, is, are, goes, still`)
	// Forward and Backward point at other steps.
	Forward  = table(`following, below, these, next, remaining, rest, steps, in order, subsequent`)
	Backward = table(`above, these, those, them, step, steps, everything, all, any of, none of, preceding`)
	// Tags are the words round the name in a tag, and Exceptions turn a tag round.
	Tags = table(`on, for, only, if, when, you're, you are, you, running, run, this, step, steps, host, hosts, side, agent, os, platform, owner,
		the, specific, by, as, under, or, do, needed, required, assigned to, is, box, machine, lts, release`)
	Exceptions = table(`not, never, don't, skip, skipped, except, non, unless`)
)
