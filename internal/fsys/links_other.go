//go:build !linux

package fsys

func hasNoLinks(string) bool { return false }
