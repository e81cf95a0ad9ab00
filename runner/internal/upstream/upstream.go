// Package upstream is the remote repository as this checkout knows it: its branches' tips, checked for trust, and the settings on them.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"agent-runner/runner/internal/checkout"
	"agent-runner/runner/internal/config"
	"agent-runner/runner/internal/fault"
	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/journal"
	"agent-runner/runner/internal/lineage"
	"agent-runner/runner/internal/remote"
	"agent-runner/runner/internal/trust"
)

// Options are what an Upstream works with.
type Options struct {
	Repo  *checkout.Checkout
	Store journal.Store
	Trust *trust.Keeper
	// Link lacks only what the checkout and the settings say.
	Link remote.Options
	// DryRun keeps it from remembering what it saw, and from moving refs.
	DryRun bool
	Warn   func(...string)
}

// Upstream is for one goroutine. Only SetRefs may be called beside it, once Link has been.
type Upstream struct {
	Options
	// Project is the settings: the checkout's at first, and after Layout the remote's.
	Project config.Project

	link *remote.Remote
	// busy is held for each use of the link.
	busy sync.Mutex
	tips map[string]git.Hash
	// own is the last commit that was pushed from here.
	own      git.Hash
	settings struct {
		read bool
		at   git.Hash
	}
	// boardChecked is the tip of the project's branch against which the board was last found whole.
	boardChecked git.Hash
	tracer       *lineage.Tracer
	race         race
	// recalled is set while the tips come from memory, and so are no news of the remote.
	recalled bool
}

// New uses no network.
func New(options Options) *Upstream { return &Upstream{Options: options, tips: map[string]git.Hash{}} }

// Link returns the connection, which is opened when it is first used.
func (u *Upstream) Link() (*remote.Remote, error) {
	if u.link != nil {
		return u.link, nil
	}
	options := u.Options.Link
	options.Git, options.Config, options.GitDir, options.Name = u.Repo.Git, u.Repo.Config, u.Repo.CommonDir, u.Project.Remote
	options.Contains, options.Pack = u.Repo.Contains, u.Repo.Pack
	var err error
	u.link, err = remote.New(options)
	return u.link, err
}

// Close ends the connection.
func (u *Upstream) Close() {
	if u.link != nil {
		u.link.Close()
	}
}

// Name returns a branch's name with its remote's, as in origin/main.
func (u *Upstream) Name(branch string) string { return u.Project.Remote + "/" + branch }

// Tip returns a branch's tip as last seen, or "".
func (u *Upstream) Tip(branch string) git.Hash { return u.tips[branch] }

// Main returns the tip of the project's branch.
func (u *Upstream) Main() git.Hash { return u.tips[u.Project.Branch] }

// Own reports whether a commit is the last that was pushed from here.
func (u *Upstream) Own(commit git.Hash) bool { return commit == u.own && commit != "" }

// relayed returns the project's branch and the board. Only these are trusted from tip to tip.
func (u *Upstream) relayed() []string {
	return slices.Compact([]string{u.Project.Branch, u.Project.FileBranch()})
}

// Refresh finds the tips of the project's branch and the board. If the first is missing, the error is remote.ErrNoBranch.
func (u *Upstream) Refresh(ctx context.Context) error {
	if err := u.FetchAll(ctx, u.relayed()...); err != nil || u.Main() != "" {
		return err
	}
	return remote.NoBranch(u.link.URL(), u.Project.Branch)
}

// Fetch finds a branch's tip. The project's branch and the board always come together.
func (u *Upstream) Fetch(ctx context.Context, branch string) error {
	if slices.Contains(u.relayed(), branch) {
		return u.FetchAll(ctx, u.relayed()...)
	}
	return u.FetchAll(ctx, branch)
}

// FetchWith finds the tips of the project's branch, the board and others in one go. An empty name stands for none.
func (u *Upstream) FetchWith(ctx context.Context, others ...string) error {
	branches := slices.DeleteFunc(append(u.relayed(), others...), func(name string) bool { return name == "" })
	slices.Sort(branches)
	return u.FetchAll(ctx, slices.Compact(branches)...)
}

const heads = "refs/heads/"

// FetchAll finds the tips of several branches in one go. One that is missing has the tip "".
func (u *Upstream) FetchAll(ctx context.Context, branches ...string) error {
	var names []string
	for _, branch := range branches {
		names = append(names, heads+branch)
	}
	found, err := u.FetchRefs(ctx, names...)
	if err != nil {
		return err
	}
	for _, branch := range branches {
		if err := u.advance(ctx, branch, found[heads+branch]); err != nil {
			return err
		}
	}
	u.recalled = false
	u.remember()
	return nil
}

// FetchRefs stores the objects of refs, or of all under a name that ends in a slash. It checks no signature.
func (u *Upstream) FetchRefs(ctx context.Context, names ...string) (remote.Refs, error) {
	link, err := u.Link()
	if err != nil {
		return nil, err
	}
	known := append(slices.Collect(maps.Values(u.tips)), u.Repo.Opened)
	for _, name := range names {
		branch, isBranch := strings.CutPrefix(name, heads)
		if isBranch && u.Project.Board != "" && u.tips[branch] == "" {
			known = append(known, u.tracked(branch))
		}
	}
	u.busy.Lock()
	defer u.busy.Unlock()
	return link.FetchRefs(ctx, names, known...)
}

// ListRefs is FetchRefs without the objects.
func (u *Upstream) ListRefs(ctx context.Context, names ...string) (remote.Refs, error) {
	link, err := u.Link()
	if err != nil {
		return nil, err
	}
	u.busy.Lock()
	defer u.busy.Unlock()
	return link.ListRefs(ctx, names...)
}

// SetRefs moves or deletes refs under remote.OwnRefs.
func (u *Upstream) SetRefs(ctx context.Context, updates remote.Refs) error {
	link, err := u.Link()
	if err != nil {
		return err
	}
	u.busy.Lock()
	defer u.busy.Unlock()
	return link.SetRefs(ctx, updates)
}

// OnABranch returns the commit that a hash names, if a branch of the remote has it, and otherwise "". It looks first at the likely branches.
func (u *Upstream) OnABranch(ctx context.Context, hash git.Hash, likely ...string) (git.Hash, error) {
	for _, branch := range append(likely, u.Project.Branch) {
		if commit, err := u.onAny(ctx, hash, u.tips[branch]); commit != "" || err != nil {
			return commit, err
		}
	}
	all, err := u.FetchRefs(ctx, heads)
	if err != nil {
		return "", err
	}
	delete(all, heads+u.Project.Board)
	return u.onAny(ctx, hash, slices.Collect(maps.Values(all))...)
}

func (u *Upstream) onAny(ctx context.Context, hash git.Hash, tips ...git.Hash) (git.Hash, error) {
	commit, err := u.Repo.Resolve(string(hash))
	if commit == "" || err != nil {
		return "", err
	}
	if found, err := u.Repo.AnyContains(ctx, tips, commit); !found {
		return "", err
	}
	return commit, nil
}

func (u *Upstream) advance(ctx context.Context, branch string, tip git.Hash) error {
	if slices.Contains(u.relayed(), branch) {
		if err := u.Trust.Advance(ctx, tip, branch == u.Project.Branch); err != nil {
			return err
		}
	}
	u.tips[branch] = tip
	return nil
}

// ExpectPush opens the session for the next push in the background.
func (u *Upstream) ExpectPush(ctx context.Context) {
	if u.link != nil && !u.DryRun {
		u.busy.Lock()
		defer u.busy.Unlock()
		u.link.ExpectPush(ctx)
	}
}

// Push offers a descendant of a branch's tip to the remote. Either way, the tip is then the latest known.
func (u *Upstream) Push(ctx context.Context, branch string, commit git.Hash) (landed bool, err error) {
	link, err := u.Link()
	if err != nil {
		return false, err
	}
	u.race.start()
	u.busy.Lock()
	pushed, err := link.Push(ctx, branch, u.tips[branch], commit)
	u.busy.Unlock()
	if errors.Is(err, remote.ErrNoBranch) && !errors.Is(err, remote.ErrUnconfirmed) && branch != u.Project.Branch {
		pushed, err = remote.Pushed{}, nil // it was deleted meanwhile
	}
	if err != nil {
		return false, err
	}
	defer u.remember()
	if !pushed.Landed {
		return false, u.advance(ctx, branch, pushed.Tip)
	}
	if err := u.advance(ctx, branch, commit); err != nil {
		u.Warn(err.Error()) // the push has landed all the same
	}
	u.tips[branch], u.own, u.race = commit, commit, race{}
	return true, nil
}

// race spaces out the tries of hosts that push at the same moment. It lasts until a push lands.
type race struct {
	began, tried time.Time
	losses       int
}

func (r *race) start() {
	r.tried = time.Now()
	if r.losses == 0 {
		r.began = r.tried
	}
}

// minRaceTime is how long a host goes on losing to others. Each loss is another host's progress,
// so even a run that retries no dropped link keeps at it.
const minRaceTime = 2 * time.Minute

// Yield waits for a random number of turns, each as long as the try that was just lost, and refreshes the tip.
// The first loss is tried again at once: mostly the remote has simply moved during the work.
func (u *Upstream) Yield(ctx context.Context, branch string) error {
	u.race.losses++
	losses, turn := u.race.losses, min(time.Since(u.race.tried), time.Second)
	if losses > 20 && time.Since(u.race.began) > max(u.Options.Link.RetryFor, minRaceTime) {
		u.race = race{}
		return fault.Block(fault.Contention, fmt.Sprintf("other hosts pushed first, %d times running", losses), "run again; a longer --retry-for keeps trying longer")
	}
	if losses == 1 {
		return nil
	}
	if err := Sleep(ctx, rand.N(turn<<min(losses, 4)+1)); err != nil {
		return err
	}
	return u.Fetch(ctx, branch)
}

// Sleep returns after a time, or with the cause for which ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

// Unconfirmed turns a push whose end is unknown into the fault that says so.
func Unconfirmed(err error, hint string) error {
	if errors.Is(err, remote.ErrUnconfirmed) {
		return &fault.Error{Kind: fault.Undelivered, Reason: "the push may or may not have landed: " + fault.Of(err).Reason, Hint: hint}
	}
	return err
}
