//go:build !linux && !darwin && !freebsd

package search

// diskSpace is unknown here, so only a failed write shows that the disk is full.
func diskSpace(string) (free, size int64) { return 0, 0 }
