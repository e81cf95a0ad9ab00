package platform

import "testing"

func TestParseStat(t *testing.T) {
	for threads, zombie := range map[string]bool{"1": true, "2": false} {
		got, err := parseStat(9, "9 (a) R (b) Z 8 7 6 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 "+threads+" 0 12345 0 0\n")
		if want := (Process{PID: 9, Parent: 8, Session: 6, Start: 12345, Name: "a) R (b", Zombie: zombie}); got != want {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	}
	if _, err := parseStat(9, ""); err == nil {
		t.Error("an empty line was accepted")
	}
}
