package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"guard/internal/term"
)

const versionUsage = `Usage: guard version [--json]

Prints the tag or commit that guard was built from, and the platform.

    --json    print one JSON object

Example:
    guard version --json | jq -r .version
`

func runVersion(args []string) error {
	flags := flag.NewFlagSet("version", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	version := "(unknown)"
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	if *asJSON {
		return term.JSON(os.Stdout, struct {
			Version string `json:"version"`
			OS      string `json:"os"`
			Arch    string `json:"arch"`
		}{version, runtime.GOOS, runtime.GOARCH}, "")
	}
	fmt.Printf("guard %s %s/%s\n", version, runtime.GOOS, runtime.GOARCH)
	return nil
}
