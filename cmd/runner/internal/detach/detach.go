// Package detach runs a command again in the background: for --detach until it has got going, or as a Job with a result.
package detach

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"agent-runner/runner"
)

// ChildFlag marks the process in the background.
const ChildFlag = "detached"

// patience is how long Start waits for a claim once the lock is held. It lets a quick refusal reach the caller.
const patience = 700 * time.Millisecond

// news is one message from the child.
type news struct {
	// Log is where the child prints, now that it holds the lock.
	Log     string         `json:"log,omitempty"`
	Claimed *runner.Entry  `json:"claimed,omitempty"`
	Result  *runner.Result `json:"result,omitempty"`
}

// Start starts the child with these arguments, of which one is command. A child that ends at once gives its own result.
func Start(ctx context.Context, command string, args []string) runner.Result {
	child, messages, err := spawn(args)
	if err != nil {
		return runner.NewResult(runner.Blocked, "cannot start in the background: "+err.Error(), "run it without --detach")
	}
	result := runner.NewResult(runner.Planned, fmt.Sprintf("the %s goes on in the background, as process %d", command, child), "runner status")
	var limit <-chan time.Time
	for {
		select {
		case message, open := <-messages:
			switch {
			case !open:
				return runner.NewResult(runner.Blocked, "the process in the background ended without a result", "run it without --detach")
			case message.Result != nil:
				return *message.Result
			case message.Claimed != nil:
				result.Entries, result.Hint = []runner.Entry{*message.Claimed}, message.Claimed.Hint
				return result
			}
			result.Reason += ", and prints to " + message.Log
			limit = time.After(patience)
		case <-limit:
			return result
		case <-ctx.Done():
			return result
		}
	}
}

func spawn(args []string) (pid int, messages <-chan news, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, nil, err
	}
	read, write, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	defer write.Close()
	cmd := exec.Command(self, append([]string{"--" + ChildFlag + "=true"}, args...)...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{write}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	out := make(chan news, 3)
	go func() {
		defer close(out)
		for decoder := json.NewDecoder(read); ; {
			var message news
			if decoder.Decode(&message) != nil {
				return
			}
			out <- message
		}
	}()
	return cmd.Process.Pid, out, nil
}

// Child is the process in the background. What is written to it goes to a file beside the lock.
type Child struct {
	parent *json.Encoder
	log    *os.File
}

// NewChild takes up the pipe that Start has passed.
func NewChild() *Child {
	const descriptor = 3
	syscall.CloseOnExec(descriptor)
	return &Child{parent: json.NewEncoder(os.NewFile(descriptor, "parent"))}
}

// tell ignores errors, since the parent leaves as soon as it has heard enough.
func (c *Child) tell(message news) { _ = c.parent.Encode(message) }

// Locked opens the log. Only the lock's holder may, as it replaces the last one.
func (c *Child) Locked(stateDir string) {
	path := filepath.Join(stateDir, "detached.log")
	c.log, _ = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	c.tell(news{Log: path})
}

// Claimed tells the parent which entry is being worked.
func (c *Child) Claimed(entry runner.Entry) { c.tell(news{Claimed: &entry}) }

// Ended passes the result on, and returns it.
func (c *Child) Ended(result runner.Result) runner.Result {
	c.tell(news{Result: &result})
	return result
}

func (c *Child) Write(p []byte) (int, error) {
	if c.log == nil {
		return len(p), nil
	}
	return c.log.Write(p)
}
