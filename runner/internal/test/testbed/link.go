package testbed

import (
	"bytes"
	"net"
	"sync"
	"time"
)

// link is one connection through a Proxy.
type link struct {
	client, server *net.TCPConn
	delay          time.Duration

	mu     sync.Mutex
	armed  Fault // After counts down
	struck Action
}

// chunk is data on its way. Each has its own time of arrival, so a delay does not limit throughput.
type chunk struct {
	data []byte
	due  time.Time
}

func (l *link) run() {
	defer l.close()
	var pumps sync.WaitGroup
	pumps.Go(func() { l.pump(ToServer, l.client, l.server) })
	pumps.Go(func() { l.pump(ToClient, l.server, l.client) })
	pumps.Wait()
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

func (l *link) pump(direction Direction, from, to *net.TCPConn) {
	inFlight := make(chan chunk, 4096)
	go l.receive(from, inFlight)
	for next := range inFlight {
		time.Sleep(time.Until(next.due))
		data, cut := l.admit(direction, next.data)
		if len(data) > 0 {
			_, _ = to.Write(data)
		}
		if cut {
			l.close()
		}
	}
	// A client must not learn from a broken link that the server has gone. The server may
	// always learn that the client has, or its processes would pile up.
	if direction == ToServer || !l.blocks(ToClient) {
		time.Sleep(l.delay)
		_ = to.CloseWrite()
	}
}

func (l *link) receive(from *net.TCPConn, inFlight chan<- chunk) {
	defer close(inFlight)
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		acknowledge(from)
		inFlight <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(l.delay)}
	}
}

func (l *link) arm(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armed = fault
	if fault.After > 0 || fault.Action == Pass {
		return
	}
	l.armed, l.struck = Fault{}, fault.Action
	if fault.Action == Cut {
		l.close()
	}
}

func (l *link) blocks(direction Direction) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.struck != Pass && (l.struck != LoseReplies || direction == ToClient)
}

// admit returns the part of data that gets through, and whether the link is cut after it.
func (l *link) admit(direction Direction, data []byte) (passed []byte, cut bool) {
	if l.blocks(direction) {
		return nil, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.armed.Action == Pass || l.armed.Direction != direction {
		return data, false
	}
	if int64(len(data)) < l.armed.After {
		l.armed.After -= int64(len(data))
		return data, false
	}
	if l.armed.Action != LoseReplies || direction == ToClient {
		data = data[:l.armed.After]
	}
	l.armed, l.struck = Fault{}, l.armed.Action
	return data, l.struck == Cut
}
