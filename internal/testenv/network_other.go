//go:build !linux

package testenv

// LeaveNetwork does nothing without network namespaces. The client's proxy variables still lead to the mock.
func LeaveNetwork() {}
