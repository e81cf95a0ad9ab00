// Package bench times the runner beside its peers, against one real sshd. Run it with -bench . -benchtime 1x.
package bench

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent-runner/runner/internal/test/rig"
)

var rounds = flag.Int("rounds", 15, "how often each contender is timed")

func TestMain(m *testing.M) { rig.Main(m) }

// contender is one way of doing some work.
type contender struct {
	name string
	// prepare is not timed. It returns the command that is.
	prepare func() *exec.Cmd
	// limit is the most that the first contender may take, as a share of this one's time, or 0.
	limit float64
	// check, if set, makes sure that the work was done.
	check func()
}

func timed(b *testing.B, cmd *exec.Cmd) time.Duration {
	b.Helper()
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return time.Since(began)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// compare times the contenders in turn, after a round to warm up, and prints medians and ratios.
func compare(b *testing.B, rounds int, contenders ...contender) {
	b.Helper()
	times := make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for i, c := range contenders {
			if times[i] = append(times[i], timed(b, c.prepare())); c.check != nil {
				c.check()
			}
		}
	}
	ours := median(times[0][1:])
	fmt.Printf("\n%s, median of %d\n  %-36s %6d ms\n", b.Name(), rounds, contenders[0].name, ours.Milliseconds())
	for i, c := range contenders[1:] {
		theirs := median(times[i+1][1:])
		ratio, verdict := float64(ours)/float64(theirs), ""
		if c.limit > 0 {
			verdict = fmt.Sprintf(" (at most %.2f: %s)", c.limit, map[bool]string{true: "holds", false: "MISSED"}[ratio <= c.limit])
		}
		fmt.Printf("  %-36s %6d ms   ratio %.2f%s\n", c.name, theirs.Milliseconds(), ratio, verdict)
	}
	b.ReportMetric(float64(ours), "ns/op")
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// watch runs the runner, and returns its time and its own peak memory. That is read from /proc every
// 2 ms, since the kernel's account at exit mixes in the parent's and the children's.
func watch(h *rig.Host, exit int, args ...string) (took time.Duration, memory string) {
	began, run := time.Now(), h.Start(args...)
	peak := make(chan int)
	go func() {
		for last := 0; ; time.Sleep(2 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", run.Process.Pid))
			match := highWater.FindSubmatch(status)
			if match == nil {
				peak <- last
				return
			}
			last, _ = strconv.Atoi(string(match[1]))
		}
	}()
	run.Want(exit)
	took = time.Since(began).Round(time.Millisecond)
	if kib := <-peak; kib > 0 {
		return took, fmt.Sprintf("%d MiB", kib>>10)
	}
	return took, "unknown memory"
}

func wantPassed(w *rig.World, count int) {
	w.TB.Helper()
	if got := strings.Count(w.File(), "**Outcome**: passed"); got != count {
		w.TB.Fatalf("%d outcomes have passed, want %d", got, count)
	}
}
