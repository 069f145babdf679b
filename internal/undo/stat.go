package undo

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// A fileID names a file wherever it is moved. File systems reuse inode numbers at once, so it includes the birth time,
// which is 0 where that is unknown or can change.
type fileID struct {
	dev, ino uint64
	born     int64
}

// A fileStat is what undo needs of stat(2). Times are in nanoseconds since 1970.
type fileStat struct {
	id           fileID
	mode         uint32 // the type and the permissions
	uid, gid     uint32
	size         int64
	mtime, ctime int64

	// These are not stored in a journal.
	links   uint32
	created int64 // no later than when the file was made; 0 if nothing is known
}

func (s fileStat) isDir() bool     { return s.mode&unix.S_IFMT == unix.S_IFDIR }
func (s fileStat) isRegular() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }
func (s fileStat) isSymlink() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }
func (s fileStat) perm() uint32    { return s.mode &^ unix.S_IFMT }

// fileMode returns the permissions without the setuid, setgid and sticky bits.
func (s fileStat) fileMode() fs.FileMode { return fs.FileMode(s.mode).Perm() }

func lstat(path string) (fileStat, error) { return statAt(unix.AT_FDCWD, path) }

// classicStat is [statAt] without a birth time.
func classicStat(dir int, name string) (fileStat, unix.Stat_t, error) {
	var st unix.Stat_t
	var err error
	if name == "" {
		err = unix.Fstat(dir, &st)
	} else {
		err = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	return fileStat{
		id:    fileID{dev: uint64(st.Dev), ino: st.Ino}, //nolint:unconvert // The types differ between systems.
		mode:  uint32(st.Mode),                          //nolint:unconvert // The types differ between systems.
		uid:   st.Uid,
		gid:   st.Gid,
		size:  st.Size,
		mtime: st.Mtim.Nano(),
		ctime: st.Ctim.Nano(),
		links: uint32(st.Nlink),
	}, st, err
}
