//go:build !linux

// Package landlock confines commands on Linux.
package landlock
