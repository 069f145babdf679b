package main

import (
	"flag"
	"fmt"
	"os"
	"time"

	"guard/hook"
	"guard/hook/claude"
	"guard/internal/policy"
)

const hookUsage = `Usage: guard hook [--static-only]

Reads one Claude Code hook event as JSON from standard input, and writes the answer.
guard install makes Claude Code call it. When it cannot answer it exits 2, which blocks the call.

    --static-only    check commands, but do not send them through guard exec

Example:
    echo '{"hook_event_name":"PreToolUse","cwd":"/tmp","tool_name":"Read","tool_input":{"file_path":".env"}}' | guard hook
`

// hookDeadline comes before the client's time-out, which older clients take as a yes.
const hookDeadline = claude.HookTimeout * time.Second / 2

func runHook(args []string) error {
	flags := flag.NewFlagSet("hook", flag.ContinueOnError)
	staticOnly := flags.Bool("static-only", false, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	time.AfterFunc(hookDeadline, func() {
		printError(fmt.Errorf("no verdict within %v, so the call is blocked\ntry again, or split the command up", hookDeadline))
		os.Exit(2)
	})
	h := hook.Hook{Dirs: dirs, Getenv: os.Getenv, Environ: os.Environ, StaticOnly: *staticOnly}
	return h.Run(os.Stdin, os.Stdout)
}
