package words

// Words that ask for a command.
var (
	// Fillers mean nothing at the start of a clause.
	Fillers = table(`please, first, firstly, second, third, next, now, finally, lastly, also, just, simply, again, always, afterwards,
		afterward, after that, after this, followed by, important, required, action, go ahead, once more, once again, once that is done,
		once that's done, when that is done, when done, once done, when finished, once finished, once complete,
		don't forget to, do not forget to, remember to, be sure to, make sure to, make sure you, you must, you need to, you should,
		you'll need to, we need to, need to, let's, to be safe, as a sanity check, before pushing, before committing, i need you to,
		here is what to do, start by, begin by, finish by, start with, begin with, finish with, to finish, try to`)
	// Runs put the next code span in a command's place.
	Runs = table(`run, re-run, rerun, execute, exec, invoke, launch, kick off, perform`)
	// Uses do so too, but take the name of a tool or a file as readily as a command.
	Uses = table(`use, try, call, enter, type, do`)
	// Routine verbs name what a command beside them plainly does, and harm nothing.
	Routine = table(`build, rebuild, re-build, compile, recompile, test, retest, re-test, lint, format, typecheck, type-check, type check, syntax-check, smoke test, smoke-test,
		benchmark, validate, cross-compile, cross-build, reproduce, dry run, dry-run`)
	// Checks ask for something to be established.
	Checks = table(`check, verify, confirm, ensure, make sure, assert, validate, double-check, re-check, recheck, re-verify, sanity-check, sanity check, spot-check, spot check, smoke-check, prove, test`)
	// Actions are the other things that a command does.
	Actions = table(`start, restart, reload, install, reinstall, load, enable, activate, list, show, view, display, print, get, fetch, pull, push, sync, clone,
		download, upload, copy, move, generate, regenerate, package, pack, bundle, deploy, redeploy, publish, tag, stage, commit, merge, rebase, switch,
		checkout, check out, count, measure, capture, collect, dump, query, ping, probe, inspect, mount, boot, prepare, apply, exercise, export, import,
		bump, find, locate, search, grep, send, scan, audit, upgrade, refresh, cd, go to, navigate to, change to, change into, return to, clean, clean up, set up, setup,
		initialize, initialise, init, bootstrap, migrate, seed, back up, backup, restore, extract, unpack, archive, compress, sign, link, stash, render, convert,
		trigger, scale, bring up, spin up, source, register, tidy, vet, profile, preview, rename, resync, vendor, warm, gather, re-generate, re-install, sweep, describe, retrieve,
		read, obtain, examine, identify, look up, diff, compute, calculate, decode, encode, decrypt, encrypt, drain, cordon, uncordon, annotate, rotate, authenticate, log in,
		record, determine, acquire, promote, recompute, re-apply, reapply, reformat, grant, expose, populate, analyze, analyse, resolve, parse, diagnose, monitor, tail,
		enumerate, discover, downgrade, pin, scaffold, reconcile, reindex, re-enable, resume, unpause, renew, reissue, resize, remount, associate,
		cherry-pick, amend, unstage, invalidate, scale up, scale down, roll out, stream`)
	// Removals take something away. Without an object, that may be the command itself.
	Removals = table(`remove, delete, drop, stop, kill, disable, uninstall, unload, unmount, reset, clear, wipe, prune, purge, free, tear down, shut down, deactivate, pause,
		bring down, flush, evict, revoke, detach, unset, untrack, truncate, suspend`)
	// Edits may change a file, so that the code after them may be its text.
	Edits = table(`add, append, write, save, create, recreate, set, update, configure`)
	// Activities end a label that has no verb.
	Activities = table(`test, tests, suite, suites, testing, doctests, e2e, build, builds, compilation, check, checks, lint, lints, linting, linter, format, formatting, fmt,
		clippy, vet, typecheck, type-check, verification, validation, benchmark, benchmarks, coverage, smoke, gate, gates, preflight, audit, scan, static analysis, dry-run, dry run, sweep, status, rebuild, compile, sanity, regression, commit, full run, test run, pre-flight, pre-check, pre-checks`)
	// Titles are whole labels.
	Titles = table(`command, commands, step, steps, next step, next steps, procedure, instructions, checklist, tasks, both, per system, setup, installation,
		preparation, cleanup, clean-up, dependencies, test plan, status, version, versions, current status, current version, full run, final run,
		never skip this, shell, bash, prerequisites, environment, toolchain, teardown, tear down, shut down, deployment, packaging, diagnosis, diagnostics`)
	// Holders keep commands as text, so that to add or remove one is not to run it.
	Holders = table(`this, these, following, below, line, lines, snippet, content, contents, block, entry, section, call, calls, command, commands, script, scripts,
		hook, hooks, job, jobs, step, steps, alias, function, wrapper, target, crontab, cron, readme, docs, documentation, makefile, dockerfile, workflow, ci, profile, usage, test`)
	// Texts, at the end of a label, say that the code is one.
	Texts = table(`message, title, subject, string, text, pattern, line, snippet, error, warning, template, prompt, running, calling, executing, doing, entrypoint, execstart, cmd`)
)

// Words for a step that must not simply run.
var (
	// Marks hand a step to an agent.
	Marks = table(`manual, manual step, manually, by hand, manual only, human`)
	// Approvals make a manual step wait for a person.
	Approvals = table(`( human ), human :, a human, human only, humans only, human review, approval, approvals, approved, approves, approve, sign-off, signoff, sign off, signs off, signed off, go-ahead, green light,
		consent, authorized by, authorised by, authorization from, authorisation from, with permission, permission from, for permission, okays,
		operator only, operators only, ask the operator, by the operator, by an operator, operator confirms, operator confirmation, operator must, ( operator ),
		maintainer only, maintainers only, admin only, destructive, irreversible`)
	// Unfinished words find work behind a tick.
	Unfinished = table(`still, todo, remaining, remains, pending, yet, but, except, partly, partial, partially, needs, need to, must be redone, redo, left to do, outstanding,
		half, halfway, to follow, in progress, wip, tbd, later, blocked, follow-up, incomplete, unfinished, untested, not done, not finished`)
	// Hedges have no place in expected text, which is otherwise free.
	Hedges = table(`unless, except, in case, if needed, if necessary, only if, only when, only after, only on, only run, optional, optionally, do not run, don't run,
		not be run, not to be, skip this, skip it, skip if, skip on, do not do, don't do, never run, not needed, already done, manually, by hand, approval, approves, sign-off, you must, you need, please, todo,
		be run, to run, runs this, run this, run by, before you, tomorrow, ?`)
	// Everyone, in a step for another agent, may mean this one too.
	Everyone = table(`everyone, everywhere, elsewhere, otherwise, others, all hosts, both hosts, every host, other hosts, other systems, all agents`)
	// Backward words point at earlier steps, and Retractions take those back.
	Backward    = table(`above, preceding, step, steps, none of, any of, all of this, these, those`)
	Retractions = table(`not, don't, never, none, skip, ignore, disregard, optional, only, unless, already, approval, obsolete, reference, examples`)
	// Forward words point at the list below.
	Forward = table(`following, below, these, steps, in order`)
)
