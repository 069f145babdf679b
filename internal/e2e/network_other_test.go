//go:build e2e && !linux

package e2e

// leaveNetwork does nothing without network namespaces. The client's proxy variables still lead to the mock.
func leaveNetwork() {}
