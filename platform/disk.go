package platform

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// FreeBytes returns the space that this user has left for a folder, which need not exist yet. It is 0 if that is unknown.
func FreeBytes(dir string) uint64 {
	var stat unix.Statfs_t
	for unix.Statfs(dir, &stat) != nil {
		if dir == filepath.Dir(dir) {
			return 0
		}
		dir = filepath.Dir(dir)
	}
	// The fields' types differ between systems, and FreeBSD's count falls below zero in root's reserve.
	return uint64(max(stat.Bavail, 0)) * uint64(stat.Bsize) //nolint:unconvert // see above
}
