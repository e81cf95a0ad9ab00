package platform

import (
	"context"

	"golang.org/x/sys/unix"
)

func release(context.Context) string {
	version, _ := unix.Sysctl("kern.osproductversion")
	return formatRelease("macOS", version, kernelRelease())
}

func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// startEnviron returns the arguments too, as macOS keeps both in one block.
func startEnviron(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}

func processes() ([]Process, error) {
	records, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]Process, len(records))
	for i := range records {
		table[i] = fromKinfo(&records[i])
	}
	return table, err
}

func findProcess(pid int) (Process, error) {
	record, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, err
	}
	return fromKinfo(record), nil
}

func fromKinfo(record *unix.KinfoProc) Process {
	const zombie = 5
	pid := int(record.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return Process{
		PID:     pid,
		Parent:  int(record.Eproc.Ppid),
		Session: session,
		Start:   uint64(record.Proc.P_starttime.Nano()),
		Name:    unix.ByteSliceToString(record.Proc.P_comm[:]),
		Zombie:  record.Proc.P_stat == zombie,
	}
}
