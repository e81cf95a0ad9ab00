package demo

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"
	"strings"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// server serves one repository over SSH on loopback, to the holder of one key.
type server struct {
	ssh       *ssh.Server
	addr      string
	repo      string
	env       []string
	clientKey []byte
	knownHost string
}

func newKey() (gossh.Signer, []byte, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	signer, signerErr := gossh.NewSignerFromKey(private)
	block, err := gossh.MarshalPrivateKey(private, "")
	if err = errors.Join(signerErr, err); err != nil {
		return nil, nil, err
	}
	return signer, pem.EncodeToMemory(block), nil
}

func startServer(repo string, env []string) (*server, error) {
	host, _, hostErr := newKey()
	client, clientKey, err := newKey()
	if err = errors.Join(hostErr, err); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{addr: listener.Addr().String(), repo: repo, env: env, clientKey: clientKey}
	s.knownHost = knownhosts.Line([]string{s.addr}, host.PublicKey())
	s.ssh = &ssh.Server{
		Handler: s.serve, HostSigners: []ssh.Signer{host},
		PublicKeyHandler: func(_ ssh.Context, key ssh.PublicKey) bool { return ssh.KeysEqual(key, client.PublicKey()) },
	}
	go func() { _ = s.ssh.Serve(listener) }() // it ends when the server is closed
	return s, nil
}

func (s *server) serve(session ssh.Session) {
	service, _, _ := strings.Cut(session.RawCommand(), " ")
	if service != "git-upload-pack" && service != "git-receive-pack" {
		_ = session.Exit(127)
		return
	}
	cmd := exec.Command("git", strings.TrimPrefix(service, "git-"), s.repo)
	cmd.Env, cmd.Stdout, cmd.Stderr = s.env, session, session.Stderr()
	in, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			_, _ = io.Copy(in, session)
			in.Close()
		}()
		err = cmd.Run()
	}
	if err != nil {
		_ = session.Exit(1)
	}
}
