package main

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
)

const versionUsage = `Usage: guard version

Prints the tag or commit that guard was built from, and the platform.
`

func runVersion(args []string) error {
	if err := parseFlags(flag.NewFlagSet("version", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	fmt.Printf("guard %s %s/%s\n", version, runtime.GOOS, runtime.GOARCH)
	return nil
}
