package platform

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLinuxRelease(t *testing.T) {
	for text, want := range map[string]string{
		"PRETTY_NAME=\"x\"\nNAME=\"Debian GNU/Linux\"\nVERSION_ID=\"12\"\n": "Debian GNU/Linux 12, kernel 6.1.0",
		"NAME='Arch Linux'\nBUILD_ID=rolling":                               "Arch Linux rolling, kernel 6.1.0",
		"":                                                                  "Linux unknown, kernel 6.1.0",
	} {
		if got := linuxRelease(text, "6.1.0"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFreeBSDRelease(t *testing.T) {
	program := filepath.Join(t.TempDir(), "freebsd-version")
	if got := freeBSDRelease(t.Context(), program); got != "FreeBSD unknown, kernel unknown" {
		t.Errorf("without the program: %q", got)
	}
	script := "#!/bin/sh\ncase $* in -u) echo 15.0-RELEASE-p1;; -r) echo 15.0-RELEASE;; *) exit 1;; esac\n"
	if err := os.WriteFile(program, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := freeBSDRelease(t.Context(), program); got != "FreeBSD 15.0-RELEASE-p1, kernel 15.0-RELEASE" {
		t.Errorf("got %q", got)
	}
}

func TestDescribe(t *testing.T) {
	host := Describe(t.Context())
	if host.OS != Current() || strings.Contains(host.Name, ".") || !strings.HasSuffix(host.Release, ", kernel "+kernelRelease()) {
		t.Errorf("got %+v", host)
	}
}

func TestProcessTableHoldsThisProcess(t *testing.T) {
	self, err := FindProcess(os.Getpid())
	if err != nil || self.Parent != os.Getppid() || self.Zombie || self.Start == 0 {
		t.Fatalf("got %+v and %v", self, err)
	}
	if table, err := Processes(); !slices.Contains(table, self) {
		t.Errorf("the table lacks %+v: %v", self, err)
	}
	if !strings.Contains(string(StartEnviron(self.PID)), "PATH="+os.Getenv("PATH")+"\x00") {
		t.Error("the environment lacks PATH")
	}
}

// kinfoProc spells out the fields of FreeBSD's struct, so that the offsets are checked against their sum.
type kinfoProc struct {
	StructSize, Layout                int32
	Pointers                          [8]uint64
	PID, PPID, PGID, TPGID, SID, TSID int32
	JobC, Spare                       int16
	TDev                              uint32
	SignalSets                        [4][16]byte
	IDs                               [5]uint32
	NGroups, Spare2                   int16
	Groups                            [16]uint32
	Sizes                             [6]uint64
	XStat, ACFlag                     uint16
	CPU                               [5]uint32
	Runtime                           uint64
	Start, ChildTime                  [2]int64
	Flag, KIFlag                      int64
	TraceFlag                         int32
	Stat, Nice, Lock, Queue, On, Last byte
	ThreadName                        [17]byte
	WaitMessage                       [9]byte
	Login                             [18]byte
	LockName                          [9]byte
	Comm                              [20]byte
	Rest                              [621]byte
}

func TestParseKinfo(t *testing.T) {
	record := kinfoProc{StructSize: 1088, PID: 7, PPID: 6, PGID: 5, SID: 4, Start: [2]int64{1003, 1}, Stat: 5, Comm: [20]byte{'s', 'h'}}
	records, _ := binary.Append(nil, binary.NativeEndian, []kinfoProc{record, record})
	boot, _ := binary.Append(nil, binary.NativeEndian, []int64{1000, 2})
	want := Process{PID: 7, Parent: 6, Session: 4, Start: 2999999, Name: "sh", Zombie: true}
	if table, err := parseKinfo(records, boot); !slices.Equal(table, []Process{want, want}) {
		t.Errorf("got %+v and %v", table, err)
	}
	if _, err := parseKinfo(records[:1500], boot); err == nil {
		t.Error("a short record was accepted")
	}
}
