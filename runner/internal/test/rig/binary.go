// Package rig sets up remotes and checkouts on a real sshd, and runs the built runner in them.
// It serves the end-to-end tests, the chaos test and the benchmark.
package rig

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var binDir string

// Main runs a package's tests, and removes the runner that was built for them.
func Main(m *testing.M) {
	// Many tests only wait, for a time limit or for cron. A -parallel flag still wins.
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	// Under nohup each runner would inherit an ignored SIGHUP. A signal that is caught is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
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
const Root = "../../../.."

// dependOnSources looks at every source file of the module. go test reuses a result unless the test's own
// binary or a file that it looked at has changed, and the linker leaves most of the runner out of that binary.
func dependOnSources() error {
	return filepath.WalkDir(Root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", "bin", "dist"}, entry.Name()) {
			return fs.SkipDir
		}
		_, err = os.Lstat(path)
		return err
	})
}

var build = sync.OnceValue(func() error {
	if err := dependOnSources(); err != nil {
		return err
	}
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
