// Package journal is what a checkout remembers between runs, in a directory that only its owner can read.
package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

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
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.Path("lock"), flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	if !held {
		return nil, &fault.Error{Kind: fault.Busy, Reason: "another run holds this checkout", Hint: "runner status shows what it is doing"}
	}
	holder := NewSlot[int](s, "holder")
	holder.Cache(os.Getpid())
	return func() { _, _ = holder.Clear(), lock.Unlock() }, nil
}

// Held reports whether a run seems to hold the lock. Trying the lock would turn away a run that starts just then.
func (s Store) Held() bool {
	pid := NewSlot[int](s, "holder").Cached()
	return pid > 0 && syscall.Kill(pid, 0) == nil
}

// Slot is one small file of the store that holds a T.
type Slot[T any] struct{ path string }

// NewSlot returns the slot at a path inside the store.
func NewSlot[T any](s Store, parts ...string) Slot[T] { return Slot[T]{s.Path(parts...)} }

// Load returns the value, or the zero value if none was saved.
func (s Slot[T]) Load() (T, error) {
	var value T
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		return value, fault.Block("journal", fmt.Sprintf("cannot read %s: %v", s.path, err), "look at the file, then move it away")
	}
	return value, nil
}

// Save stores the value so that it outlasts a power cut, and keeps the fields of other versions.
func (s Slot[T]) Save(value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(s.path); err == nil {
		var known T
		if json.Unmarshal(old, &known) == nil {
			understood, _ := json.Marshal(known)
			text = keepUnknown(text, old, understood)
		}
	}
	dir := filepath.Dir(s.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(s.path, text, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return syncDir(dir)
}

// Cache stores a value that can be worked out again, without waiting for the disk. A failure costs only time.
func (s Slot[T]) Cache(value T) {
	if text, err := json.Marshal(value); err == nil && os.MkdirAll(filepath.Dir(s.path), 0o700) == nil {
		_ = os.WriteFile(s.path, text, 0o600)
	}
}

// Cached returns what Cache stored, or the zero value.
func (s Slot[T]) Cached() T {
	if value, err := s.Load(); err == nil {
		return value
	}
	return *new(T)
}

// Clear removes the value.
func (s Slot[T]) Clear() error {
	if err := os.Remove(s.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// keepUnknown adds to text the fields that old has and that did not survive being understood.
func keepUnknown(text, old, understood json.RawMessage) json.RawMessage {
	var next, before, known map[string]json.RawMessage
	if string(old) == string(understood) || json.Unmarshal(text, &next) != nil || json.Unmarshal(old, &before) != nil ||
		json.Unmarshal(understood, &known) != nil || next == nil {
		return text
	}
	for key, value := range before {
		if next[key] != nil && known[key] != nil {
			next[key] = keepUnknown(next[key], value, known[key])
		} else if next[key] == nil && known[key] == nil {
			next[key] = value
		}
	}
	merged, _ := json.Marshal(next) // raw messages that were just parsed
	return merged
}
