// Package rig sets up remotes and checkouts on a real sshd, and runs the built runner in them.
// It serves the end-to-end tests, the chaos test and the benchmark.
package rig

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

var binDir string

// Main runs a package's tests, and removes the runner that was built for them.
func Main(m *testing.M) {
	// Many tests only wait, for a time limit or for cron. A -parallel flag still wins.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	var err error
	if binDir, err = os.MkdirTemp("", "runner-bin-"); err != nil {
		panic(err)
	}
	code := m.Run()
	os.RemoveAll(binDir)
	os.Exit(code)
}

// Binary returns the path of the runner, which is built once, and with the race detector if the test is.
func Binary(tb testing.TB) string {
	tb.Helper()
	if err := build(); err != nil {
		tb.Fatal(err)
	}
	return filepath.Join(binDir, "runner")
}

// Root is the top directory of the module, as seen from a test of a package beside this one.
const Root = "../../.."

var build = sync.OnceValue(func() error {
	// go test reuses a result unless a file that the test has looked at has changed.
	_ = filepath.WalkDir(filepath.Join(Root, "cmd"), func(path string, _ fs.DirEntry, _ error) error {
		_, err := os.Stat(path)
		return err
	})
	args := []string{"build", "-o", binDir}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	cmd := exec.Command("go", append(args, "./cmd/runner")...)
	cmd.Dir = Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return nil
})
