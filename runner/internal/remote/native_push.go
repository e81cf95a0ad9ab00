package remote

import (
	"bytes"
	"cmp"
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

// deliver packs while the session starts. It does not go by the advertised tip, as that of
// a spare session is old: the server compares base with the branch under the ref's lock.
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
		return cmp.Or(u.forward(), out.err, err)
	}
	_ = s.channel.CloseWrite()
	if _, local := errors.AsType[*git.Error](err); local && out.err == nil {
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
	err     error
}

func (w *upload) Write(pack []byte) (int, error) {
	var message bytes.Buffer
	if !w.started {
		if w.err = w.begin(&message); w.err != nil {
			return 0, w.err
		}
		w.started = true
	}
	message.Write(pack)
	if _, w.err = w.session.channel.Write(message.Bytes()); w.err != nil {
		return 0, w.err
	}
	return len(pack), nil
}

// begin waits for the advertisement. That costs no round trip, since sshd takes
// no input before the command runs, and it makes every failure up to here a certain one.
func (w *upload) begin(message io.Writer) error {
	if err := w.update.forward(); err != nil {
		return err
	}
	refs, err := w.session.advertisement()
	if err != nil {
		return err
	}
	if can := refs.Capabilities.Supports; !can(capability.ReportStatus) || !can(capability.Sideband64k) || can("no-thin") {
		return sshconn.Unsupported("the server lacks report-status, side-band-64k or thin packs")
	}
	return w.update.encode(message)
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
	var said sshconn.Tail
	answer := sideband.NewDemuxer(sideband.Sideband64k, s.output)
	answer.Progress = &said
	report := packp.NewReportStatus()
	err := report.Decode(answer)
	n.linger(s, answer)
	i := slices.IndexFunc(report.CommandStatuses, func(c *packp.CommandStatus) bool { return string(c.ReferenceName) == branchRef(u.branch) })
	switch {
	case err != nil && !s.ended.Load():
		return marked{s.lost(said.String(), err.Error()), errUnclear}
	case err != nil || i < 0:
		return marked{s.lost(said.String()), errUnclear}
	case report.CommandStatuses[i].Error() == nil:
		return nil
	}
	return rejected(n.url, u.branch, report.CommandStatuses[i].Status, said.String()+s.channel.Stderr.String())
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
