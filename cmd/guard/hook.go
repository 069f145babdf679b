package main

import (
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"guard/hook"
	"guard/hook/claude"
	"guard/internal/consent"
	"guard/internal/policy"
)

const hookUsage = `Usage: guard hook [--static-only]
       guard hook --confirm ID

Reads one Claude Code hook event as JSON from standard input, and writes the answer.
guard install makes Claude Code call it. When it cannot answer it exits 2, which blocks the call.

    --static-only    check commands, but do not send them through guard exec
    --confirm ID     fail unless the user was asked about a command; only the hook itself writes this

Example:
    echo '{"hook_event_name":"PreToolUse","cwd":"/tmp","tool_name":"Read","tool_input":{"file_path":".env"}}' | guard hook
`

// hookDeadline comes before the client's time-out, which older clients take as a yes.
const hookDeadline = claude.HookTimeout * time.Second / 2

// For an event of more than largeEvent bytes, the heap may grow by lazyGC percent between collections.
// The process is about to end, and collecting would take as long as the check.
const (
	largeEvent = 32 << 10
	lazyGC     = 400
)

func runHook(args []string) error {
	flags := flag.NewFlagSet("hook", flag.ContinueOnError)
	staticOnly := flags.Bool("static-only", false, "")
	confirm := flags.String("confirm", "", "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	if *confirm != "" {
		_, err := consent.Approvals(dirs.State).Redeem(*confirm, "")
		return err
	}
	time.AfterFunc(hookDeadline, func() {
		printError(fmt.Errorf("no verdict within %v, so the call is blocked\ntry again, or split the command up", hookDeadline))
		os.Exit(2)
	})
	event, err := hook.Read(os.Stdin)
	if err != nil {
		return err
	}
	if len(event) > largeEvent {
		debug.SetGCPercent(lazyGC)
	}
	h := hook.Hook{Dirs: dirs, Getenv: os.Getenv, Environ: os.Environ, StaticOnly: *staticOnly}
	answer, err := h.Answer(claude.Answer, event)
	if err != nil || len(answer) == 0 {
		return err
	}
	_, err = os.Stdout.Write(answer)
	return err
}
