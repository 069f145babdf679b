//go:build linux

package broker

import (
	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/landlock/observe"
	"guard/landlock/seccomp"
)

// These functions tell the plan's observer of a call that has passed the checks, just before the broker does it.

func placeOf(entry *seccomp.Entry) sandbox.Place {
	return sandbox.Place{Path: entry.Path, Dir: entry.Dir.FD, Name: entry.Base()}
}

func isName(entry *seccomp.Entry) bool { return entry.Base() != "." && entry.Base() != ".." }

// asSupervisor calls report on a thread that has the supervisor's identity. The worker's may have taken on
// that of a task which runs as another user, and which could not write to the supervisor's files.
func (w *worker) asSupervisor(report func()) {
	if !w.identityChanged.Load() {
		report()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		report()
	}()
	<-done
}

func (w *worker) reportRemove(entry *seccomp.Entry) {
	if w.observer != nil && isName(entry) {
		w.asSupervisor(func() { w.observer.Removing(placeOf(entry)) })
	}
}

func (w *worker) reportRename(from, to *seccomp.Entry, flags int) {
	if w.observer != nil && isName(from) && isName(to) {
		w.asSupervisor(func() { w.observer.Renaming(placeOf(from), placeOf(to), observe.RenameMode(flags)) })
	}
}

// reportWrite takes the flags of an open. A truncation passes O_TRUNC.
func (w *worker) reportWrite(file *seccomp.File, flags int) {
	if w.observer == nil || !observe.MayOverwrite(flags) || !file.Is(unix.S_IFREG) || file.Stat.Nlink == 0 {
		return
	}
	if path, err := w.task.PathOf(file); err == nil && path[0] == '/' {
		w.asSupervisor(func() { w.observer.Writing(sandbox.Place{Path: path, Dir: file.FD}, flags&unix.O_TRUNC != 0) })
	}
}

// reportFtruncate reports a call of ftruncate, which the kernel is left to do. The file may have been opened
// for appending, or before the command started.
func (w *worker) reportFtruncate() {
	if w.observer == nil {
		return
	}
	o, _, err := w.task.Operands(&seccomp.Call{Op: seccomp.OpTruncate, Dir: seccomp.Arg0})
	if file, err := seccomp.NewFile(o.Dir, err); err == nil {
		w.reportWrite(file, unix.O_TRUNC)
		file.Close()
	}
}
