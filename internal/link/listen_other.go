//go:build !linux

package link

import "errors"

const receiveFlags = 0

// Dial connects to a listener of the same user.
func Dial(string) (*Conn, error) { return nil, errors.ErrUnsupported }

// Listen calls serve, on a new goroutine, for each connection that the same user makes to name.
func Listen(string, func(*Conn)) error { return errors.ErrUnsupported }
