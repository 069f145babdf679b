package fsys

import "golang.org/x/sys/unix"

// DeviceAt returns the number of the device that a file is on. A relative path starts at the open directory dir.
// It does not ask a FUSE server for the file's attributes, which would take a hundred times as long.
func DeviceAt(dir int, path string) (uint64, error) {
	var st unix.Statx_t
	err := Uninterrupted(func() error { return unix.Statx(dir, path, unix.AT_STATX_DONT_SYNC, 0, &st) })
	return unix.Mkdev(st.Dev_major, st.Dev_minor), err
}
