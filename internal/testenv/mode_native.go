//go:build !simdarwin

package testenv

// SimDarwin says whether [Guard] is built from the macOS code, to run on Linux.
const SimDarwin = false
