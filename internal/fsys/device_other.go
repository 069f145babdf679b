//go:build !linux

package fsys

import "golang.org/x/sys/unix"

// DeviceAt returns the number of the device that a file is on. A relative path starts at the open directory dir.
func DeviceAt(dir int, path string) (uint64, error) {
	var st unix.Stat_t
	err := Uninterrupted(func() error { return unix.Fstatat(dir, path, &st, 0) })
	return uint64(st.Dev), err
}
