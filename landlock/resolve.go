//go:build linux

package landlock

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/words"
)

// An object is a file that a path led to. It stays the same file whatever happens to the path.
type object struct {
	fd int
	unix.Stat_t
}

func (o *object) is(kind uint32) bool { return o.Mode&unix.S_IFMT == kind }
func (o *object) inode() inode        { return inode{o.Dev, o.Ino} }
func (o *object) close()              { unix.Close(o.fd) }

func objectOf(fd int, err error) (*object, error) {
	if err != nil {
		return nil, err
	}
	o := &object{fd: fd}
	if err := unix.Fstat(fd, &o.Stat_t); err != nil {
		o.close()
		return nil, err
	}
	return o, nil
}

// fileSystem returns the magic number of a file's file system. One that will not say gets procfs's, the strictest.
func (b *broker) fileSystem(o *object) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	kind, known := b.kinds[o.Dev]
	if !known {
		fs := unix.Statfs_t{Type: unix.PROC_SUPER_MAGIC}
		_ = fsys.Uninterrupted(func() error { return unix.Fstatfs(o.fd, &fs) })
		kind, b.kinds[o.Dev] = fs.Type, fs.Type
	}
	return kind
}

func (b *broker) inProc(o *object) bool { return b.fileSystem(o) == unix.PROC_SUPER_MAGIC }

// remote reports whether a file that is deleted while it is open may stay in its directory.
func (b *broker) remote(o *object) bool {
	switch b.fileSystem(o) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC:
		return true
	}
	return false
}

// throughProc reports whether a path may lead to /proc/self, which to the broker would be the supervisor.
func throughProc(path string) bool {
	return strings.Contains(path, "self") || strings.HasPrefix(path, "/dev/fd/")
}

// surelyMissing reports whether a path that the broker did not find is missing for the task too.
// The way to /proc/self, which is not the same for both, takes a symlink and leads to another mount.
func surelyMissing(o operand, flags uint64) bool {
	for _, without := range [...]uint64{unix.RESOLVE_NO_SYMLINKS, unix.RESOLVE_NO_XDEV} {
		fd, err := unix.Openat2(o.dir, o.path, &unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: without})
		if err == nil {
			unix.Close(fd)
		} else if errors.Is(err, unix.ENOENT) {
			return true
		}
	}
	return false
}

// resolve finds what a path means to the task. The kernel does that in one call,
// unless the path leads through /proc, where "self" would be the supervisor.
func (t *task) resolve(o operand, follow bool) (*object, error) {
	if !throughProc(o.path) {
		how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
		if !follow {
			how.Flags |= unix.O_NOFOLLOW
		}
		found, err := objectOf(unix.Openat2(o.dir, o.path, &how))
		switch {
		case err == nil && !t.inProc(found):
			return found, nil
		case err == nil:
			found.close()
		case errors.Is(err, unix.ENOENT) && !surelyMissing(o, how.Flags):
		case !errors.Is(err, unix.ELOOP) && !errors.Is(err, unix.ENOSYS):
			return nil, err
		}
	}
	return t.walk(o, follow)
}

// walk resolves a path one element at a time.
func (t *task) walk(o operand, follow bool) (*object, error) {
	const maxLinks = 40
	step := func(dir int, name string, flags int) (*object, error) {
		return objectOf(unix.Openat(dir, name, unix.O_PATH|unix.O_CLOEXEC|flags, 0))
	}
	if o.path == "" {
		return nil, unix.ENOENT
	}
	start := "."
	if o.dir == unix.AT_FDCWD {
		start = "/"
	}
	at, err := step(o.dir, start, 0)
	for rest, links := strings.TrimLeft(o.path, "/"), 0; err == nil && rest != ""; {
		name, after, more := strings.Cut(rest, "/")
		if rest = strings.TrimLeft(after, "/"); more && rest == "" {
			rest = "." // A final slash demands a directory.
		}
		var next *object
		if next, err = step(at.fd, name, unix.O_NOFOLLOW); err == nil && next.is(unix.S_IFLNK) && (follow || rest != "") {
			var target string
			target, err = t.linkTarget(next)
			next.close()
			switch links++; {
			case err != nil:
			case links > maxLinks:
				err = unix.ELOOP
			case target == "":
				next, err = step(at.fd, name, 0)
			default:
				if rest != "" {
					target += "/" + rest
				}
				rest, name = strings.TrimLeft(target, "/"), "."
				if target[0] == '/' {
					name = "/"
				}
				next, err = step(at.fd, name, 0)
			}
		}
		at.close()
		at = next
	}
	if err != nil {
		return nil, err
	}
	return at, nil
}

// linkTarget reads a symlink as the task would. It returns "" for one of a process's own links,
// such as fd/3, which only the kernel can follow.
func (t *task) linkTarget(link *object) (string, error) {
	if t.inProc(link) {
		path, err := t.pathOf(link.fd)
		pid, _, inProcess := splitProc(path)
		group := strings.Join(t.field("Tgid"), "")
		switch {
		case err != nil, !strings.HasPrefix(path, "/proc/"), inProcess && pid != group && !t.related(pid):
			return "", unix.EACCES
		case inProcess:
			return "", nil
		case path == "/proc/self":
			return group, nil
		case path == "/proc/thread-self":
			return group + "/task/" + t.number(), nil
		}
	}
	n, err := unix.Readlinkat(link.fd, "", t.memory[:])
	if err != nil || n == 0 {
		return "", errors.Join(err, unix.ENOENT)
	}
	return string(t.memory[:n]), nil
}

// splitProc takes /proc/PID/REST apart. Of a thread's directory, it returns what follows that.
func splitProc(path string) (pid, rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, "/proc/")
	pid, rest, _ = strings.Cut(rest, "/")
	if thread, isThread := strings.CutPrefix(rest, "task/"); isThread {
		_, rest, _ = strings.Cut(thread, "/")
	}
	return pid, rest, ok && pid != "" && strings.Trim(pid, "0123456789") == ""
}

// mayOpenInProc does for the broker what Landlock does for the task: it keeps it out of other processes.
func (t *task) mayOpenInProc(path string, writes bool) bool {
	const public words.List = "stat statm status cmdline comm cgroup cpuset limits loginuid sessionid wchan schedstat " +
		"oom_adj oom_score oom_score_adj mounts mountinfo uid_map gid_map children net task"
	pid, rest, inProcess := splitProc(path)
	if !inProcess {
		return path == "/proc" || strings.HasPrefix(path, "/proc/") // Mounted elsewhere, its numbers may mean anything.
	}
	first, _, _ := strings.Cut(rest, "/")
	return !writes && (first == "" || public.Has(first)) || t.related(pid)
}

// An entry is a name in a directory, whether or not there is a file by that name.
type entry struct {
	dir  *object
	name string // with any final slashes
	path string
}

func (t *task) entry(o operand) (*entry, error) {
	if o.path == "" {
		return nil, unix.ENOENT
	}
	trimmed := strings.TrimRight(o.path, "/")
	split := strings.LastIndexByte(trimmed, '/') + 1
	dirPath, name := o.path[:split]+".", o.path[split:]
	if trimmed == "" {
		dirPath, name = "/", "."
	}
	dir, err := t.resolve(operand{o.dir, dirPath}, true)
	if err != nil {
		return nil, err
	}
	path, err := t.pathOf(dir.fd)
	if err != nil {
		dir.close()
		return nil, err
	}
	return &entry{dir, name, strings.TrimSuffix(path, "/") + "/" + strings.TrimRight(name, "/")}, nil
}
