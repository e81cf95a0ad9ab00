//go:build !linux

package testbed

import (
	"net"
	"syscall"
)

func diesWithParent() *syscall.SysProcAttr { return nil }

func acknowledge(*net.TCPConn) {}
