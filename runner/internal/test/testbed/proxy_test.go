package testbed

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// pair returns the two ends of a connection through a proxy that setUp has prepared.
func pair(t *testing.T, setUp func(*Proxy)) (client, server net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	proxy := NewProxy(t, listener.Addr().String())
	setUp(proxy)
	client, err = net.Dial("tcp", proxy.Addr)
	check(t, err)
	server, err = listener.Accept()
	check(t, err)
	t.Cleanup(func() { client.Close(); server.Close() })
	return client, server
}

func TestDelayDoesNotLimitThroughput(t *testing.T) {
	client, server := pair(t, func(p *Proxy) { p.SetDelay(200 * time.Millisecond) })
	go func() { _, _ = io.Copy(server, server) }()
	start := time.Now()
	go func() { _, _ = client.Write(make([]byte, 8<<20)) }()
	_, err := io.CopyN(io.Discard, client, 8<<20)
	if took := time.Since(start); err != nil || took < 200*time.Millisecond || took > 5*time.Second {
		t.Errorf("%v after %s", err, took)
	}
}

func TestFaults(t *testing.T) {
	for action, want := range map[Action]struct {
		arrives string
		silent  bool
	}{Cut: {"abc", false}, Stall: {"abc", true}, LoseReplies: {"abcdef", true}} {
		client, server := pair(t, func(p *Proxy) {
			p.SetFaults(func(int) Fault { return Fault{Action: action, Direction: ToServer, After: 3} })
		})
		_, _ = io.WriteString(client, "abcdef")
		_ = server.SetReadDeadline(time.Now().Add(300 * time.Millisecond))
		arrived, _ := io.ReadAll(server)
		_, _ = io.WriteString(server, "reply")
		server.Close()
		_ = client.SetReadDeadline(time.Now().Add(300 * time.Millisecond))
		reply, err := io.ReadAll(client)
		if string(arrived) != want.arrives || len(reply) > 0 || errors.Is(err, os.ErrDeadlineExceeded) != want.silent {
			t.Errorf("action %d: %q arrived, then %q, %v", action, arrived, reply, err)
		}
	}
}
