package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agent-runner/runner"
	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

func TestBlockedHostSaysSoOnceForEachCause(t *testing.T) {
	w, claude := start(t)
	w.SendSteps("`mark a`")
	claude.Write(files{"README.md": "mine\n"})
	has(t, claude.Run(3, "relay", "--quiet"), "README.md")
	equal(t, "the same cause again", claude.Run(3, "relay", "--quiet"), "")
	has(t, claude.Run(3, "relay"), "README.md")
	has(t, w.Host("Hermes").Run(0, "status"), "Claude blocked", "README.md")
	claude.Commit("Mine", nil)
	has(t, claude.Run(3, "relay", "--quiet"), "unpushed")
	equal(t, "notes of a block", strings.Count(w.Git("log", "--format=%s", "main"), "blocked"), 2)
	claude.Run(0, "push")
	equal(t, "a healthy tick", claude.Run(0, "relay", "--quiet"), "")
	outcomes(t, w, "Claude passed")
}

// fakeCrontab keeps the table in the home directory.
const fakeCrontab = `#!/bin/sh
if [ "$1" = - ]; then cat >"$HOME/crontab"; exit; fi
cat "$HOME/crontab" 2>/dev/null || { echo 'no crontab for you' >&2; exit 1; }
`

func TestScheduleLeavesOtherLinesAlone(t *testing.T) {
	w, claude := start(t, files{rig.ConfigFile: rig.Roster})
	const others = "MAILTO=me@example.org\n# a comment\n\n0 3 * * * backup 100%\n"
	w.Write(w.Dir, files{"bin/crontab": fakeCrontab})
	w.Write(claude.Home.Dir, files{"crontab": others})
	table := func() string {
		text, err := os.ReadFile(claude.Home.Path("crontab"))
		w.Must(err)
		return string(text)
	}
	has(t, claude.Run(3, "schedule"), "history", "runner init")
	w.Push(rig.Config(""))

	key := claude.Home.Key.Path
	w.Must(os.Rename(key, key+".away"))
	claude.Env = []string{"SSH_AUTH_SOCK=" + testbed.NewAgent(t, claude.Home.Key).Socket}
	claude.Run(0, "relay")
	has(t, claude.Run(3, "schedule"), "ssh-agent")
	w.Must(os.Rename(key+".away", key))
	claude.Run(2, "schedule", "--every", "7m")
	claude.Run(0, "schedule", "--dry-run")
	equal(t, "show", claude.JSON(0, "schedule", "--show").Verdict, runner.Idle)
	equal(t, "table", table(), others)

	claude.Run(0, "schedule")
	line := claude.JSON(0, "schedule", "--every", "10m").Text
	matches(t, line, `^\d-59/10 \* \* \* \* .*/runner relay --quiet -C /\S+ # agent-runner \w+\n$`)
	equal(t, "table", table(), others+line)
	has(t, claude.Run(0, "schedule", "--show"), line)
	matches(t, claude.Run(0, "doctor"), `cron +scheduled`)
	claude.Run(0, "schedule", "--remove")
	equal(t, "table", table(), others)
}

// TestRealCron runs cron in a mount namespace, with a spool and /etc/crontab of its own, so that the machine's are not touched.
func TestRealCron(t *testing.T) {
	testbed.Need(t, "cron", "crontab", "unshare")
	if testing.Short() {
		t.Skip("it waits for the next minute")
	}
	if err := exec.Command("unshare", "--mount", "true").Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("it needs root")
	}
	w, claude := start(t)
	odd := filepath.Join(w.Dir, "it's 100% odd")
	w.Must(os.Rename(claude.Dir, odd))
	claude.Dir = odd
	w.SendSteps("`echo \"$PATH\" > '" + w.Dir + "/path'`")
	cron, err := testbed.Find("cron")
	w.Must(err)
	const script = `set -e
for dir in /var/spool/cron /etc/cron.d /run; do mount -t tmpfs none "$dir"; done
mount --bind /dev/null /etc/crontab
mkdir -m 1730 /var/spool/cron/crontabs
"$1" schedule --every 1m
exec "$2" -f`
	var out strings.Builder
	daemon := claude.Command("unshare", "--mount", "sh", "-c", script, "sh", rig.Binary(t), cron)
	daemon.Stdout, daemon.Stderr = &out, &out
	w.Must(daemon.Start())
	ended := make(chan error, 1)
	go func() { ended <- daemon.Wait() }()
	defer func() { _ = daemon.Process.Signal(syscall.SIGTERM) }()
	waiting := w.Host("Hermes").Start("wait", "Job", "--timeout", "150s")
	waited := make(chan int, 1)
	go func() { waited <- waiting.Exit() }()
	select {
	case err := <-ended:
		t.Fatalf("cron ended: %v\n%s", err, &out)
	case <-waited:
		waiting.Want(0)
	}
	w.Until("the end of cron's relay", func() bool { return claude.Start("relay").Exit() == 0 })
	path := claude.Read("../path")
	has(t, path, "/usr/local/bin")
	lacks(t, path, w.Dir)
}
