package platform

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// The layout of FreeBSD's struct kinfo_proc (sys/user.h), which is the same on amd64 and arm64.
const (
	kinfoSize    = 1088
	kinfoPID     = 72
	kinfoParent  = 76
	kinfoSession = 88
	kinfoStart   = 336
	kinfoState   = 388
	kinfoName    = 447
	kinfoNameLen = 20
	kinfoZombie  = 5
	timevalSize  = 16
)

var errKinfoLayout = errors.New("the kernel's process table has an unknown layout")

// parseKinfo reads FreeBSD's answers to the sysctls kern.proc.* and kern.boottime.
func parseKinfo(records, bootTime []byte) ([]Process, error) {
	if len(bootTime) != timevalSize {
		return nil, errKinfoLayout
	}
	var table []Process
	for ; len(records) > 0; records = records[kinfoSize:] {
		if len(records) < kinfoSize || intAt(records, 0) != kinfoSize {
			return nil, errKinfoLayout
		}
		table = append(table, Process{
			PID:     intAt(records, kinfoPID),
			Parent:  intAt(records, kinfoParent),
			Session: intAt(records, kinfoSession),
			// The kernel adds the boot time, which moves whenever the clock is set.
			Start:  microseconds(records[kinfoStart:]) - microseconds(bootTime),
			Name:   unix.ByteSliceToString(records[kinfoName : kinfoName+kinfoNameLen]),
			Zombie: records[kinfoState] == kinfoZombie,
		})
	}
	return table, nil
}

func intAt(record []byte, offset int) int {
	return int(int32(binary.NativeEndian.Uint32(record[offset:])))
}

func microseconds(timeval []byte) uint64 {
	return binary.NativeEndian.Uint64(timeval)*1e6 + binary.NativeEndian.Uint64(timeval[8:])
}
