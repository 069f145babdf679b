//go:build !linux

// Package proc looks at other processes.
package proc

import "errors"

// Args returns a process's arguments, its own name first.
func Args(int) ([]string, error) { return nil, errors.ErrUnsupported }

// Program returns a path that starts the program that a process is running.
func Program(int) (string, error) { return "", errors.ErrUnsupported }
