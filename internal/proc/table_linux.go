package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// processTable lists the running processes.
func processTable() (table []process, err error) {
	const (
		state, parent, session, started = 0, 1, 3, 19           // fields of /proc/PID/stat, after the name
		tick                            = 10 * time.Millisecond // USER_HZ is 100 on every supported architecture.
	)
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
		ticks, _ := strconv.ParseInt(fields[started], 10, 64)
		p.started = ticks * int64(tick)
		table = append(table, p)
	}
	return table, err
}
