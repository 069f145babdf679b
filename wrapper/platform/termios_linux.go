package platform

import "golang.org/x/sys/unix"

// The ioctl requests that read and write the settings of a terminal.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)
