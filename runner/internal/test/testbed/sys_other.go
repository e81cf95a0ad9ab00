//go:build !linux

package testbed

import (
	"net"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

func acknowledge(*net.TCPConn) {}
