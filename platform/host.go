package platform

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

const unknown = "unknown"

// Host describes the machine that this program runs on.
type Host struct {
	// Name is the host name without its domain.
	Name string
	OS   OS
	// Release names the installed system and the running kernel: "Debian GNU/Linux 12, kernel 6.1.0".
	Release string
	Arch    string
}

// Hostname returns this machine's name without its domain.
func Hostname() string {
	name, _ := os.Hostname()
	short, _, _ := strings.Cut(name, ".")
	return cmp.Or(short, unknown)
}

// Describe returns the facts about this machine. Those that cannot be found read "unknown".
func Describe(ctx context.Context) Host {
	return Host{Name: Hostname(), OS: Current(), Release: release(ctx), Arch: runtime.GOARCH}
}

func formatRelease(system, version, kernel string) string {
	return system + " " + cmp.Or(version, unknown) + ", kernel " + cmp.Or(kernel, unknown)
}

func kernelRelease() string {
	var name unix.Utsname
	if unix.Uname(&name) != nil {
		return ""
	}
	return unix.ByteSliceToString(name.Release[:])
}
