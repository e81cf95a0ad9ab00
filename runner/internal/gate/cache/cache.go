// Package cache keeps what the gate has found out, under the key of all that it depends on.
package cache

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// MaxAge is how long a finding holds.
const MaxAge = 24 * time.Hour

// Dir holds a file for each key, so runs in several trees may share it. The empty Dir keeps nothing.
type Dir string

func (d Dir) path(key Key) string { return filepath.Join(string(d), string(key)+".json") }

// Load returns what was stored, if that is whole.
func Load[T any](d Dir, key Key) (value T, found bool) {
	if d == "" {
		return value, false
	}
	text, err := os.ReadFile(d.path(key))
	if err != nil || json.Unmarshal(text, &value) != nil {
		return *new(T), false
	}
	return value, true
}

// Store keeps a value if it can, and clears out what is too old.
func Store[T any](d Dir, key Key, value T) {
	text, err := json.Marshal(value)
	if d == "" || err != nil || os.MkdirAll(string(d), 0o700) != nil {
		return
	}
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > MaxAge {
			_ = os.Remove(filepath.Join(string(d), entry.Name()))
		}
	}
	_ = renameio.WriteFile(d.path(key), text, 0o600, renameio.WithTempDir(string(d)))
}

// Drop removes a value, if there is one.
func (d Dir) Drop(key Key) error {
	if d == "" {
		return nil
	}
	if err := os.Remove(d.path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
