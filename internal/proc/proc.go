// Package proc looks at other processes.
package proc

import (
	"encoding/binary"
	"errors"
	"strings"
)

// parseProcArgs reads what macOS's sysctl kern.procargs2 gives: a count, the program's path,
// NULs as padding, the arguments, and then the environment.
func parseProcArgs(data []byte) (program string, args []string, err error) {
	const countSize = 4
	if len(data) > countSize {
		count := int(binary.LittleEndian.Uint32(data))
		program, rest, _ := strings.Cut(string(data[countSize:]), "\x00")
		if fields := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00"); len(fields) > count {
			return program, fields[:count], nil
		}
	}
	return "", nil, errors.New("the process's arguments are cut short")
}
