package platform

import (
	"context"
	"encoding/hex"
	"errors"

	"golang.org/x/sys/unix"
)

func release(ctx context.Context) string { return freeBSDRelease(ctx, "/bin/freebsd-version") }

func bootID() string {
	id, _ := unix.SysctlRaw("kern.boot_id")
	return hex.EncodeToString(id)
}

func startEnviron(pid int) []byte {
	environ, _ := unix.SysctlRaw("kern.proc.env", pid)
	return environ
}

func processes() ([]Process, error) { return readKinfo("kern.proc.proc", 0) }

func findProcess(pid int) (Process, error) {
	table, err := readKinfo("kern.proc.pid", pid)
	if len(table) == 0 {
		return Process{}, errors.Join(unix.ESRCH, err)
	}
	return table[0], nil
}

func readKinfo(name string, arg int) ([]Process, error) {
	records, err := unix.SysctlRaw(name, arg)
	// The table can grow between the call that sizes it and the call that fills it.
	for try := 0; errors.Is(err, unix.ENOMEM) && try < 10; try++ {
		records, err = unix.SysctlRaw(name, arg)
	}
	if err != nil {
		return nil, err
	}
	bootTime, err := unix.SysctlRaw("kern.boottime")
	if err != nil {
		return nil, err
	}
	return parseKinfo(records, bootTime)
}
