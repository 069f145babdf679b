//go:build linux

package seccomp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"guard/landlock/thread"
)

// A fixture serves a filter that is installed on one thread of the test's own process.
type fixture struct {
	filter       Program
	features     Features
	handle       func(*Listener, *Task)
	reserveProcs func(int)
}

// run calls f on the filtered thread, and returns once that thread and the server have ended.
func (x fixture) run(t *testing.T, f func()) {
	t.Helper()
	served := make(chan struct{})
	err := <-thread.Go(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		listener, err := Listen(x.filter, x.features)
		if err != nil {
			return err
		}
		server := Server{
			Listener:     listener,
			NewHandler:   func() (Handler, error) { return func(task *Task) { x.handle(listener, task) }, nil },
			ReserveProcs: x.reserveProcs,
		}
		go func() {
			defer close(served)
			server.Serve()
		}()
		f()
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	<-served
}

func notifyOn(number uint32) Program { return Filter(Fail(unix.ENOSYS), IfEqual(number, Notify())) }

func TestFilter(t *testing.T) {
	filter := Filter(Fail(unix.ENOSYS), IfEqual(unix.SYS_FCHMOD, LoadArg(Arg1),
		IfEqual(0o600, Fail(unix.EDOM)),
		IfAbove(0o777, Fail(unix.ERANGE)),
		IfAnyBit(0o111, Fail(0)),
		Allow()))
	for mode, want := range map[uint32]error{0o600: unix.EDOM, 0o1000: unix.ERANGE, 0o610: nil, 0o644: unix.EBADF} {
		if err := unix.Fchmod(-1, mode); !errors.Is(err, unix.EBADF) {
			t.Errorf("mode %#o without the filter: got %v, want EBADF", mode, err)
		}
		fixture{filter: filter}.run(t, func() {
			if err := unix.Fchmod(-1, mode); !errors.Is(err, want) {
				t.Errorf("mode %#o: got %v, want %v", mode, err, want)
			}
		})
	}
}

func TestBranchTooLong(t *testing.T) {
	IfEqual(0, make(Program, 255))
	defer func() {
		if recover() == nil {
			t.Error("a jump over 256 instructions was accepted")
		}
	}()
	IfEqual(0, make(Program, 256))
}

func TestSecondListener(t *testing.T) {
	fixture{filter: Filter(Allow())}.run(t, func() {
		if _, err := Listen(Filter(Allow()), AllFeatures); err == nil || !strings.Contains(err.Error(), "already") {
			t.Errorf("a second listener: %v", err)
		}
	})
}

func TestAnswers(t *testing.T) {
	// The handler answers fchmod on a bad descriptor, and the mode says how.
	const refuse, succeed, proceed, giveFD = 1, 2, 3, 4
	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	handle := func(l *Listener, task *Task) {
		switch task.Arg(Arg1) {
		case refuse:
			_ = l.Return(task.ID, 0, unix.EDOM)
		case succeed:
			_ = l.Return(task.ID, 0, 0)
		case proceed:
			_ = l.Continue(task.ID)
		case giveFD:
			if errors.Is(l.ReturnFD(task.ID, int(null.Fd()), unix.O_CLOEXEC), unix.EINVAL) {
				fd, _ := l.AddFD(task.ID, int(null.Fd()), unix.O_CLOEXEC)
				_ = l.Return(task.ID, fd, 0)
			}
		}
	}
	for _, features := range []Features{AllFeatures, Linux513} {
		fixture{filter: notifyOn(unix.SYS_FCHMOD), features: features, handle: handle}.run(t, func() {
			for mode, want := range map[uint32]error{refuse: unix.EDOM, succeed: nil, proceed: unix.EBADF} {
				if err := unix.Fchmod(-1, mode); !errors.Is(err, want) {
					t.Errorf("features %d, answer %d: got %v, want %v", features, mode, err, want)
				}
			}
			fd, _, errno := unix.Syscall(unix.SYS_FCHMOD, ^uintptr(0), giveFD, 0)
			target, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", fd))
			if errno != 0 || fd == 0 || target != os.DevNull {
				t.Errorf("features %d: got descriptor %d for %q, errno %d", features, fd, target, errno)
				return
			}
			unix.Close(int(fd))
		})
	}
}

func TestPoolGrowsOnlyWhenBusyAndKillable(t *testing.T) {
	for _, tt := range []struct {
		features Features
		calls    int
		busy     bool
	}{
		{features: AllFeatures, calls: 5},
		{features: AllFeatures, calls: 2 * growAfter, busy: true},
		{features: Linux513, calls: 2 * growAfter, busy: true},
	} {
		var killable, grown atomic.Bool
		fixture{
			filter:       notifyOn(unix.SYS_FCHMOD),
			features:     tt.features,
			reserveProcs: func(n int) { grown.Store(n > maxWorkers) },
			handle: func(l *Listener, task *Task) {
				killable.Store(l.Killable())
				_ = l.Continue(task.ID)
			},
		}.run(t, func() {
			for range tt.calls {
				_ = unix.Fchmod(-1, 0)
			}
		})
		if grown.Load() != (tt.busy && killable.Load()) || tt.features == Linux513 && killable.Load() {
			t.Errorf("%+v: grown is %v, and killable is %v", tt, grown.Load(), killable.Load())
		}
	}
}

// The kernel is the oracle: a task's path has to lead to the file, or the errno, that the task's own lookup gives.
func TestResolve(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.MkdirAll(dir+"/self/sub", 0o700),
		os.WriteFile(dir+"/file", nil, 0o600),
		os.Symlink("file", dir+"/link"),
		os.Symlink(dir+"/self/sub", dir+"/absolute"),
		os.Symlink("loop", dir+"/loop"),
		os.Symlink("missing", dir+"/dangling"),
		os.Symlink("/proc/thread-self/cwd", dir+"/here"),
	)
	if err != nil {
		t.Fatal(err)
	}
	var resolved atomic.Uint64
	handle := func(l *Listener, task *Task) {
		var file *File
		path, _, err := task.Operands(Lookup(task.Number))
		if err == nil {
			defer path.Close()
			file, err = task.Resolve(path, task.IntArg(Arg2) == 0)
		}
		if err == nil {
			resolved.Store(file.Stat.Ino)
			file.Close()
		}
		errno, _ := errors.AsType[unix.Errno](err)
		_ = l.Return(task.ID, 0, errno)
	}
	compare := func(dirFD int, path string, flags int) {
		var want unix.Stat_t
		wantErr := unix.Fstatat(dirFD, path, &want, flags)
		resolved.Store(0)
		err := unix.Unlinkat(dirFD, path, flags) // The handler answers this without removing anything.
		if !errors.Is(err, wantErr) || resolved.Load() != want.Ino {
			t.Errorf("%.40q, flags %#x: got inode %d, %v; want %d, %v",
				path, flags, resolved.Load(), err, want.Ino, wantErr)
		}
	}
	fixture{filter: notifyOn(unix.SYS_UNLINKAT), handle: handle}.run(t, func() {
		if err := unix.Chdir(dir); err != nil {
			t.Error(err)
			return
		}
		for _, path := range []string{
			"file", "file/", "link", "absolute/", "absolute/..", "loop", "dangling", "missing/file", "here/file",
			"self/./sub//", "/proc/thread-self/cwd", filepath.Join(dir, "link"), strings.Repeat("./", 1000) + "file",
		} {
			// A path with "self" in it is walked one element at a time.
			for _, prefix := range []string{"", "self/../"} {
				compare(unix.AT_FDCWD, prefix+path, 0)
				compare(unix.AT_FDCWD, prefix+path, unix.AT_SYMLINK_NOFOLLOW)
			}
		}
		compare(unix.AT_FDCWD, "", 0)
		compare(unix.AT_FDCWD, strings.Repeat("x/", unix.PathMax), 0)
		compare(1<<20, "file", 0)
	})
}

func TestSplitProcPath(t *testing.T) {
	for _, tt := range []struct {
		path, pid, rest string
		ok              bool
	}{
		{path: "/proc/12", pid: "12", ok: true},
		{path: "/proc/12/fd/3", pid: "12", rest: "fd/3", ok: true},
		{path: "/proc/12/task/13/environ", pid: "12", rest: "environ", ok: true},
		{path: "/proc/sys/kernel"},
		{path: "/proc/"},
		{path: "/mnt/proc/12/environ"},
	} {
		pid, rest, ok := SplitProcPath(tt.path)
		if ok != tt.ok || ok && (pid != tt.pid || rest != tt.rest) {
			t.Errorf("%s: got %q, %q, %v", tt.path, pid, rest, ok)
		}
	}
}

func TestProcFiles(t *testing.T) {
	if pid, err := ReadStatus("self").Number("Tgid", 10); err != nil || int(pid) != os.Getpid() {
		t.Errorf("Tgid is %d, %v", pid, err)
	}
	if started, err := ReadStat("self", StatStartTime); err != nil || started == 0 {
		t.Errorf("the start time is %d, %v", started, err)
	}
	_, statusErr := ReadStatus("0").Number("Tgid", 10)
	_, statErr := ReadStat("0", StatStartTime)
	if !errors.Is(statusErr, unix.ESRCH) || !errors.Is(statErr, unix.ESRCH) {
		t.Errorf("for no process, got %v and %v", statusErr, statErr)
	}
}
