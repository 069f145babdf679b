package main

import "golang.org/x/sys/unix"

// cacheInHugePages asks the kernel to keep guard's program in huge pages. Each call of a session starts the program
// three times, and mapping it in small pages takes up to a quarter of each start.
// Many kernels refuse, and then nothing changes. See MADV_COLLAPSE in madvise(2).
func cacheInHugePages() {
	fd, err := unix.Open("/proc/self/exe", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil {
		return
	}
	program, err := unix.Mmap(fd, 0, int(st.Size), unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err == nil {
		_ = unix.Madvise(program, unix.MADV_COLLAPSE)
		_ = unix.Munmap(program)
	}
}
