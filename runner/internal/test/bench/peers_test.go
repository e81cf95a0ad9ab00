package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agent-runner/runner/internal/test/rig"
	"agent-runner/runner/internal/test/testbed"
)

// link is a way to the server, with the ratios that are to hold on it.
type link struct {
	name                 string
	roundTrip            time.Duration
	relay, ansible, idle float64
}

var links = []link{{"loopback", 0, 0.50, 0.15, 0.50}, {"50ms", 50 * time.Millisecond, 0.65, 0, 0.75}}

// arena is one remote, reached over one link.
type arena struct {
	*rig.World
	addr string
	sent *int
}

func (a arena) over(l link) arena {
	if a.addr = a.Server.Addr; l.roundTrip > 0 {
		a.Proxy.SetDelay(l.roundTrip)
		a.addr = a.Proxy.Addr
	}
	return a
}

func newArena(b *testing.B, files ...rig.Files) arena {
	playbook, err := os.ReadFile("testdata/local.yml")
	if err != nil {
		b.Fatal(err)
	}
	return arena{World: rig.New(b, append(files, rig.Files{"local.yml": string(playbook)})...), sent: new(int)}
}

// relaying makes a contender that finds a new entry each time, and must get its outcome to the remote.
func (a arena) relaying(name string, limit float64, command func() *exec.Cmd) contender {
	return contender{name: name, limit: limit, check: func() { wantPassed(a.World, *a.sent) }, prepare: func() *exec.Cmd {
		*a.sent++
		a.Send(rig.Entry{Title: fmt.Sprint("Job ", *a.sent), Steps: []string{"`true`"}})
		return command()
	}}
}

func (a arena) byHand(name string, limit float64, h *rig.Host) contender {
	script, err := filepath.Abs("testdata/by-hand.sh")
	a.Must(err)
	return a.relaying(name, limit, func() *exec.Cmd { return h.Command("sh", script, "true") })
}

// withMaster has the host's git use one SSH connection that stays open.
func withMaster(h *rig.Host) *rig.Host {
	options := "-o ControlMaster=auto -o ControlPersist=600 -o ControlPath=" + h.Home.Path("master")
	h.Env = append(h.Env, "GIT_SSH_COMMAND=ssh "+options)
	h.TB.Cleanup(func() { _ = h.Command("sh", "-c", "ssh "+options+" -O exit "+testbed.Alias).Run() })
	return h
}

func BenchmarkPeers(b *testing.B) {
	testbed.Need(b, "ansible-pull")
	for _, size := range []string{"small", "large"} {
		b.Run(size, func(b *testing.B) {
			a := newArena(b)
			if size == "large" {
				grow(a.World)
			}
			for _, l := range links {
				b.Run(l.name, func(b *testing.B) { a.over(l).race(b, l, size == "large") })
			}
		})
	}
}

func (a arena) race(b *testing.B, l link, large bool) {
	host := func() *rig.Host {
		h := a.HostAt("Claude", a.addr)
		if large {
			litter(h)
		}
		return h
	}
	ours, plain, master, ansible := host(), host(), withMaster(host()), host()
	ansible.Env = []string{"LC_ALL=C.UTF-8"}
	relay := func() *exec.Cmd { return ours.Command(rig.Binary(b), "relay", "--quiet") }
	b.Run("relay", func(b *testing.B) {
		compare(b, *rounds, a.relaying("runner relay", 0, relay), a.byHand("by hand", l.relay, plain), a.byHand("by hand, warm ControlMaster", 0, master),
			a.relaying("ansible-pull", l.ansible, func() *exec.Cmd {
				return ansible.Command("ansible-pull", "-U", testbed.URL(a.Repo), "-C", "main", "-d", ansible.Dir, "-i", "localhost,", "local.yml")
			}))
	})
	pull := func(h *rig.Host) func() *exec.Cmd {
		return func() *exec.Cmd { return h.Command("git", "pull", "--quiet", "--ff-only") }
	}
	b.Run("idle", func(b *testing.B) {
		compare(b, *rounds, contender{name: "runner relay", prepare: relay}, contender{name: "git pull --ff-only", limit: l.idle, prepare: pull(plain)},
			contender{name: "git pull, warm ControlMaster", prepare: pull(master)})
	})
}

// BenchmarkGated relays on code that the host has gated before, whose tests take 2 s.
func BenchmarkGated(b *testing.B) {
	testbed.Need(b, "cargo")
	const slow = "\n#[test]\nfn two_seconds() {\n    std::thread::sleep(std::time::Duration::from_secs(2));\n}\n"
	for _, size := range []string{"small", "large"} {
		b.Run(size, func(b *testing.B) {
			a := newArena(b, rig.Workspace(), rig.Files{"daemon/src/lib.rs": rig.Library + slow}).over(links[0])
			if size == "large" {
				grow(a.World)
			}
			ours, plain := a.HostAt("Claude", a.addr), a.HostAt("Claude", a.addr)
			if size == "large" {
				litter(ours)
				litter(plain)
			}
			relay := func() *exec.Cmd { return ours.Command(rig.Binary(b), "relay", "--quiet") }
			compare(b, max(*rounds/3, 1), a.relaying("runner relay", 0, relay), a.byHand("by hand", 0.20, plain))
		})
	}
}

// grow gives the remote 5,000 commits and 2,000 files.
func grow(w *rig.World) {
	var stream strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter Test <test@example.org> %d +0000\ndata 7\nChange\n", time.Now().Unix()-5000+int64(i))
		if i == 0 {
			stream.WriteString("from refs/heads/main^0\nM 644 inline .gitignore\ndata 8\ntarget/\n")
		}
		text := strings.Repeat(fmt.Sprintf("line of version %d\n", i), 50)
		fmt.Fprintf(&stream, "M 644 inline src/part%d/file%d.txt\ndata %d\n%s\n", i%2000/40, i%2000, len(text), text)
	}
	cmd := w.Author.Command("git", "-C", w.Repo, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(stream.String())
	w.Must(cmd.Run())
}

// litter fills target/ with 30,000 ignored files.
func litter(h *rig.Host) {
	files := rig.Files{}
	for i := range 30000 {
		files[fmt.Sprintf("target/debug/build/unit%d/object%d.o", i/100, i)] = ""
	}
	h.Write(files)
}
