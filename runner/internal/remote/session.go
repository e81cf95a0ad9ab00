package remote

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"

	"agent-runner/runner/internal/remote/sshconn"
)

// session is one run of a service. Its advertisement, the list of refs with which it begins, is read in the background.
type session struct {
	site    site
	service service
	conn    *sshconn.Conn
	channel *sshconn.Session
	output  *bufio.Reader
	ended   atomic.Bool // a read has met the end of the output

	listed   chan struct{}
	listedAt time.Time
	refs     *packp.AdvRefs
	err      error
}

func startSession(at site, conn *sshconn.Conn, name service) (*session, error) {
	// Forges parse this line themselves, and expect git's way of quoting.
	path := strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(at.path)
	channel, err := conn.Start(fmt.Sprintf("%s '%s'", name, path))
	if err != nil {
		return nil, err
	}
	s := &session{site: at, service: name, conn: conn, channel: channel, listed: make(chan struct{})}
	s.output = bufio.NewReaderSize(readerFunc(s.read), 64<<10)
	go s.list()
	return s, nil
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (s *session) read(p []byte) (int, error) {
	n, err := s.channel.Read(p)
	if err != nil {
		s.ended.Store(true)
	}
	return n, err
}

func (s *session) list() {
	defer close(s.listed)
	// sshd answers keepalives even when the forge behind it hangs, and no hook runs this early.
	stuck := time.AfterFunc(3*s.site.options.Silence, s.conn.Close)
	defer stuck.Stop()
	if _, err := s.output.Peek(1); err != nil {
		if s.channel.Wait() {
			s.err = denied(s.site.url, sshconn.Words(s.channel.Stderr.String()))
		} else {
			s.err = s.conn.Lost("the server did not list its branches")
		}
		return
	}
	stuck.Stop()
	s.refs = packp.NewAdvRefs()
	err := s.refs.Decode(s.output)
	s.listedAt = time.Now()
	if refusal, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		s.err = denied(s.site.url, sshconn.Words(refusal.Text))
	} else if s.ended.Load() {
		s.err = s.lost()
	} else if err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		s.err = sshconn.Unsupported("go-git cannot read the server's list of branches")
	}
}

func (s *session) advertisement() (*packp.AdvRefs, error) {
	<-s.listed
	return s.refs, s.err
}

// usable reports whether a spare session can still serve. A push does not rely on the advertisement, but a fetch does.
func (s *session) usable() bool {
	if !closed(s.listed) {
		return s.conn.Alive()
	}
	return s.conn.Alive() && s.err == nil && (s.service == receivePack || time.Since(s.listedAt) < warmFor)
}

// lost is the fault for a session that broke off.
func (s *session) lost(details ...string) error {
	return s.conn.Lost(sshconn.Words(strings.Join(append(details, s.channel.Stderr.String(), "the session ended early"), "\n")))
}

// decline tells the service that nothing is wanted, so that it exits without an error in the server's log.
func (s *session) decline() {
	_, _ = s.channel.Write(pktline.FlushPkt)
	s.finish()
}

// finish lets the service end by itself, and does not wait for that.
func (s *session) finish() {
	_ = s.channel.CloseWrite()
	go func() {
		<-s.listed
		_, _ = io.Copy(io.Discard, s.channel)
		s.channel.Close()
	}()
}
