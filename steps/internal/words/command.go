// Package words holds the tables that the grammar of steps is made of. "`" stands for any code span.
package words

import "agent-runner/steps/internal/prose"

var table = prose.NewTable

// Words that lead to a command.
var (
	// Fillers mean nothing at the start of a clause.
	Fillers = table(`please, first, firstly, second, third, next, now, finally, lastly, also, just, simply, again, always, afterwards,
		afterward, after that, after this, followed by, instead, important, required, todo, action, so, go ahead, once more, once again,
		don't forget to, do not forget to, remember to, be sure to, make sure to, make sure you, you must, you need to, you should,
		you'll need to, we need to, need to, let's, to be safe, as a sanity check, before pushing, i need you to, can you, could you, here is what to do, start by, begin by, finish by, start with, begin with, finish with, to finish, to start`)
	// Runs put the next code span in a command's place.
	Runs = table(`run, re-run, rerun, running, execute, executing, exec, invoke, launch, call, type, enter, issue, do, use, try, kick off`)
	// Objects may stand between a verb and its command.
	Objects = table(`the, a, this, these, that, it, them, following, below, command, commands, script, tests, test, suite, full, both, all,
		of, each, step, steps, quick, final, only`)
	// Means join an action to the command that does it.
	Means = table(`with, using, via, by running, by executing, by calling, with the command, using the command, through`)
	// Routine actions are what a command beside them plainly does.
	Routine = table(`build, rebuild, compile, test, retest, re-test, lint, format, smoke test, smoke-test, benchmark, validate, clean, cross-compile, cross-build`)
	// Checks ask for something to be established.
	Checks = table(`check, verify, confirm, ensure, make sure, assert, validate, double-check, see, prove, test that, check that,
		verify that, confirm that, ensure that, make sure that, assert that, see that, check for, look for, check if, check whether,
		see if, see whether`)
	// Actions are other things that a command can do.
	Actions = table(`read, start, stop, restart, reload, install, uninstall, reinstall, load, unload, enable, disable, list, show, print, get,
		fetch, pull, push, sync, download, upload, copy, move, generate, regenerate, package, deploy, publish, tag, commit, merge, rebase,
		switch, checkout, count, measure, record, capture, collect, dump, query, ping, probe, inspect, mount, unmount, kill, reboot, boot,
		flash, prepare, bring, tear, free, reset, apply, reproduce, exercise, export, bump, make, find, search, send, connect, log, open,
		attach, include, note down, wipe, clear, kick, repeat, retry, watch, monitor, time, scan, audit, upgrade, refresh, go, cd, ssh`)
	// Edits change a file, so that what follows them may be its content.
	Edits = table(`add, append, insert, put, paste, replace, change, remove, delete, drop, write, save, create, set, update, rename`)
	// Content marks what follows an edit as text for a file.
	Content = table("this, these, following, line, lines, snippet, content, contents, containing, block, entry, section, crontab, readme, to the docs, to read")
	// Judgements are work that no command does.
	Judgements = table(`edit, modify, fix, implement, refactor, rewrite, port, review, read through, read the, investigate, debug, diagnose, triage, decide,
		choose, pick, consider, think, ask, tell, remind, notify, inform, have, let, wait, discuss, document, describe, explain, mention,
		summarize, summarise, address, resolve, adjust, tweak, correct, compare, analyze, analyse, look, eyeball, examine, study, figure,
		work out, evaluate, assess, judge, approve, sign off, file a, file an, open a, open an, paste, attach, include, suggest, propose,
		recommend, plan, schedule, coordinate, follow, handle, deal, act`)
	// DataNouns end a label whose code is not a command.
	DataNouns = table(`file, files, path, paths, branch, message, title, subject, name, error, warning, output, result, value, text, string,
		url, link, location, see, see also, ref, reference, cause, culprit, symptom, diff, patch, config, contents, usage, syntax, source, context,
		actual, response, reply, line, log line, pass, observed, seen, before, after, old, new, entry, snippet, pattern, block, search for, grep for`)
	// Holders contain commands, so that "remove the call (x)" does not ask for x.
	Holders = table(`call, calls, line, lines, script, scripts, hook, hooks, job, jobs, file, command, usage, uses, reference, references, replace`)
	// Existence makes a path the thing looked for, not the thing to run.
	Existence = table(`exist, exists, present, executable, there`)
	// Here are places and manners that hold for every command anyway.
	Here = table(`from, in, at, on, inside, within, the, your, this, of, repo, repository, workspace, project, checkout, root, top, top-level,
		level, directory, dir, host, machine, here, locally, same, shell, order, sequence, turn, one by one, one at a time, again, first, next,
		now, last, afterwards, too, as well, once more, instead, as usual, as is, as written, exactly, please, only, up to date,
		stop at the first failure, stop on the first failure, stop on first failure, stop at first failure, stop on failure,
		stopping at the first failure, do not skip, don't skip, never skip, step, required, mandatory, important, quick, fast, slow, automated, auto,
		any host, all hosts, both hosts, every host, all, both, everyone`)
	// Places open a phrase that says where.
	Places = table(`in, on, from, inside, within, at, under, over, as`)
	// Elsewhere is any place or manner that the relay cannot provide.
	Elsewhere = table(`as root, as user, as the, another terminal, second terminal, separate terminal, new terminal, another shell, other machine,
		another machine, other host, another host, remote host, on the remote, on the server, on the build, on the target, on the laptop, on your laptop,
		on the device, on the box, on the vm, in the vm, in a vm, inside the, inside a, in the jail, in a jail, in the container, in a container,
		in the guest, on production, in production, on prod, on staging, over ssh, via ssh, in the background, twice, times, for each, for every`)
	// Purposes open a phrase that says why.
	Purposes = table(`to, in order to, so that, so, for, because, since, which`)
	// Statements open a sentence that tells, and does not ask.
	Statements = table(`this, that, these, those, it, it's, its, they, there, the, a, an, all, both, each, everything, we, i, our, my, that's,
		takes, took, needs, needed, requires, uses, builds, runs, checks, covers, creates, produces, ensures, verifies, about, roughly, usually, same, no,
		slow, compiles, installs, removes, frees, starts, generates, writes, confirms, thanks, thank you, cheers`)
)
