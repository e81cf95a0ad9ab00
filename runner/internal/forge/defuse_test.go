package forge

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDefuse(t *testing.T) {
	for text, want := range map[string]string{
		"Check that the patch fixes #1":              "Check that the patch fixes # 1",
		"closes owner/repo#2, reopens !3 and gh-4":   "closes owner/repo# 2, reopens ! 3 and gh- 4",
		"Fixes https://forge.test/a/b/issues/5":      "Fixes https://forge.test/a/b/issues/ 5",
		"https://forge.test/a/b/pulls/6 a/b/pull/7":  "https://forge.test/a/b/pulls/ 6 a/b/pull/ 7",
		"@sam (@org/team) @2h":                       "@ sam (@ org/team) @ 2h",
		"[skip ci] [CI SKIP] [no ci] [actions skip]": "[ skip ci] [ CI SKIP] [ no ci] [ actions skip]",
		"skip-checks: true":                          "skip- checks: true",
		"C# works! Ask sam@example.org [today]":      "C# works! Ask sam@example.org [today]",
	} {
		if got := Defuse(text); got != want {
			t.Errorf("Defuse(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestDefuseOnlyAddsSpacesAndOnlyOnce(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"#", "!", "@", "1", "a", "_", "-", " ", "\n", "GH-", "/issues/", "[", "skip ci]", "skip-", "checks:"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		once := Defuse(text)
		if Defuse(once) != once || strings.ReplaceAll(once, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q became %q, then %q", text, once, Defuse(once))
		}
	})
}
