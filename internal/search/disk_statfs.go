//go:build linux || darwin || freebsd

package search

import "syscall"

// diskSpace returns the bytes that are free on a folder's disk, and its size.
func diskSpace(dir string) (free, size int64) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return 0, 0
	}
	return int64(disk.Bavail) * int64(disk.Bsize), int64(disk.Blocks) * int64(disk.Bsize) //nolint:unconvert // the types vary by system
}
