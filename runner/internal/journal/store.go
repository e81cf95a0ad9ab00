// Package journal is what a checkout remembers between runs, in a directory that only its owner can read.
package journal

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"agent-runner/platform"
	"agent-runner/runner/internal/fault"
)

// Store is the agent-runner directory inside a git directory.
type Store struct{ Dir string }

// In returns the store of a git directory. Nothing is created until something is written.
func In(gitDir string) Store { return Store{filepath.Join(gitDir, "agent-runner")} }

// Path returns a path inside the store.
func (s Store) Path(parts ...string) string {
	return filepath.Join(append([]string{s.Dir}, parts...)...)
}

// Lock takes the checkout's lock, and returns what releases it. The kernel releases it if the
// process dies, and no child inherits it.
func (s Store) Lock() (release func(), err error) {
	if err := s.makePrivate(); err != nil {
		return nil, s.unwritable(err)
	}
	lock := flock.New(s.Path("lock"), flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, s.unwritable(err)
	}
	if !held {
		return nil, &fault.Error{Kind: fault.Busy, Reason: "another run holds this checkout", Hint: "runner status shows what it is doing"}
	}
	s.holder().Cache(identify(os.Getpid()))
	return func() { _, _ = s.holder().Clear(), lock.Unlock() }, nil
}

func (s Store) makePrivate() error {
	if err := makeDir(s.Dir); err != nil {
		return err
	}
	if info, err := os.Stat(s.Dir); err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(s.Dir, 0o700)
}

func (s Store) unwritable(err error) error {
	return fault.Block("journal", "cannot write the journal: "+err.Error(), "free some disk space, or mend the permissions of "+s.Dir)
}

// process names a process for good, since a killed run's id is soon another's.
type process struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
	Boot  string `json:"boot"`
}

// identify returns the zero value for a process that has ended.
func identify(pid int) process {
	found, err := platform.FindProcess(pid)
	if err != nil || found.Zombie {
		return process{}
	}
	return process{pid, found.Start, platform.BootID()}
}

func (s Store) holder() Slot[process] { return NewSlot[process](s, "holder") }

// Held reports whether a run holds the lock. Trying the lock would turn away a run that starts just then.
func (s Store) Held() bool {
	holder := s.holder().Cached()
	return holder.PID > 0 && identify(holder.PID) == holder
}
