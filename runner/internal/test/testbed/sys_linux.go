package testbed

import (
	"net"
	"syscall"
)

// dieWithParent keeps a test that panics or times out from leaving daemons behind.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// acknowledge keeps the proxy's own delayed ACKs from adding 40 ms to the delay that it was asked for.
func acknowledge(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) })
	}
}
