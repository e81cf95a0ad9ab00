package e2e

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

func signWithOwnKey(h *rig.Host) {
	h.Git("config", "gpg.format", "ssh")
	h.Git("config", "user.signingkey", h.Home.Key.Path)
	h.Git("config", "commit.gpgsign", "true")
}

func TestOnlySignedCommitsAreTaken(t *testing.T) {
	testbed.Need(t, "ssh-keygen")
	w, claude := start(t)
	signWithOwnKey(w.Author)
	w.Write(claude.Home.Dir, files{"signers": "hermes@debby " + w.Author.Home.Key.Public() + "\nclaude@domedog " + claude.Home.Key.Public() + "\n"})
	claude.Configure("allowed_signers = '~/signers'")
	has(t, claude.Run(0, "relay"), "trusted", w.Tip()[:7])

	w.SendSteps("`mark a`")
	tip := w.Tip()
	equal(t, "a host that cannot sign", claude.JSON(3, "relay").Cause, "signing")
	equal(t, "tip", w.Tip(), tip)
	signWithOwnKey(claude)
	claude.Run(0, "relay")

	w.Author.Git("config", "commit.gpgsign", "false")
	w.Push(rig.Config(quickGate))
	unsigned := w.Tip()
	signWithOwnKey(w.Author)
	w.Send(entry{Title: "Next", Steps: []string{"`mark b`"}})
	before, tip := state(claude), w.Tip()
	for _, command := range []string{"relay", "relay", "status"} {
		has(t, claude.Run(3, command), unsigned, "runner trust")
	}
	equal(t, "checkout and tip", state(claude)+w.Tip(), before+tip)
	claude.Git("pull", "-q")
	has(t, claude.Run(3, "gate"), unsigned)
	claude.Run(0, "trust", unsigned, "--dry-run")
	claude.Run(3, "relay")
	equal(t, "marks", w.Marks(), "a")
	claude.Run(0, "trust", unsigned[:12])
	claude.Run(0, "relay")
	equal(t, "marks", w.Marks(), "a gate b")
}

// forge records what is posted to it, and answers as it is told.
type forge struct {
	*httptest.Server
	mutex sync.Mutex
	calls []string
}

const forgeToken = "0f1e2d3c4b5a69788796a5b4c3d2e1f001234567"

func startForge(t *testing.T, h *rig.Host, answer http.HandlerFunc) *forge {
	f := &forge{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mutex.Lock()
		f.calls = append(f.calls, r.Method+" "+r.URL.Path+" "+strings.TrimSpace(string(body)))
		f.mutex.Unlock()
		if r.URL.Path == "/hook" && r.Header.Get("Authorization") != "" {
			t.Error("the webhook got the token")
		}
		answer(w, r)
	}))
	t.Cleanup(f.Close)
	h.World.Write(h.Home.Dir, files{"token": forgeToken + "\n"})
	h.Configure("webhook = '" + f.URL + "/hook'\n[forge]\nurl = '" + f.URL + "'\nrepo = 'owner/name'\ntoken_file = '~/token'")
	return f
}

func (f *forge) log() string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return strings.Join(f.calls, "\n")
}

func created(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, `{"id": 1}`)
}

func TestForgeHearsOfResultsAndBlocks(t *testing.T) {
	w, claude := start(t)
	f := startForge(t, claude, created)
	claude.Run(0, "relay")
	equal(t, "calls of an idle relay", f.log(), "")
	w.SendSteps("`true`")
	base := w.Tip()
	claude.Run(0, "relay")
	statuses := "POST /api/v1/repos/owner/name/statuses/" + base
	matches(t, f.log(), `(?s)`+statuses+` [^\n]*"pending".*`+statuses+` [^\n]*"success"`)
	has(t, f.log(), "agent-runner/Claude/", `POST /hook {"version":1,"result":"passed"`)

	w.Send(entry{Title: "Next", Steps: []string{"`true`"}})
	claude.Write(files{"README.md": "mine\n"})
	claude.Run(3, "relay")
	claude.Run(3, "relay")
	equal(t, "posts of the block", strings.Count(f.log(), `"result":"blocked"`), 1)
}

func TestForgeFailureIsOnlyAWarning(t *testing.T) {
	w, claude := start(t)
	f := startForge(t, claude, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	w.SendSteps("`true`")
	out := claude.Run(0, "relay")
	has(t, out, "warning: forge", "warning: webhook")
	lacks(t, out, f.URL+"/hook")
}

func TestForgeConfirmsAPushWhileSSHIsDown(t *testing.T) {
	w, claude := start(t)
	claude.Commit("Mine", nil)
	branch, err := json.Marshal(map[string]map[string]string{"commit": {"id": claude.Git("rev-parse", "HEAD")}})
	w.Must(err)
	startForge(t, claude, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(branch) })
	pauseAfterPush(w)
	run := claude.Start("push", "--retry-for", "0")
	dropAfterPush(w)
	has(t, run.Want(0), "landed")
}

func TestSecretsAreRedactedEverywhere(t *testing.T) {
	w, claude := start(t)
	f := startForge(t, claude, created)
	const secret = "correct-horse-battery"
	claude.Env = []string{"DEPLOY_PASSWORD=" + secret}
	w.Write(claude.Home.Dir, files{"url": "https://ci:hunter2hunter2@example.org/x\n"})
	w.SendSteps("`printf %s \"${DEPLOY_PASSWORD%-*}\"; sleep 0.1; echo \"-${DEPLOY_PASSWORD##*-}\"; cat ~/token ~/url ~/.ssh/key; echo visible` → `other`")
	seen := claude.Run(1, "relay", "--json") + claude.Run(0, "logs", "Job") + w.Git("log", "-p", "main") + f.log()
	w.Must(filepath.WalkDir(filepath.Join(claude.Dir, ".git", "agent-runner", "logs"), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		seen += string(text)
		return err
	}))
	has(t, w.File(), "visible")
	key, err := os.ReadFile(claude.Home.Key.Path)
	w.Must(err)
	lacks(t, seen, secret, forgeToken, "hunter2", strings.Split(string(key), "\n")[2])
}

func TestTheFirstCommitsStatusSaysWhereTheStepsWent(t *testing.T) {
	w, claude := startBoard(t, "")
	f, first := startForge(t, claude, created), w.Tip()
	w.SendSteps("`git commit -q --allow-empty -m Work`")
	claude.Run(0, "relay")
	matches(t, f.log(), `statuses/`+first+` [^\n]*went on from it to `+w.Tip()[:12])
}
