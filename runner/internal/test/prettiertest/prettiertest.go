// Package prettiertest checks Markdown against the real prettier and git, for tests.
package prettiertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent-runner/runner/internal/test/testbed"
)

// Formatted returns the texts as prettier writes them. It takes many at once, because prettier starts slowly.
func Formatted(tb testing.TB, texts []string, flags ...string) []string {
	tb.Helper()
	testbed.Need(tb, "prettier")
	dir := write(tb, texts)
	cmd := exec.Command("prettier", append([]string{"--no-config", "--log-level=warn", "--no-editorconfig", "--write", "."}, flags...)...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("prettier: %v\n%s", err, out)
	}
	formatted := make([]string, len(texts))
	for i := range texts {
		data, err := os.ReadFile(path(dir, i))
		if err != nil {
			tb.Fatal(err)
		}
		formatted[i] = string(data)
	}
	return formatted
}

// Check fails the test for each text that prettier would change.
func Check(tb testing.TB, texts []string) {
	tb.Helper()
	for i, formatted := range Formatted(tb, texts) {
		if formatted != texts[i] {
			tb.Errorf("prettier changes text %d:\n%s", i, firstDifference(texts[i], formatted))
		}
	}
}

// CheckDiff fails the test if git diff --check objects to any of the texts.
func CheckDiff(tb testing.TB, texts []string) {
	tb.Helper()
	testbed.Need(tb, "git")
	cmd := exec.Command("git", "diff", "--no-index", "--check", tb.TempDir(), write(tb, texts))
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	if out, _ := cmd.CombinedOutput(); len(out) > 0 { // its status is not 0 for any difference
		tb.Errorf("git diff --check:\n%s", out)
	}
}

func path(dir string, i int) string { return filepath.Join(dir, fmt.Sprintf("%d.md", i)) }

func write(tb testing.TB, texts []string) string {
	tb.Helper()
	dir := tb.TempDir()
	for i, text := range texts {
		if err := os.WriteFile(path(dir, i), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func firstDifference(from, to string) string {
	a, b := strings.Split(from, "\n"), strings.Split(to, "\n")
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	return fmt.Sprintf("line %d, from %q\nto %q", i+1, a[max(i-2, 0):min(i+2, len(a))], b[max(i-2, 0):min(i+2, len(b))])
}
