package fsys

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// lockTimeout is far more than dozens of writers need to take their turns.
const lockTimeout = 10 * time.Second

// Lock makes those who read a file in dir and then replace it take turns, so that no change is lost.
// It locks the directory, which leaves nothing behind. Where that cannot be done, as on NFS, it does nothing.
func Lock(dir string) (unlock func(), err error) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return func() {}, nil // If this matters, the write says why.
	}
	deadline := time.Now().Add(lockTimeout)
	for {
		err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return func() { syscall.Close(fd) }, nil
		}
		if time.Now().After(deadline) {
			syscall.Close(fd)
			return nil, fmt.Errorf("another process has kept %s locked for %v\n"+
				"nothing was changed; try again when it has ended", dir, lockTimeout)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
