package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

// canObserve says whether a sandbox on this system can have its system calls observed.
const canObserve = false

// searchOnly opens a directory so that names in it can be used.
const searchOnly = unix.O_RDONLY

// statAt describes a name in a directory, or the descriptor dir itself if name is empty. It follows no final symlink.
func statAt(dir int, name string) (fileStat, error) {
	// The birth time is no part of the ID here: APFS reuses no inode number, and utimes can move that time back.
	s, st, err := classicStat(dir, name)
	s.created = st.Btim.Nano()
	return s, err
}

// clone makes name in dir a copy of file that shares its blocks, as APFS can.
func clone(file *os.File, dir int, name string) error {
	return unix.Fclonefileat(int(file.Fd()), dir, name, 0)
}
