// Package runner relays work between agents through a Markdown file in git.
//
// Each exported function is one command: it opens the checkout, does its work, and tells all of it in a Result.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"agent-runner/platform/environ"
	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/lineage"
	"agent-runner/runner/internal/redact"
	"agent-runner/runner/internal/remote"
	"agent-runner/steps/shell"
)

// Options are what every command takes.
type Options struct {
	// Dir is any directory of the checkout. Empty means the current one.
	Dir string
	// As names the agent who is running.
	As string
	// Env is the environment to work in. Nil means this process's.
	Env []string
	// DryRun says what would be done, and does none of it.
	DryRun bool
	// RetryFor, if set, overrides the host's retry_for.
	RetryFor *time.Duration
	// Progress, if set, is told of the work as it goes.
	Progress Progress
}

// Progress watches a command. Its Write gets the redacted output of the work in hand.
type Progress interface {
	io.Writer
	// Begin starts a stage of the gate, or a step.
	Begin(title string)
	// Say reports that something has ended or happened.
	Say(line string)
}

type silence struct{}

func (silence) Write(p []byte) (int, error) { return len(p), nil }
func (silence) Begin(string)                {}
func (silence) Say(string)                  {}

// session is one command's hold on a checkout.
type session struct {
	Options
	result   Result
	checkout *checkout.Checkout
	store    journal.Store
	host     config.Host
	project  config.Project
	redactor *redact.Redactor
	remote   *remote.Remote
	tracer   *lineage.Tracer
	notifier *notifier
	gates    gates

	// head is where this session last saw or put HEAD, and tip the remote's branch as last seen.
	head, tip git.Hash
	// ownTip is set while the tip is a commit that this session pushed.
	ownTip  bool
	view    *view
	trusted []git.Hash
	// mayNest is set for the commands that a step may call.
	mayNest bool
	// concluded is set once an outcome has been delivered.
	concluded bool
	// posted is the id of the entry that was last sent.
	posted string
	// mayHeal is set for a command that pulls, and so can get past settings that a later commit has mended.
	mayHeal bool
	// offBranch is set when the branch is not the one that is relayed.
	offBranch bool
	unlock    func()
}

// within runs a command in a fresh session.
func within(ctx context.Context, options Options, command func(*session) error) Result {
	s := newSession(options)
	err := s.open(ctx)
	if err == nil {
		err = command(s)
	}
	return s.close(ctx, err)
}

func newSession(options Options) *session {
	if options.Env == nil {
		options.Env = os.Environ()
	}
	options.Env = shell.Path(git.Environ(options.Env))
	if options.Progress == nil {
		options.Progress = silence{}
	}
	return &session{Options: options, result: NewResult(Idle, "", "")}
}

// Root returns the top directory of the checkout, or "" if there is none.
func Root(ctx context.Context, options Options) string {
	root, _ := git.Client{Dir: options.Dir, Env: newSession(options).Env}.Run(ctx, "rev-parse", "--show-toplevel")
	return root
}

func (s *session) getenv(name string) string { return environ.Get(s.Env, name) }

func (s *session) open(ctx context.Context) (err error) {
	if s.checkout, err = checkout.Open(ctx, cmp.Or(s.Dir, "."), s.Env); err != nil {
		return err
	}
	s.store, s.head = journal.In(s.checkout.GitDir), s.checkout.Opened
	if s.host, err = config.ReadHost(s.getenv("HOME")); err != nil {
		return err
	}
	s.result.warn(s.host.Warnings...)
	s.checkout.Author = s.chosenName()
	if err := s.loadTrust(); err != nil {
		return err
	}
	return s.loadLocalProject(ctx)
}

func (s *session) close(ctx context.Context, err error) Result {
	if err != nil && ctx.Err() != nil && fault.Of(err).Kind == fault.Blocked {
		err = fault.Block("stopped", "stopped before the work was done: "+context.Cause(ctx).Error(), "run it again")
	}
	if !errors.Is(err, errTold) {
		s.result.fail(err)
	}
	s.result.DryRun = s.DryRun
	if s.remote != nil {
		s.remote.Close()
	}
	if s.checkout != nil {
		s.checkout.Close()
	}
	if s.unlock != nil {
		s.unlock()
	}
	if s.result.Verdict != Idle || len(s.result.Entries) > 0 {
		s.result.redact(s.redact)
	}
	return s.result
}

// secrets returns the redactor. An idle tick never needs one.
func (s *session) secrets() *redact.Redactor {
	if s.redactor == nil {
		token, _ := s.forgeToken() // the notifier warns of a token that cannot be read
		s.redactor = redact.New(s.Env, token, s.host.Webhook)
	}
	return s.redactor
}

func (s *session) redact(text string) string { return s.secrets().String(text) }

func (s *session) retryFor() time.Duration {
	if s.RetryFor != nil {
		return *s.RetryFor
	}
	return s.host.RetryFor
}

// lock takes the checkout's lock. A dry run needs none, so it can preview beside a run.
func (s *session) lock() (err error) {
	if !s.DryRun {
		s.unlock, err = s.store.Lock()
	}
	return err
}

// graceTime is how long a run that was told to stop may still take to say so on the remote.
const graceTime = 20 * time.Second

// lingering returns a context that ends graceTime after ctx does.
func lingering(ctx context.Context) (context.Context, func()) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(graceTime, func() { cancel(context.Cause(ctx)) })
	})
	return later, func() { stop(); cancel(nil) }
}
