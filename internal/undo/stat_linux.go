package undo

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// canObserve says whether a sandbox on this system can have its system calls observed.
const canObserve = true

// searchOnly opens a directory so that names in it can be used, even if it may not be listed.
const searchOnly = unix.O_PATH

// statAt describes a name in a directory, or the descriptor dir itself if name is empty. It follows no final symlink.
func statAt(dir int, name string) (fileStat, error) {
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH | unix.AT_NO_AUTOMOUNT
	var st unix.Statx_t
	err := unix.Statx(dir, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // An old container's filter refuses statx.
		s, _, err := classicStat(dir, name)
		return s, err
	}
	if err != nil {
		return fileStat{}, err
	}
	nanoseconds := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	s := fileStat{
		id:    fileID{dev: unix.Mkdev(st.Dev_major, st.Dev_minor), ino: st.Ino},
		mode:  uint32(st.Mode),
		uid:   st.Uid,
		gid:   st.Gid,
		size:  int64(st.Size),
		mtime: nanoseconds(st.Mtime),
		ctime: nanoseconds(st.Ctime),
		links: st.Nlink,
	}
	switch {
	case st.Mask&unix.STATX_BTIME == 0:
	case st.Dev_major == 0 && onOverlay(s.id.dev, dir, name):
		// A container's file is copied to the upper layer when it is first changed, renamed or linked.
		// The copy has a new birth time, but the old modification time. See "Non-directories" in the kernel's
		// Documentation/filesystems/overlayfs.rst.
		s.created = min(nanoseconds(st.Btime), s.mtime)
	default:
		s.created = nanoseconds(st.Btime)
		s.id.born = s.created
	}
	return s, nil
}

// overlays says, for each device number that has been asked about, whether it is an overlay file system.
var overlays sync.Map

func onOverlay(dev uint64, dir int, name string) bool {
	if known, ok := overlays.Load(dev); ok {
		return known == true
	}
	if name != "" {
		fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		defer unix.Close(fd)
		dir = fd
	}
	var fs unix.Statfs_t
	overlay := unix.Fstatfs(dir, &fs) == nil && fs.Type == unix.OVERLAYFS_SUPER_MAGIC
	overlays.Store(dev, overlay)
	return overlay
}

// clone makes name in dir a copy of file that shares its blocks, as Btrfs and XFS can.
func clone(file *os.File, dir int, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err = unix.IoctlFileClone(fd, int(file.Fd())); err != nil {
		_ = unix.Unlinkat(dir, name, 0)
	}
	return err
}
