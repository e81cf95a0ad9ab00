package shell

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"agent-runner/platform"
	"agent-runner/platform/environ"
)

// markerName is the variable that holds Process.Marker, after the markers of any enclosing runs.
const markerName = "AGENT_RUNNER_TREE"

// Tests replace these to save time, and to play a process that may not be signalled.
var (
	grace = 2 * time.Second
	kill  = syscall.Kill
)

// tree finds the processes that stem from root.
type tree struct {
	root Process
	// known maps the ids of members to their start, so that they stay members when their parents die.
	known map[int]uint64
	// ownsSession is set while the session with root's id is certain to be root's.
	ownsSession bool
}

func newTree(root Process) *tree {
	return &tree{root: root, known: map[int]uint64{root.PID: root.Start}}
}

// stop asks the members to end, and after the grace makes them.
func (t *tree) stop() (survivors []Process) {
	left := t.members()
	send(left, syscall.SIGTERM)
	send(left, syscall.SIGCONT)
	left = t.await(left, func([]platform.Process) bool { return true })
	left = t.await(left, func(left []platform.Process) bool { return send(left, syscall.SIGKILL) })
	for _, row := range left {
		survivors = append(survivors, identify(row))
	}
	return survivors
}

// await polls until no member is left, the grace is over, or waiting is no longer worthwhile.
func (t *tree) await(left []platform.Process, worthwhile func([]platform.Process) bool) []platform.Process {
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; len(left) > 0 && worthwhile(left) && time.Now().Before(deadline); pause *= 2 {
		pause = min(pause, 50*time.Millisecond)
		time.Sleep(pause)
		left = t.members()
	}
	return left
}

// send reports whether any of the processes took the signal.
func send(rows []platform.Process, signal syscall.Signal) (taken bool) {
	for _, row := range rows {
		// Reading the whole table takes long enough for an id to change hands.
		if now, err := platform.FindProcess(row.PID); err != nil || now.Start != row.Start {
			taken = true
		} else if !errors.Is(kill(row.PID, signal), syscall.EPERM) {
			taken = true
		}
	}
	return taken
}

// members returns the tree's living processes, oldest first, so that a shell is stopped before it can react to a child's end.
func (t *tree) members() []platform.Process {
	if t.root.PID <= 1 || t.root.Boot != platform.BootID() {
		return nil
	}
	table, err := platform.Processes()
	if err != nil {
		if row, err := platform.FindProcess(t.root.PID); err == nil {
			table = []platform.Process{row}
		}
	}
	table = slices.DeleteFunc(table, func(row platform.Process) bool { return row.PID == os.Getpid() })
	inside := t.proven(table)
	t.addKin(table, inside)
	table = slices.DeleteFunc(table, func(row platform.Process) bool { return !inside[row.PID] || row.Zombie })
	for _, row := range table {
		t.known[row.PID] = row.Start
	}
	slices.SortStableFunc(table, func(a, b platform.Process) int { return int(int64(a.Start - b.Start)) })
	return table
}

// proven returns the ids of the processes that were seen before or bear the marker, and of the sessions that these vouch for.
func (t *tree) proven(table []platform.Process) map[int]bool {
	inside := map[int]bool{t.root.PID: t.ownsSession}
	for _, row := range table {
		if start, ok := t.known[row.PID]; ok && start == row.Start || t.marked(row.PID) {
			inside[row.PID] = true
			if row.Session == t.root.PID {
				inside[t.root.PID] = true
			}
		}
	}
	// The next look may come after the session has emptied and its id has been reused.
	t.ownsSession = false
	return inside
}

// addKin adds the children of members, and everyone in a session that a member began.
func (t *tree) addKin(table []platform.Process, inside map[int]bool) {
	for grew := true; grew; {
		grew = false
		for _, row := range table {
			if !inside[row.PID] && (inside[row.Parent] || inside[row.Session]) {
				inside[row.PID], grew = true, true
			}
		}
	}
}

func (t *tree) marked(pid int) bool {
	if t.root.Marker == "" {
		return false
	}
	for entry := range bytes.SplitSeq(platform.StartEnviron(pid), []byte{0}) {
		if markers, ok := bytes.CutPrefix(entry, []byte(markerName+"=")); ok {
			return slices.Contains(strings.Split(string(markers), ":"), t.root.Marker)
		}
	}
	return false
}

func withMarker(env []string, marker string) []string {
	return environ.Set(env, markerName, strings.TrimPrefix(environ.Get(env, markerName)+":"+marker, ":"))
}
