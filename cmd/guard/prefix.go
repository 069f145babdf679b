package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"guard/hook/claude"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// runPrefix is guard as Claude Code's shell prefix, which guard install --mcp sets up.
// It confines an MCP server. A shell command it only passes on, since guard's line in it does the confining.
func runPrefix(args []string) error {
	if len(args) != 1 {
		return errors.New(claude.PrefixName + " is for Claude Code, which calls it with one command line")
	}
	c := claude.ParsePrefixed(args[0], os.Getenv)
	if !c.IsServer || protocol.Confined() { // A client in a sandbox has no secret to keep from its servers.
		return ended(0, process.Become(c.Argv))
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	dir, err := workingDirectory()
	if err != nil {
		return err
	}
	// Many servers load the .env of whatever directory they start in, and would end if that were refused.
	flags := []string{"--mcp", "--masked"}
	for _, name := range claude.ServerSecrets(dirs, dir, c.Argv) {
		if !strings.ContainsAny(name, "/.") { // --with would take it for a path.
			flags = append(flags, "--with", name)
		}
	}
	// An entry asks for more, such as a credential file, with a guard exec of its own.
	if filepath.IsAbs(c.Argv[0]) && fsys.SameFile(c.Argv[0], dirs.Self) {
		c.Argv[0] = "guard"
	}
	return runExec(append(append(flags, "--"), c.Argv...))
}
