package proc

import "golang.org/x/sys/unix"

func read(pid int) (program string, args []string, err error) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return "", nil, err
	}
	return parseProcArgs(data)
}

// Args returns a process's arguments, its own name first.
func Args(pid int) ([]string, error) {
	_, args, err := read(pid)
	return args, err
}

// Program returns a path that starts the program that a process is running.
func Program(pid int) (string, error) {
	program, _, err := read(pid)
	return program, err
}
