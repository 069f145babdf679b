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

// These functions stand in for the two sysctls of macOS, in the test mode that docs/platforms.md describes.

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

func processTable() (table []process, err error) {
	const state, parent, session, started = 0, 1, 3, 19 // fields of /proc/PID/stat, after the name
	entries, err := os.ReadDir("/proc")
	for _, e := range entries {
		var p process
		p.pid, _ = strconv.Atoi(e.Name())
		if p.pid == 0 {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + e.Name() + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= started || fields[state] == "Z" {
			continue
		}
		p.parent, _ = strconv.Atoi(fields[parent])
		p.session, _ = strconv.Atoi(fields[session])
		p.started, _ = strconv.ParseInt(fields[started], 10, 64)
		table = append(table, p)
	}
	return table, err
}
