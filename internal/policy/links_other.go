//go:build !linux

package policy

func hasNoLinks(string) bool { return false }
