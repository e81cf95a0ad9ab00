package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/remote/sshconn"
)

// service is a program on the server.
type service string

const (
	uploadPack  service = "git-upload-pack"
	receivePack service = "git-receive-pack"
)

// transport makes single tries. Retries and confirmation are built on top of it, once for both kinds.
type transport interface {
	// fetch returns the branch's current tip, with its objects stored.
	fetch(ctx context.Context, branch string, known []git.Hash) (git.Hash, error)
	// send returns nil when the server confirms the update. Unless marked errUnclear, an error means that it was not made.
	send(ctx context.Context, u update) error
	checkPush(ctx context.Context) error
}

// site is a URL as both transports see it.
type site struct {
	options Options
	url     string // without any password
	location
}

func (s site) sshOptions() sshconn.Options {
	return sshconn.Options{Target: s.server, Env: s.options.Git.Env, Key: s.options.Key, Silence: s.options.Silence}
}

// endpoint chooses the transport for one URL.
type endpoint struct {
	site
	native  *native
	command *command
	// discovered is an obstacle that showed only when the native transport tried, and before it sent any update.
	discovered string
}

// newEndpoint prepares a URL. source is what the git command is given to fetch from it.
func newEndpoint(options Options, url, source string) *endpoint {
	s := site{options: options, url: sshconn.WithoutPassword(url), location: locate(url)}
	return &endpoint{site: s, native: newNative(s), command: &command{site: s, source: source}}
}

// use does a job natively if it can, and otherwise with the git command.
func (e *endpoint) use(s service, job func(transport) error) error {
	if e.obstacle(s) == "" {
		err := job(e.native)
		why, unsupported := errors.AsType[sshconn.Unsupported](err)
		if !unsupported {
			return err
		}
		e.discovered = string(why)
		e.native.close()
	}
	return job(e.command)
}

func (e *endpoint) fetch(ctx context.Context, branch string, known []git.Hash) (tip git.Hash, err error) {
	known = slices.DeleteFunc(slices.Clone(known), func(commit git.Hash) bool { return commit == "" })
	err = e.use(uploadPack, func(t transport) (err error) {
		tip, err = t.fetch(ctx, branch, known)
		return err
	})
	return tip, err
}

func (e *endpoint) describe(ctx context.Context, s service) string {
	if why := e.obstacle(s); why != "" {
		return "the git command, because " + why
	}
	conn, err := e.native.connection().wait(ctx)
	if why, unsupported := errors.AsType[sshconn.Unsupported](err); unsupported {
		e.discovered = string(why)
		return e.describe(ctx, s)
	}
	if err != nil {
		return fmt.Sprintf("native SSH, not connected: %v", err)
	}
	return "native SSH, authenticated with " + conn.Key
}
