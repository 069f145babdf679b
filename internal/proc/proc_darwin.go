package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

func sysctlProcArgs(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }

// processTable lists this user's running processes.
func processTable() ([]process, error) {
	const zombie = 5 // SZOMB in XNU's bsd/sys/proc.h
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Geteuid())
	table := make([]process, 0, len(rows))
	for i := range rows {
		row := &rows[i]
		if row.Proc.P_stat == zombie {
			continue
		}
		p := process{pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), started: row.Proc.P_starttime.Nano()}
		p.session, _ = unix.Getsid(p.pid) // A process that has just ended is in none.
		table = append(table, p)
	}
	return table, err
}
