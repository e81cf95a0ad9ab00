package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

// BenchmarkHosts has many hosts answer their own entries at the same moment.
func BenchmarkHosts(b *testing.B) {
	for _, count := range []int{20, 50} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w := rig.New(b)
			var hosts []*rig.Host
			var entries []rig.Entry
			for i := range count {
				name := fmt.Sprint("Agent", i)
				hosts, entries = append(hosts, w.HostAt(name, w.Server.Addr)), append(entries, rig.Entry{Title: name, To: name, Steps: []string{"`true`"}})
			}
			w.Send(entries...)
			// The hook sees each push that the server is offered, whether or not it then wins.
			offers := filepath.Join(w.Dir, "offers")
			w.Hook("pre-receive", "#!/bin/sh\nprintf . >>'"+offers+"'\n")
			rig.Binary(b)
			began := time.Now()
			var runs []*rig.Run
			for _, h := range hosts {
				runs = append(runs, h.Start("relay", "--quiet"))
			}
			for _, run := range runs {
				run.Want(0)
			}
			took := time.Since(began)
			wantPassed(w, count)
			pushes, err := os.ReadFile(offers)
			w.Must(err)
			fmt.Printf("\n%d hosts: all landed in %s; %s and %.1f pushes per outcome, of which 2 are needed\n",
				count, took.Round(100*time.Millisecond), (took / time.Duration(count)).Round(time.Millisecond), float64(len(pushes))/float64(count))
			b.ReportMetric(float64(took), "ns/op")
		})
	}
}

// BenchmarkEntries relays one entry in a file of many that have ended.
func BenchmarkEntries(b *testing.B) {
	for _, count := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var text strings.Builder
			for i := range count {
				outcome := fmt.Sprintf("- **Outcome**: passed, Claude (domedog/Linux), 2026-01-01T00:00:00Z\n  - Run: `id=%012x entry=%012[1]x step=1`\n  - Step 1 passed: `true`, 0s\n", i)
				text.WriteString(rig.Entry{Title: fmt.Sprint("Old ", i), Steps: []string{"`true`"}, Fields: outcome}.Text(time.Date(2026, 1, 1, 0, i, 0, 0, time.UTC)))
			}
			w := rig.New(b, rig.Files{rig.HandoffFile: "# Handoffs\n" + text.String()})
			h := w.HostAt("Claude", w.Server.Addr)
			rig.Binary(b)
			var relays, ticks []time.Duration
			var relayMemory, tickMemory string
			for i := range 5 {
				w.Send(rig.Entry{Title: fmt.Sprint("New ", i), Steps: []string{"`true`"}})
				var relay, tick time.Duration
				relay, relayMemory = watch(h, 0, "relay")
				h.Run(0, "relay")
				tick, tickMemory = watch(h, 0, "relay")
				relays, ticks = append(relays, relay), append(ticks, tick)
			}
			wantPassed(w, count+5)
			fmt.Printf("\n%d entries (%d KiB), median of 5: relay %s, %s; idle tick %s, %s\n", count, text.Len()>>10, median(relays), relayMemory, median(ticks), tickMemory)
			b.ReportMetric(float64(median(relays)), "ns/op")
		})
	}
}

// BenchmarkOutput has a step print 1 GiB and fail.
func BenchmarkOutput(b *testing.B) {
	testbed.Need(b, "yes", "head")
	for name, source := range map[string]string{"lines": "yes 'error: a line of what a long build prints'", "one-line": "tr '\\0' x </dev/zero"} {
		b.Run(name, func(b *testing.B) {
			w := rig.New(b)
			h := w.HostAt("Claude", w.Server.Addr)
			w.SendSteps("`" + source + " | head -c 1073741824` → `never printed`")
			before := len(w.File())
			rig.Binary(b)
			took, memory := watch(h, 1, "relay")
			fmt.Printf("\n1 GiB of output (%s): %s, %s, an outcome of %d bytes\n", name, took, memory, len(w.File())-before)
			b.ReportMetric(float64(took), "ns/op")
		})
	}
}
