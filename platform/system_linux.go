package platform

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func release(context.Context) string {
	text, err := os.ReadFile("/etc/os-release")
	if err != nil {
		text, _ = os.ReadFile("/usr/lib/os-release")
	}
	return linuxRelease(string(text), kernelRelease())
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func startEnviron(pid int) []byte {
	environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return environ
}

func processes() ([]Process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var table []Process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if process, err := findProcess(pid); err == nil {
			table = append(table, process)
		}
	}
	return table, nil
}

func findProcess(pid int) (Process, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return Process{}, err
	}
	return parseStat(pid, string(stat))
}

// parseStat reads a line of /proc/PID/stat. The name in it may hold spaces and parentheses.
func parseStat(pid int, stat string) (Process, error) {
	const state, parent, session, threads, start = 0, 1, 3, 17, 19
	left, right := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[right+1:])
	if left < 0 || right < left || len(fields) <= start {
		return Process{}, fmt.Errorf("cannot read the status of process %d", pid)
	}
	process := Process{PID: pid, Name: stat[left+1 : right]}
	// A process whose first thread has ended reads Z while its other threads work on.
	process.Zombie = fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"
	_, err := fmt.Sscan(fields[parent]+" "+fields[session]+" "+fields[start], &process.Parent, &process.Session, &process.Start)
	return process, err
}
