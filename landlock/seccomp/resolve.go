//go:build linux

package seccomp

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// The functions in this file find what a path means to a task that shares the supervisor's root directory and mounts.
// The kernel can do that in one call, unless the path leads through /proc/self, as /dev/stdin and /dev/fd/3 do.
// That link would lead to the supervisor, so such a path is followed one element at a time.

// MaxSymlinks is the kernel's limit on the symlinks in one path. See path_resolution(7).
const MaxSymlinks = 40

// NamesProcSelf reports whether the operand's text suggests that it leads through /proc/self.
// It is a quick test only: a symlink can lead there too.
func (o Operand) NamesProcSelf() bool {
	return strings.Contains(o.Path, "self") || strings.HasPrefix(o.Path, "/dev/fd/")
}

// MissingForTask reports whether a path that the supervisor did not find is certainly missing for the task too.
// That is so if the lookup fails before any symlink, or before any other mount: the way to /proc/self takes both.
// openFlags is 0 or O_NOFOLLOW.
func (o Operand) MissingForTask(openFlags uint64) bool {
	for _, restriction := range [...]uint64{unix.RESOLVE_NO_SYMLINKS, unix.RESOLVE_NO_XDEV} {
		how := unix.OpenHow{Flags: openFlags | unix.O_PATH | unix.O_CLOEXEC, Resolve: restriction}
		fd, err := unix.Openat2(o.Dir, o.Path, &how)
		if errors.Is(err, unix.ENOENT) {
			return true
		}
		if err == nil {
			unix.Close(fd)
		}
	}
	return false
}

// Resolve returns the file that a path names for the task, opened with O_PATH.
// Unless follow is true, a symlink at the end of the path is itself the result.
func (t *Task) Resolve(o Operand, follow bool) (*File, error) {
	if o.NamesProcSelf() {
		return t.walk(o, follow)
	}
	var noFollow uint64
	if !follow {
		noFollow = unix.O_NOFOLLOW
	}
	how := unix.OpenHow{Flags: noFollow | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	file, err := NewFile(unix.Openat2(o.Dir, o.Path, &how))
	switch {
	case err == nil:
		if !t.InProc(file) {
			return file, nil
		}
		file.Close()
	case errors.Is(err, unix.ENOENT):
		if o.MissingForTask(noFollow) {
			return nil, err
		}
	case errors.Is(err, unix.ELOOP): // The path may have met a magic link, such as /proc/PID/fd/3.
	case errors.Is(err, unix.ENOSYS): // A container's filter may hide openat2.
	default:
		return nil, err
	}
	return t.walk(o, follow)
}

// walk resolves a path one element at a time.
func (t *Task) walk(o Operand, follow bool) (*File, error) {
	if o.Path == "" {
		return nil, unix.ENOENT
	}
	start := "."
	if o.Dir == unix.AT_FDCWD {
		start = "/"
	}
	w := pathWalk{task: t, rest: strings.TrimLeft(o.Path, "/"), followLast: follow}
	current, err := openElement(o.Dir, start, 0)
	for err == nil && w.rest != "" {
		dir := current
		current, err = w.step(dir)
		dir.Close()
	}
	return current, err
}

// A pathWalk is the state of [Task.walk].
type pathWalk struct {
	task       *Task
	rest       string // the elements still to be resolved
	followLast bool
	symlinks   int // how many have been followed
}

// step resolves the next element in dir. For a symlink, it puts the target in front of the remaining elements,
// and returns the directory that the target starts from.
func (w *pathWalk) step(dir *File) (*File, error) {
	name, after, hasSlash := strings.Cut(w.rest, "/")
	w.rest = strings.TrimLeft(after, "/")
	if hasSlash && w.rest == "" {
		w.rest = "." // A final slash demands a directory.
	}
	file, err := openElement(dir.FD, name, unix.O_NOFOLLOW)
	follow := w.followLast || w.rest != ""
	if err != nil || !follow || !file.Is(unix.S_IFLNK) {
		return file, err
	}

	target, err := w.task.symlinkTarget(file)
	file.Close()
	w.symlinks++
	switch {
	case err != nil:
		return nil, err
	case w.symlinks > MaxSymlinks:
		return nil, unix.ELOOP
	case target == magicLink:
		return openElement(dir.FD, name, 0)
	}
	if w.rest != "" {
		target += "/" + w.rest
	}
	w.rest = strings.TrimLeft(target, "/")
	if target[0] == '/' {
		return openElement(dir.FD, "/", 0)
	}
	return openElement(dir.FD, ".", 0)
}

func openElement(dir int, name string, flags int) (*File, error) {
	return NewFile(unix.Openat(dir, name, unix.O_PATH|unix.O_CLOEXEC|flags, 0))
}

// magicLink stands for the target of a link such as /proc/PID/fd/3, which only the kernel can follow. See symlink(7).
const magicLink = ""

// symlinkTarget reads a symlink as the task would.
func (t *Task) symlinkTarget(link *File) (string, error) {
	if t.InProc(link) {
		path, err := t.PathOf(link)
		if err != nil || !strings.HasPrefix(path, "/proc/") {
			return "", unix.EACCES // A procfs that is mounted elsewhere may number processes differently.
		}
		ownPID := strings.Join(t.Status().Fields("Tgid"), "")
		pid, _, ofProcess := SplitProcPath(path)
		switch {
		case ofProcess:
			if pid == ownPID || t.mayInspect != nil && t.mayInspect(t, pid) {
				return magicLink, nil
			}
			return "", unix.EACCES
		case path == "/proc/self":
			return ownPID, nil
		case path == "/proc/thread-self":
			return ownPID + "/task/" + t.ProcName(), nil
		}
	}
	target, err := t.Readlink(link.FD, "")
	if target == "" {
		return "", errors.Join(err, unix.ENOENT)
	}
	return target, nil
}

// An Entry is a name in a directory, whether or not a file has that name.
type Entry struct {
	Dir  *File
	Name string // as the task gave it, with any final slashes
	Path string // absolute, with the directory's symlinks resolved and no final slash
}

// Base returns the entry's name without final slashes.
func (e *Entry) Base() string { return strings.TrimRight(e.Name, "/") }

// DirPath returns the path of the entry's directory, which is "" for the root.
func (e *Entry) DirPath() string { return e.Path[:strings.LastIndexByte(e.Path, '/')] }

// Close closes the entry's directory.
func (e *Entry) Close() { e.Dir.Close() }

// ResolveEntry resolves all of a path but its last element, for a call that adds or removes a name.
func (t *Task) ResolveEntry(o Operand) (*Entry, error) {
	if o.Path == "" {
		return nil, unix.ENOENT
	}
	trimmed := strings.TrimRight(o.Path, "/")
	nameStart := strings.LastIndexByte(trimmed, '/') + 1
	parent, name := o.Path[:nameStart]+".", o.Path[nameStart:]
	if trimmed == "" {
		parent, name = "/", "."
	}
	dir, err := t.Resolve(Operand{Dir: o.Dir, Path: parent}, true)
	if err != nil {
		return nil, err
	}
	dirPath, err := t.PathOf(dir)
	if err != nil {
		dir.Close()
		return nil, err
	}
	e := &Entry{Dir: dir, Name: name}
	e.Path = strings.TrimSuffix(dirPath, "/") + "/" + e.Base()
	return e, nil
}
