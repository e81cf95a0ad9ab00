package setup

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// read returns nil for a file that is not there.
func read(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}

// rewrite returns what turns a file from one text to another, or nil if they are the same. No text means no file.
func (r Request) rewrite(path string, before, after []byte) func(context.Context) error {
	switch {
	case bytes.Equal(before, after):
		return nil
	case after == nil:
		return func(context.Context) error { return r.remove(path) }
	}
	return func(context.Context) error { return write(path, after) }
}

// write replaces a file in one step. It keeps the file's mode, and a link to it.
func write(path string, text []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o644, renameio.WithTempDir(filepath.Dir(path)))
}

// remove deletes a file, and the directories in the checkout or the home that this leaves empty.
func (r Request) remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	inside := func(dir string) bool {
		return dir != r.Root && (strings.HasPrefix(dir, r.Root+"/") || strings.HasPrefix(dir, r.Home+"/"))
	}
	for dir := filepath.Dir(path); inside(dir) && !isLink(dir) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
