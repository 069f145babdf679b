//go:build !linux

package main

// cacheInHugePages does nothing, since only Linux can.
func cacheInHugePages() {}
