package shell

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// linger is how long a pipe that outlives its command is still read, for the sake of a trailing tee.
	linger = 50 * time.Millisecond
	// maxPipeSize is the most that a pipe can hold.
	maxPipeSize = 1 << 20
)

// output copies a command's pipe to a writer.
type output struct {
	pipe   *os.File
	to     io.Writer
	buffer []byte
	done   chan struct{}
	ended  bool
	err    error
}

func copyOutput(pipe *os.File, to io.Writer) *output {
	o := &output{pipe: pipe, to: to, buffer: make([]byte, 64<<10), done: make(chan struct{})}
	go o.copy()
	return o
}

func (o *output) copy() {
	defer close(o.done)
	for {
		n, err := o.pipe.Read(o.buffer)
		o.write(n)
		if err != nil {
			o.ended = errors.Is(err, io.EOF)
			return
		}
	}
}

// write discards output after the writer's first error, so that a full disk does not stall the command halfway.
func (o *output) write(n int) {
	if n > 0 && o.to != nil && o.err == nil {
		_, o.err = o.to.Write(o.buffer[:n])
	}
}

// finish delivers what the command wrote before it ended, and does not wait for its background children.
func (o *output) finish() error {
	defer o.pipe.Close()
	err := o.pipe.SetReadDeadline(time.Now().Add(linger))
	<-o.done
	if !o.ended && err == nil {
		err = o.drain()
	}
	if !o.ended && err == nil {
		err = o.handOver()
	}
	return errors.Join(o.err, err)
}

// drain reads what a slow writer has left in the pipe.
func (o *output) drain() error {
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) {
		for total := 0; total < maxPipeSize; {
			n, err := syscall.Read(int(fd), o.buffer)
			if n <= 0 {
				o.ended = err == nil
				return
			}
			o.write(n)
			total += n
		}
	})
}

// handOver leaves the pipe to a cat that lives as long as anyone writes to it.
// With no reader, a service would die of SIGPIPE at its next log line.
func (o *output) handOver() error {
	cat, err := LookPath("cat", nil)
	if err != nil {
		return err
	}
	if err := syscall.SetNonblock(int(o.pipe.Fd()), false); err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: cat, Dir: "/", Env: []string{}, Stdin: o.pipe, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // only reaps
	return nil
}
