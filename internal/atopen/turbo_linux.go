package atopen

import (
	"bytes"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// RejectsSwappedFiles reports whether the Turbo that a thread runs fails on other content in the place of a file.
// Turbo 2.5 does not, and 2.11 does. The message of that failure tells them apart.
func RejectsSwappedFiles(thread int) bool {
	program, err := os.Open(procPath(thread, "exe"))
	if err != nil {
		return true
	}
	defer program.Close()
	info, err := program.Stat()
	if err != nil {
		return true
	}
	content, err := unix.Mmap(int(program.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Munmap(content) }()
	return bytes.Contains(content, []byte("input changed while opening"))
}

// StartedWith reports whether a thread's process was started with a variable, given as NAME=VALUE.
func StartedWith(thread int, variable string) bool {
	env, _ := fsys.ReadUpTo(procPath(thread, "environ"), math.MaxInt64)
	return strings.Contains("\x00"+env, "\x00"+variable+"\x00")
}
