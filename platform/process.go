package platform

// Process is one row of the process table.
type Process struct {
	PID, Parent, Session int
	// Start is when the process began, in a unit of the system's own that setting the clock does not change.
	// Together with PID and BootID it names the process for good.
	Start uint64
	Name  string
	// Zombie is set for a process that has ended and waits to be reaped.
	Zombie bool
}

// Processes returns every process that this user may see.
func Processes() ([]Process, error) { return processes() }

// FindProcess returns the process with that id, or an error if there is none.
func FindProcess(pid int) (Process, error) { return findProcess(pid) }

// StartEnviron returns the NUL-separated environment that a process was started with,
// or nothing if it is gone or belongs to someone else.
func StartEnviron(pid int) []byte { return startEnviron(pid) }

// BootID returns a text that changes when the machine restarts, or "" if the system has none.
func BootID() string { return bootID() }
