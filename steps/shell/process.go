package shell

import (
	"fmt"

	"agent-runner/platform"
)

// Process names a process and all that it started, in a way that survives the reuse of ids and a reboot.
type Process struct {
	PID  int    `json:"pid"`
	Name string `json:"name"`
	// Start and Boot tell the process from a later one with the same id.
	Start uint64 `json:"start"`
	Boot  string `json:"boot"`
	// Marker is a random text in the environment of the process's descendants. It finds those that were orphaned.
	Marker string `json:"marker,omitempty"`
}

func (p Process) String() string { return fmt.Sprintf("%s (pid %d)", p.Name, p.PID) }

// Alive reports whether the process, or any that it started, still runs.
func (p Process) Alive() bool { return len(newTree(p).members()) > 0 }

// Stop ends the process and all that it started, and returns those that it could not end.
func (p Process) Stop() (survivors []Process) { return newTree(p).stop() }

func identify(row platform.Process) Process {
	return Process{PID: row.PID, Name: row.Name, Start: row.Start, Boot: platform.BootID()}
}
