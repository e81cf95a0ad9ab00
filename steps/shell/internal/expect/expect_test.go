package expect

import (
	"bytes"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agent-runner/steps"
)

func pattern(text string) steps.Expectation {
	inner, regexp := strings.CutPrefix(text, "/")
	return steps.Expectation{Output: []steps.Pattern{{Text: inner, Regexp: regexp}}}
}

func check(t *testing.T, want steps.Expectation, output string, size int) string {
	t.Helper()
	c, err := New(want)
	if err != nil {
		t.Fatal(err)
	}
	for chunk := range slices.Chunk([]byte(output), size) {
		_, _ = c.Write(chunk)
	}
	if mismatch := c.Finish(); mismatch != nil {
		return mismatch.Reason
	}
	return ""
}

// A leading slash marks a regular expression.
var patterns = []struct {
	pattern, output string
	found           bool
}{
	{"0", "0\n", true},
	{"0", "10 0.5 1.0 01 a0 -0", false},
	{"0", "10\ncount: 0.", true},
	{"2.1", "2.10 2.1.5 12.1 1.2.1", false},
	{"2.1", "tool-2.1, done", true},
	{"ok", "token okay éok", false},
	{"ok", "OK", false},
	{"(ok)", "a(ok)b", true},
	{"test result: ok", "test result:  \x1b[32mok\x1b(B\x1b[m. 3 passed", true},
	{"a link", "a \x1b]8;;http://x\x1b\\link\x1b]8;;\a", true},
	{"done", "\x1b]stray\ndone", true},
	{"done", "50%\rdone\r\n", true},
	{"ok N", "ok 7", true},
	{"ok N", "ok seven", false},
	{"N files in N s", "x 12 files in 0.5 s", true},
	{"[y/N]", "go on? [y/N]", true},
	{"NOTE", "1OTE", false},
	{"built in ...", "built in 3s", true},
	{"colibri-...ready", "colibri-daemon is unready", true},
	{"test a ... ok", "test a ... FAILED\ntest b ... ok", false},
	{"test a ... ok", "test a ... FAILED\ntest a ... ok", true},
	{"one\n...\n  two  2\n", "one\nbetween\n\ttwo\t2", true},
	{"one\ntwo", "two\none", false},
	{"0\n0", "0 0", false},
	{`/^v\d+$`, "a\nv12\nb", true},
	{`/^v\d+$`, "av12\nv12b", false},
	{`/(?i)READY|up`, "ready", true},
	{`/a\nb`, "a\nb", true},
}

func TestPatterns(t *testing.T) {
	for _, c := range patterns {
		if got := check(t, pattern(c.pattern), c.output, 1) == ""; got != c.found {
			t.Errorf("%q in %q: %v", c.pattern, c.output, got)
		}
	}
}

func shrinkWindows(t *testing.T) {
	oldBatch, oldLookAhead := batch, lookAhead
	batch, lookAhead = 512, 64
	t.Cleanup(func() { batch, lookAhead = oldBatch, oldLookAhead })
}

func TestPatternsAcrossWindows(t *testing.T) {
	shrinkWindows(t)
	filler := strings.Repeat("#", batch)
	for _, c := range patterns {
		for _, edge := range []int{batch, batch - lookAhead} {
			for shift := range len(c.output) + 2 {
				output := filler[:edge-shift] + "\n" + c.output + "\n" + filler[:2*lookAhead]
				if got := check(t, pattern(c.pattern), output, 16) == ""; got != c.found {
					t.Errorf("%q in %q at %d-%d: %v", c.pattern, c.output, edge, shift, got)
				}
			}
		}
	}
	if reason := check(t, pattern("start ... end"), "start "+filler+filler+" end", 16); reason != "" {
		t.Errorf("a long line: %s", reason)
	}
}

func TestCounts(t *testing.T) {
	shrinkWindows(t)
	const two = "test result: ok. 5 passed; 0 failed\nlog: 9 passed\ntest result: \x1b[32mok\x1b[0m. 7 passed; 0 failed\n"
	for _, c := range []struct {
		output string
		want   steps.TestCount
		reason string
	}{
		{two, steps.TestCount{Passed: 12}, ""},
		{two, steps.TestCount{Passed: 11}, "12 tests passed, expected 11"},
		{two, steps.TestCount{Passed: 11, AtLeast: true}, ""},
		{two, steps.TestCount{Passed: 13, AtLeast: true}, "12 tests passed, expected at least 13"},
		{strings.Repeat(two, 300), steps.TestCount{Passed: 3600}, ""},
		{"Suites: 2 passed\nTests: 12 passed", steps.TestCount{Passed: 12}, ""},
		{"nothing", steps.TestCount{}, "the output has no test count, expected 0"},
	} {
		if got := check(t, steps.Expectation{Tests: &c.want}, c.output, 999); got != c.reason {
			t.Errorf("%+v gave %q, want %q", c.want, got, c.reason)
		}
	}
}

func TestSilence(t *testing.T) {
	if reason := check(t, steps.Expectation{Silent: true}, "\x1b[0m \n", 1); reason != "" {
		t.Error(reason)
	}
}

func TestBadExpression(t *testing.T) {
	if _, err := New(pattern("/(")); err == nil {
		t.Error("no error")
	}
}

func demanding() steps.Expectation {
	return steps.Expectation{
		Output: []steps.Pattern{{Text: "test result: ok"}, {Text: "N crates"}, {Text: `ready in \d+`, Regexp: true}},
		Tests:  &steps.TestCount{Passed: 1},
	}
}

func TestMemoryIsBounded(t *testing.T) {
	var before, after runtime.MemStats
	chunk := bytes.Repeat([]byte("x"), 64<<10)
	runtime.ReadMemStats(&before)
	c, _ := New(demanding())
	for range 256 {
		_, _ = c.Write(chunk)
	}
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
		t.Errorf("a line of 16 MiB took %d bytes", used)
	}
}

func BenchmarkChecker(b *testing.B) {
	chunk := bytes.Repeat([]byte("   Compiling colibri-daemon v0.10.0 (/home/ci/colibri/daemon)\n"), 1024)
	c, _ := New(demanding())
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = c.Write(chunk)
	}
}
