package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agent-runner/runner/internal/remote/sshconn"
)

// outcome is how a git command ended.
type outcome struct {
	err            error
	stdout, stderr string
	trace          string // the last packets of a push
	untraced       bool
}

func (o outcome) exited(code int) bool {
	exit, ok := errors.AsType[*exec.ExitError](o.err)
	return ok && exit.ExitCode() == code
}

func (c *command) run(ctx context.Context, verb string, args ...string) outcome {
	result := c.runOnce(ctx, verb, args)
	if result.err != nil && !c.namedKeysOnly && !c.mirrored && result.trace == "" && mentions(result.stderr, "too many authentication failures") {
		c.namedKeysOnly = true
		return c.runOnce(ctx, verb, args)
	}
	return result
}

func (c *command) runOnce(ctx context.Context, verb string, args []string) outcome {
	sshCommand, err := c.sshCommand(ctx)
	if err != nil {
		return outcome{err: err}
	}
	trace, err := os.CreateTemp(c.options.GitDir, "tmp_packets_")
	if err != nil {
		return outcome{err: err}
	}
	defer os.Remove(trace.Name())
	defer trace.Close()
	tracePath, _ := filepath.Abs(trace.Name())
	client := c.options.Git.With("GIT_TRACE_PACKET="+tracePath, "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var stdout, stderr sshconn.Tail
	if sshCommand != "" {
		client = client.With("GIT_SSH_COMMAND=" + sshCommand)
	} else if c.scheme != "file" {
		client = client.With("GIT_TRACE_PACKFILE=" + tracePath)
		go c.watch(ctx, stop, trace, &stderr, verb == "push" && c.hasPrePushHook())
	}
	cmd := client.Command(ctx, slices.Concat([]string{"-c", "remote." + c.options.Name + ".mirror=false", verb}, args)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err = cmd.Run(); errors.Is(err, exec.ErrWaitDelay) { // an SSH master may keep the pipes open
		err = nil
	} else if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	result := outcome{err: err, stdout: stdout.String(), stderr: stderr.String()}
	if verb == "push" {
		packets, err := io.ReadAll(trace)
		result.trace, result.untraced = string(packets), err != nil || mentions(result.stderr, "unable to write trace", "could not open")
	}
	return result
}

// watch stops a git command that neither exchanges packets nor reports progress.
// A pre-push hook may rightly be silent for long, so with one the watch ends at the server's first packet.
func (c *command) watch(ctx context.Context, stop context.CancelCauseFunc, trace *os.File, stderr *sshconn.Tail, hooked bool) {
	silence := c.options.Silence
	ticker := time.NewTicker(silence / 10)
	defer ticker.Stop()
	seen, heard := int64(0), time.Now()
	for time.Since(heard) < silence {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		info, err := trace.Stat()
		if err != nil || hooked && info.Size() > 0 {
			return
		}
		if total := info.Size() + stderr.Total(); total != seen {
			seen, heard = total, time.Now()
		}
	}
	stop(sshconn.NetworkFault(c.url, fmt.Sprintf("the server was silent for %s", silence)))
}

// sshCommand returns the ssh command line for git. It is "" when git will not run OpenSSH, or runs it through a wrapper.
func (c *command) sshCommand(ctx context.Context) (string, error) {
	if c.scheme != "ssh" {
		return "", nil
	}
	own := cmp.Or(c.options.Git.Getenv("GIT_SSH_COMMAND"), c.options.Config.Get("core.sshcommand"))
	if program := c.options.Git.Getenv("GIT_SSH"); own == "" && program != "" {
		own = sshconn.Quote(program)
	}
	words := strings.Fields(cmp.Or(own, "ssh"))
	if len(words) == 0 || filepath.Base(strings.Trim(words[0], `'"`)) != "ssh" {
		return "", nil
	}
	args := c.sshOptions().Args()
	if c.namedKeysOnly {
		args = append(args, "-oIdentitiesOnly=yes")
	}
	// A command that names a config of its own is not described by the user's.
	if c.server.Host != "" && !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-F") }) {
		if err := c.resolve(ctx); err != nil {
			return "", err
		}
	}
	if c.ssh != nil {
		args = slices.Concat(args, c.ssh.AgentArgs(), c.ssh.HomeArgs())
	}
	line := cmp.Or(own, "ssh")
	for _, arg := range args {
		line += " " + sshconn.Quote(arg)
	}
	return line, nil
}

func (c *command) resolve(ctx context.Context) (err error) {
	if c.ssh == nil {
		c.ssh, err = sshconn.Resolve(ctx, c.sshOptions())
	}
	if _, absent := errors.AsType[sshconn.Unsupported](err); absent {
		return nil // git may find an ssh elsewhere, and otherwise says so
	}
	return err
}
