package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// ReleasedCommit is the release that today's runner must stay compatible with.
const ReleasedCommit = "62af001"

// Released returns the path of the released runner, which is built once from this repository's history.
// It skips the test if the history lacks that commit. With CI=true it fails instead.
func Released(tb testing.TB) string {
	tb.Helper()
	if err := runIn(Root, "git", "cat-file", "-e", ReleasedCommit+"^{commit}"); err != nil {
		stop := tb.Skipf
		if os.Getenv("CI") == "true" {
			stop = tb.Fatalf
		}
		stop("the history lacks the released commit: %v\nRun git fetch --unshallow.", err)
	}
	if err := buildReleased(); err != nil {
		tb.Fatal(err)
	}
	return releasedPath()
}

// UseReleased makes the host run the released runner, until its Program is set to "".
func (h *Host) UseReleased() {
	h.TB.Helper()
	h.Program = Released(h.TB)
}

func releasedPath() string { return filepath.Join(binDir, "released", "runner") }

var buildReleased = sync.OnceValue(func() error {
	archive := filepath.Join(binDir, "released.tar")
	if err := runIn(Root, "git", "archive", "--prefix=source/", "-o", archive, ReleasedCommit); err != nil {
		return err
	}
	if err := runIn(binDir, "tar", "-xf", archive); err != nil {
		return err
	}
	// Without -trimpath, the temporary folder's name would defeat the build cache.
	return runIn(filepath.Join(binDir, "source"), "go", "build", "-trimpath", "-buildvcs=false", "-o", releasedPath(), "./cmd/runner")
})

func runIn(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
