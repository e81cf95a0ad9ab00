package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"agent-runner/runner/internal/git"
	"agent-runner/runner/internal/remote/sshconn"
)

func (n *native) send(ctx context.Context, u update) error {
	// Refs that Warm listed before this push must not answer a Fetch after it.
	if warm := n.takeSpare(uploadPack); warm != nil {
		go n.discard(warm)
	}
	go func() { _ = u.forward() }()
	n.common = u.base
	err := n.exchange(ctx, receivePack, func(s *session) error {
		if n.expected { // a claim is followed by its outcome
			n.expected = false
			n.prepare(receivePack)
		}
		return n.deliver(ctx, s, u)
	})
	if err == nil {
		n.common = u.commit
	}
	return err
}

// deliver does not wait for the advertisement, and does not go by it: that of a spare
// session is old. The server compares base with the branch under the ref's lock.
func (n *native) deliver(ctx context.Context, s *session, u update) error {
	theirs, err := n.serverCommits(ctx, s, u)
	if err != nil {
		s.decline()
		return err
	}
	out := &upload{session: s, update: u}
	err = store{n.options.Git}.pack(ctx, out, u.commit, theirs)
	if !out.started {
		s.decline()
		if refusal := u.forward(); refusal != nil {
			return refusal
		}
		return err
	}
	_ = s.channel.CloseWrite()
	if _, local := errors.AsType[*git.Error](err); local && !out.broken {
		s.finish() // a pack without its checksum updates nothing
		return err
	}
	return n.verdict(s, u)
}

// serverCommits returns commits whose objects need not be sent.
func (n *native) serverCommits(ctx context.Context, s *session, u update) ([]git.Hash, error) {
	if u.base != "" {
		return []git.Hash{u.base}, nil
	}
	refs, err := s.advertisement()
	if err != nil {
		return nil, err
	}
	var listed []git.Hash
	for _, hash := range refs.References {
		listed = append(listed, git.Hash(hash.String()))
	}
	slices.Sort(listed)
	return store{n.options.Git}.present(ctx, slices.Compact(listed))
}

// upload writes a pack to the server, with the command before its first bytes.
type upload struct {
	session *session
	update  update
	started bool
	broken  bool
}

func (w *upload) Write(pack []byte) (int, error) {
	var message bytes.Buffer
	if !w.started {
		if err := errors.Join(w.update.forward(), w.update.encode(&message)); err != nil {
			return 0, err
		}
		w.started = true
	}
	message.Write(pack)
	if _, err := w.session.channel.Write(message.Bytes()); err != nil {
		w.broken = true
		return 0, err
	}
	return len(pack), nil
}

func (u update) encode(to io.Writer) error {
	request := packp.NewReferenceUpdateRequest()
	_ = request.Capabilities.Set(capability.ReportStatus)
	_ = request.Capabilities.Set(capability.Sideband64k)
	request.Commands = []*packp.Command{{
		Name: plumbing.ReferenceName(branchRef(u.branch)),
		Old:  plumbing.NewHash(string(u.base)),
		New:  plumbing.NewHash(string(u.commit)),
	}}
	return request.Encode(to)
}

// verdict reads the server's answer to an update that was sent.
func (n *native) verdict(s *session, u update) error {
	refs, err := s.advertisement()
	if err != nil {
		s.finish()
		if s.barred {
			return err
		}
		return marked{err, errUnclear}
	}
	var said sshconn.Tail
	var answer io.Reader = s.output
	if refs.Capabilities.Supports(capability.Sideband64k) {
		bands := sideband.NewDemuxer(sideband.Sideband64k, s.output)
		bands.Progress, answer = &said, bands
	}
	report := packp.NewReportStatus()
	err = report.Decode(answer)
	n.linger(s, answer)
	i := slices.IndexFunc(report.CommandStatuses, func(c *packp.CommandStatus) bool { return string(c.ReferenceName) == branchRef(u.branch) })
	switch {
	case err != nil && !s.ended.Load():
		return marked{s.lost(said.String(), err.Error()), errUnclear}
	case err != nil || i < 0:
		return marked{s.lost(said.String()), errUnclear}
	case report.CommandStatuses[i].Error() == nil:
		return nil
	case report.UnpackStatus != "ok" && refs.Capabilities.Supports("no-thin"):
		return sshconn.Unsupported("the server takes no thin packs")
	}
	failure := rejected(n.url, u.branch, report.CommandStatuses[i].Status, said.String()+s.channel.Stderr.String())
	if passing(failure) {
		n.prepare(receivePack) // whoever lost a race pushes again
	}
	return failure
}

// linger reads in the background what follows the report: the output of post-receive hooks.
func (n *native) linger(s *session, answer io.Reader) {
	finished := make(chan struct{})
	n.mu.Lock()
	defer n.mu.Unlock()
	earlier := n.finished
	n.finished = finished
	go func() {
		defer close(finished)
		_, _ = io.Copy(io.Discard, answer)
		s.finish()
		if earlier != nil {
			<-earlier
		}
	}()
}
