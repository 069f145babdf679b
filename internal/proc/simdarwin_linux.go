//go:build simdarwin

package proc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// This file stands in for a sysctl of macOS, in the test mode that docs/platforms.md describes.

func sysctlProcArgs(pid int) ([]byte, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	args, err := os.ReadFile(dir + "/cmdline")
	if err != nil {
		return nil, err
	}
	program, _ := os.Readlink(dir + "/exe")
	var env []byte
	if !strings.HasPrefix(program, "/usr/bin/") { // XNU leaves out the variables of the system's own programs.
		env, _ = os.ReadFile(dir + "/environ")
	}
	count := binary.LittleEndian.AppendUint32(nil, uint32(bytes.Count(args, []byte{0})))
	return fmt.Appendf(count, "%s\x00\x00\x00%s%s", program, args, env), nil
}
