package fsys

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// patience is far more than dozens of writers need to take their turns.
const patience = 10 * time.Second

// Lock makes those who read a file in dir and then replace it take turns, so that no change is lost.
// It locks the directory, which leaves nothing behind. Where that cannot be done, as on NFS, it does nothing.
func Lock(dir string) (unlock func(), err error) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return func() {}, nil // If this matters, the write says why.
	}
	for deadline := time.Now().Add(patience); errors.Is(syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK); {
		if time.Now().After(deadline) {
			syscall.Close(fd)
			return nil, fmt.Errorf("another process has kept %s locked for %v\nnothing was changed; try again when it has ended", dir, patience)
		}
		time.Sleep(2 * time.Millisecond)
	}
	return func() { syscall.Close(fd) }, nil
}
