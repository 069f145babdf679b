// Package proc reads the program, the arguments and the ancestry of other processes.
package proc

import (
	"encoding/binary"
	"errors"
	"strings"
)

// procArgs is what the macOS sysctl kern.procargs2 says of a process.
type procArgs struct {
	program string // as it was given to execve: it can be relative, or a symlink
	args    []string
	env     []string // left out for Apple's own programs
}

var errCutShort = errors.New("the process's arguments are cut short")

// parseProcArgs reads the layout that sysctl_procargsx writes, in XNU's bsd/kern/kern_sysctl.c: the number of
// arguments, the program's path, NULs as padding, and then the arguments and variables, each ending in a NUL.
func parseProcArgs(data []byte) (procArgs, error) {
	const countSize = 4
	if len(data) <= countSize {
		return procArgs{}, errCutShort
	}
	count := int(binary.LittleEndian.Uint32(data))
	program, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
	fields := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if len(fields) <= count {
		return procArgs{}, errCutShort
	}
	return procArgs{program: program, args: fields[:count], env: fields[count:]}, nil
}
