// Package release keeps account of the binaries that an entry's release build made, and of its other artifacts.
package release

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agent-runner/runner/internal/cargo"
	"agent-runner/runner/internal/outcome"
)

// Missing is a binary or artifact that should be there and is not.
type Missing struct{ Reason string }

func (m *Missing) Error() string { return m.Reason }

// Ledger is what has been measured so far. It outlasts a clean, and is stored for a resumed run.
type Ledger struct {
	// Built is set once a release build has passed.
	Built    bool               `json:"built"`
	Binaries []cargo.Binary     `json:"binaries"`
	Files    []outcome.Artifact `json:"files"`
}

// Build is a release build that has just passed.
type Build struct {
	Dir       string
	Env, Args []string
}

// Record measures the binaries of a build.
func (l *Ledger) Record(ctx context.Context, root string, build Build) error {
	binaries, err := cargo.Built(ctx, build.Dir, build.Env, build.Args)
	if err != nil {
		return &Missing{"cannot tell which binaries the build made: " + err.Error()}
	}
	l.Built = true
	for _, binary := range binaries {
		err := l.measure(root, binary.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // whoever needs it will be told
		}
		if err != nil {
			return err
		}
		l.Binaries = append(slices.DeleteFunc(l.Binaries, func(b cargo.Binary) bool { return b.Name == binary.Name }), binary)
	}
	return nil
}

func (l *Ledger) measure(root, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	artifact := outcome.Artifact{Path: display(root, path), Bytes: size, SHA256: hex.EncodeToString(hash.Sum(nil))}
	l.Files = append(slices.DeleteFunc(l.Files, func(a outcome.Artifact) bool { return a.Path == artifact.Path }), artifact)
	return nil
}

func display(root, path string) string {
	if relative, err := filepath.Rel(root, path); err == nil && !strings.HasPrefix(relative, "../../") {
		return relative
	}
	return path
}

// Require checks that the build made each named binary, and at least count of them, and that they are still there.
func (l *Ledger) Require(names []string, count int) error {
	for _, name := range names {
		binary, err := cargo.Match(name, l.Binaries)
		if err != nil {
			return &Missing{err.Error()}
		}
		if _, err := os.Stat(binary.Path); err != nil {
			return &Missing{fmt.Sprintf("the binary %s was built, but is gone", binary.Name)}
		}
	}
	if len(l.Binaries) < max(count, min(1, 1-len(names))) {
		return &Missing{fmt.Sprintf("the build made %s, expected %d", outcome.Count(len(l.Binaries), "binary"), max(count, 1))}
	}
	return nil
}

// Collect measures the files of an Artifacts field. Until final, only missing binaries are an error,
// since a later step may make the rest. A file that was measured before a clean still counts.
func (l *Ledger) Collect(root string, artifacts []string, final bool) error {
	for _, artifact := range artifacts {
		path := artifact
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		if l.namesBinary(artifact, path) {
			if _, err := cargo.Match(filepath.Base(path), l.Binaries); err != nil {
				return &Missing{fmt.Sprintf("the artifact %s is missing: %v", artifact, err)}
			}
			continue
		}
		found, err := l.measureAll(root, path)
		if err != nil {
			return err
		}
		if !found && final && !l.cleaned(root, path) {
			return &Missing{"the artifact " + artifact + " is missing"}
		}
	}
	return nil
}

// namesBinary reports whether an artifact is something that only the release build can vouch for.
func (l *Ledger) namesBinary(artifact, path string) bool {
	if !l.Built || strings.ContainsAny(filepath.Base(path), ".*?[") {
		return false
	}
	info, err := os.Stat(path)
	if !strings.Contains(artifact, "/") {
		return err != nil
	}
	inTarget := strings.Contains("/"+artifact, "/target/") && filepath.Base(filepath.Dir(path)) == "release"
	return inTarget && (err != nil || !info.IsDir())
}

func (l *Ledger) measureAll(root, pattern string) (found bool, err error) {
	paths := []string{pattern}
	if _, err := os.Stat(pattern); err != nil {
		paths, _ = filepath.Glob(pattern) // a bad pattern matches nothing
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if found = found || err == nil; err == nil && info.Mode().IsRegular() {
			if err := l.measure(root, path); err != nil {
				return found, &Missing{"cannot read an artifact: " + err.Error()}
			}
		}
	}
	return found, nil
}

// cleaned reports whether a file under target was measured before it was cleaned away.
func (l *Ledger) cleaned(root, pattern string) bool {
	return slices.ContainsFunc(l.Files, func(a outcome.Artifact) bool {
		matches, _ := filepath.Match(display(root, pattern), a.Path)
		return matches && strings.Contains("/"+a.Path, "/target/")
	})
}
