//go:build linux

// Package observe tells a [sandbox.Observer] of the system calls that can destroy a file, before they happen.
//
// Its seccomp filter intercepts only those: unlink, rmdir, rename, truncate, and an open for writing that has neither
// O_EXCL nor a plain O_APPEND. Reads never wait. Every call is then left to the kernel, so the command gets exactly
// the result that it would have got. A command can change a path after it was read here: this guards against mistakes,
// and enforces nothing.
//
// It does not see io_uring, 32-bit programs, processes that are not dumpable,
// or writes to a descriptor that is already open.
//
// If the process that serves the listener ends first, the kernel fails the intercepted calls with ENOSYS.
package observe

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// Possible reports whether [Start] would work. A process can have only one listener, which an outer guard or the
// agent's own sandbox may hold, and the supervisor has to be able to read a path out of a command's memory.
func Possible() bool {
	if seccomp.CanReadMemory() != nil {
		return false
	}
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || mode == 0 {
		return err == nil // Without a filter there is no listener either.
	}
	// The trial filter goes with the thread that it is installed on.
	err := <-thread.Go(func() error {
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // If this fails, so does the next step.
		listener, err := seccomp.Listen(seccomp.Allow(), seccomp.AllFeatures)
		if err == nil {
			listener.Close()
		}
		return err
	})
	return err == nil
}

// Start installs the filter on the calling thread, which must have no_new_privs set, and serves it on other threads
// until the last process under it has ended. It fails if the thread cannot have a listener; then nothing has changed.
// reserveProcs is passed on as [seccomp.Server.ReserveProcs].
func Start(observer sandbox.Observer, features seccomp.Features, reserveProcs func(int)) error {
	listener, err := seccomp.Listen(filter(), features)
	if err != nil {
		return err
	}
	handle := func(task *seccomp.Task) {
		defer func() {
			_ = recover() // A bug in the observer must not take the listener from every process in the sandbox.
			_ = listener.Continue(task.ID)
		}()
		report(observer, task)
	}
	server := seccomp.Server{
		Listener:     listener,
		NewHandler:   func() (seccomp.Handler, error) { return handle, nil },
		ReserveProcs: reserveProcs,
	}
	go server.Serve()
	return nil
}

// filter returns the seccomp filter.
func filter() seccomp.Program {
	allow, notify := seccomp.Allow(), seccomp.Notify()
	rules := []seccomp.Program{
		seccomp.IfEqual(unix.SYS_FTRUNCATE, notify),
		seccomp.IfEqual(unix.SYS_OPENAT2, notify), // Its flags are in memory, which a filter cannot read.
	}
	for _, call := range seccomp.FileCalls() {
		switch {
		case call.Op == seccomp.OpOpen && call.Flags != seccomp.NoArg:
			// These tests are those of [MayOverwrite], in the same order.
			rules = append(rules, seccomp.IfEqual(call.Number, seccomp.LoadArg(call.Flags),
				seccomp.IfAnyBit(harmlessFlags, allow),
				seccomp.IfAnyBit(unix.O_TRUNC|unix.O_RDWR, notify),
				seccomp.IfAnyBit(unix.O_APPEND, allow),
				seccomp.IfAnyBit(unix.O_WRONLY, notify),
				allow))
		case call.Op == seccomp.OpOpen, call.Op == seccomp.OpUnlink, call.Op == seccomp.OpRename,
			call.Op == seccomp.OpTruncate:
			rules = append(rules, seccomp.IfEqual(call.Number, notify))
		}
	}
	return seccomp.Filter(allow, rules...)
}

// harmlessFlags make an open create a new file, or reach no file's content. O_TMPFILE includes O_DIRECTORY.
const harmlessFlags = unix.O_EXCL | unix.O_PATH | unix.O_DIRECTORY

// MayOverwrite reports whether an open with these flags can change what a file already holds.
// With O_RDWR, even a file that is opened for appending can be changed through mmap.
func MayOverwrite(flags int) bool {
	switch {
	case flags&harmlessFlags != 0:
		return false
	case flags&(unix.O_TRUNC|unix.O_RDWR) != 0:
		return true
	}
	return flags&(unix.O_WRONLY|unix.O_APPEND) == unix.O_WRONLY
}

// RenameMode translates the flags of renameat2.
func RenameMode(flags int) sandbox.RenameMode {
	switch {
	case flags&unix.RENAME_EXCHANGE != 0:
		return sandbox.Exchange
	case flags&unix.RENAME_NOREPLACE != 0:
		return sandbox.NoReplace
	}
	return sandbox.Replace
}

// report tells the observer of the task's call. A call whose arguments cannot be read is passed over.
func report(observer sandbox.Observer, task *seccomp.Task) {
	call, flags := decode(task)
	if call == nil || call.Op == seccomp.OpOpen && !MayOverwrite(flags) {
		return
	}
	first, second, err := task.Operands(call)
	if err != nil {
		return
	}
	defer first.Close()
	defer second.Close()

	switch call.Op {
	case seccomp.OpUnlink:
		if place, ok := placeOfName(task, first); ok {
			observer.Removing(place)
		}
	case seccomp.OpRename:
		from, fromOK := placeOfName(task, first)
		to, toOK := placeOfName(task, second)
		if fromOK && toOK {
			observer.Renaming(from, to, RenameMode(flags))
		}
	default:
		reportWrite(observer, task, first, flags)
	}
}

// decode returns the task's call, and its flags. A truncation gets the flags of an open that does the same.
func decode(task *seccomp.Task) (*seccomp.Call, int) {
	switch task.Number {
	case unix.SYS_FTRUNCATE:
		return &seccomp.Call{Op: seccomp.OpTruncate, Dir: seccomp.Arg0}, unix.O_TRUNC
	case unix.SYS_TRUNCATE:
		return seccomp.Lookup(task.Number), unix.O_TRUNC
	case unix.SYS_OPENAT2:
		how, err := task.ReadBytes(task.Arg(seccomp.Arg2), 8) // The flags are the first field of struct open_how.
		if err != nil {
			return nil, 0
		}
		return seccomp.Lookup(unix.SYS_OPENAT), int(binary.NativeEndian.Uint64(how))
	}
	call := seccomp.Lookup(task.Number)
	return call, call.FlagsOf(&task.Notification)
}

// placeOfName returns the place of the name that a call removes or adds. It is valid until o is closed.
func placeOfName(task *seccomp.Task, o seccomp.Operand) (sandbox.Place, bool) {
	name := strings.TrimRight(o.Path, "/")
	if name != "" && !strings.Contains(name, "/") { // This is how rm -r and its like name each file.
		dir, err := task.PathOf(&seccomp.File{FD: o.Dir})
		place := sandbox.Place{Path: strings.TrimSuffix(dir, "/") + "/" + name, Dir: o.Dir, Name: name}
		return place, err == nil && isName(name) && strings.HasPrefix(dir, "/")
	}
	entry, err := task.ResolveEntry(o)
	if err != nil {
		return sandbox.Place{}, false
	}
	entry.Close()
	return inSandbox(task, entry.Path), isName(entry.Base()) && strings.HasPrefix(entry.Path, "/")
}

func isName(name string) bool { return name != "." && name != ".." }

// inSandbox returns the place of a path without symlinks. The supervisor has resolved that path in its own mounts,
// which lack the sandbox's masks, so the place leads through the task's root directory.
func inSandbox(task *seccomp.Task, path string) sandbox.Place {
	return sandbox.Place{Path: path, Dir: unix.AT_FDCWD, Name: "/proc/" + task.ProcName() + "/root" + path}
}

// reportWrite tells the observer of a write to the regular file that o names. Without a path, o is the file itself.
func reportWrite(observer sandbox.Observer, task *seccomp.Task, o seccomp.Operand, flags int) {
	if o.Path == "/dev/null" {
		return
	}
	file := &seccomp.File{FD: o.Dir}
	if o.Path != "" {
		var err error
		if file, err = task.Resolve(o, flags&unix.O_NOFOLLOW == 0); err != nil {
			return
		}
		defer file.Close()
	} else if unix.Fstat(o.Dir, &file.Stat) != nil {
		return
	}
	if !file.Is(unix.S_IFREG) || file.Stat.Nlink == 0 {
		return
	}
	if path, err := task.PathOf(file); err == nil && strings.HasPrefix(path, "/") {
		observer.Writing(inSandbox(task, path), flags&unix.O_TRUNC != 0)
	}
}
