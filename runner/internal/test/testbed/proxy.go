package testbed

import (
	"net"
	"sync"
	"time"
)

// Action is what a fault does to a connection.
type Action int

// The actions.
const (
	// Pass does nothing.
	Pass Action = iota
	// Cut closes both ends.
	Cut
	// Stall forwards nothing more in either direction, and tells neither end.
	Stall
	// LoseReplies discards what the server sends, while the client's data still arrives.
	LoseReplies
)

// Direction is one way through the proxy.
type Direction int

// The directions.
const (
	ToServer Direction = iota
	ToClient
)

// Fault strikes a connection once After bytes have passed in a Direction. The zero Fault does nothing.
type Fault struct {
	Action    Action
	Direction Direction
	After     int64
}

// Proxy forwards loopback connections to one address, and can delay and break them.
type Proxy struct {
	// Addr is where clients connect.
	Addr string

	target   string
	listener net.Listener

	mu     sync.Mutex
	delay  time.Duration
	down   bool
	plan   func(connection int) Fault
	count  int
	active map[*link]bool
}

// StartProxy starts a proxy to target.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Addr: listener.Addr().String(), target: target, listener: listener, active: map[*link]bool{}}
	go p.accept()
	return p, nil
}

// SetDelay adds a round-trip time to later connections, half in each direction. TCP's own handshake is not delayed.
func (p *Proxy) SetDelay(roundTrip time.Duration) { p.locked(func() { p.delay = roundTrip / 2 }) }

// SetFaults has plan choose the fault of each later connection. It gets what Connections counts, so 1 for
// the first. It is never called concurrently, and must not call the proxy. nil means no faults.
func (p *Proxy) SetFaults(plan func(connection int) Fault) { p.locked(func() { p.plan = plan }) }

// Strike applies a fault to every open connection, counting its bytes from now.
func (p *Proxy) Strike(fault Fault) {
	p.locked(func() {
		for link := range p.active {
			link.arm(fault)
		}
	})
}

// CutAll closes every open connection.
func (p *Proxy) CutAll() { p.Strike(Fault{Action: Cut}) }

// Down cuts every connection, and hangs up on new ones until Up.
func (p *Proxy) Down() {
	p.locked(func() { p.down = true })
	p.CutAll()
}

// Up ends Down.
func (p *Proxy) Up() { p.locked(func() { p.down = false }) }

// Connections counts the connections so far, including those while down.
func (p *Proxy) Connections() (count int) {
	p.locked(func() { count = p.count })
	return count
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	p.listener.Close()
	p.Down()
}

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.locked(func() { p.admit(client) })
	}
}

func (p *Proxy) admit(client net.Conn) {
	p.count++
	if p.down {
		client.Close()
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		client.Close()
		return
	}
	l := &link{client: client.(*net.TCPConn), server: server.(*net.TCPConn), delay: p.delay}
	if p.plan != nil {
		l.arm(p.plan(p.count))
	}
	p.active[l] = true
	go func() {
		l.run()
		p.locked(func() { delete(p.active, l) })
	}()
}
