//go:build linux

package seccomp

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A Status is the content of /proc/PID/status. See proc_pid_status(5).
type Status string

// ReadStatus returns the status of a process or thread. It is empty if there is none with that ID.
func ReadStatus(pid string) Status {
	text, _ := fsys.Read("/proc/" + pid + "/status")
	return Status(text)
}

// Fields returns the words of the line with a name, other than the first line, Name.
// A process cannot forge a line through its own name, because the kernel escapes newlines in that.
func (s Status) Fields(name string) []string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

// Number returns the last word of a line as a number. For Uid and Gid, that is the ID used for file access.
// It fails with ESRCH if there is no such line.
func (s Status) Number(name string, base int) (uint64, error) {
	fields := s.Fields(name)
	if len(fields) == 0 {
		return 0, unix.ESRCH
	}
	return strconv.ParseUint(fields[len(fields)-1], base, 64)
}

// A StatField is a field of /proc/PID/stat, by its number in proc_pid_stat(5).
type StatField int

const (
	StatTerminal  StatField = 7  // the device number of the controlling terminal, or 0
	StatStartTime StatField = 22 // in hundredths of a second since boot
)

// ReadStat returns a field of a process's stat file. It fails with ESRCH if there is no such process.
func ReadStat(pid string, field StatField) (uint64, error) {
	stat, _ := fsys.Read("/proc/" + pid + "/stat")
	// Field 2 is the process's name in parentheses, and may itself hold spaces and parentheses.
	const firstAfterName = 3
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	index := int(field - firstAfterName)
	if index >= len(fields) {
		return 0, unix.ESRCH
	}
	return strconv.ParseUint(fields[index], 10, 64)
}

// SplitProcPath splits /proc/PID/REST and /proc/PID/task/TID/REST. ok is false for any other path.
func SplitProcPath(path string) (pid, rest string, ok bool) {
	rest, inProc := strings.CutPrefix(path, "/proc/")
	pid, rest, _ = strings.Cut(rest, "/")
	if ofThread, found := strings.CutPrefix(rest, "task/"); found {
		_, rest, _ = strings.Cut(ofThread, "/")
	}
	isNumber := pid != "" && strings.Trim(pid, "0123456789") == ""
	return pid, rest, inProc && isNumber
}
