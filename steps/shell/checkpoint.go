package shell

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// lockedWriter holds output back while a hook runs, which may well write to the same log.
type lockedWriter struct {
	sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	return w.to.Write(p)
}

// checkpoints answers a shell that pauses between the parts of a script.
// If the runner dies, the socket closes, and the shell exits instead of going on.
type checkpoints struct {
	ours, theirs *os.File
	done         chan error
}

// serveCheckpoints calls reached at each pause, and lets the shell go on unless it fails.
func serveCheckpoints(reached func() error) (*checkpoints, error) {
	// FreeBSD and Linux could seal the pair as they make it, but macOS cannot.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	err = syscall.SetNonblock(pair[0], true)
	c := &checkpoints{os.NewFile(uintptr(pair[0]), "runner"), os.NewFile(uintptr(pair[1]), "shell"), make(chan error, 1)}
	if err != nil {
		return nil, errors.Join(err, c.ours.Close(), c.theirs.Close())
	}
	go func() { c.done <- c.serve(reached) }()
	return c, nil
}

func (c *checkpoints) serve(reached func() error) error {
	defer c.ours.Close()
	line := make([]byte, 1)
	for {
		if n, _ := c.ours.Read(line); n == 0 {
			return nil
		}
		if err := reached(); err != nil {
			return err
		}
		// A shell that has died meanwhile shows in its status.
		_, _ = c.ours.Write(line)
	}
}

// files returns the shell's descriptors from 3 up.
func (c *checkpoints) files() []*os.File { return append(make([]*os.File, checkpointFD-3), c.theirs) }

// close waits for a call of reached that is under way, and returns the error that stopped the shell, if any.
func (c *checkpoints) close() error {
	c.theirs.Close()
	c.ours.Close()
	return <-c.done
}
