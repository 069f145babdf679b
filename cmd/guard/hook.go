package main

import (
	"flag"
	"fmt"
	"os"
	"time"

	"guard/hook"
	"guard/internal/agent"
	"guard/internal/consent"
	"guard/internal/install"
)

const hookUsage = `Usage: guard hook [--agent NAME] [--event NAME] [--static-only]
       guard hook --confirm ID

Reads one hook event as JSON from standard input, and writes the answer.
guard install makes the agent call it. When it cannot answer it exits 2, which blocks the call.

    --agent NAME     the agent that sends the event (default claude)
    --event NAME     which event it is, for an agent whose events do not say
    --static-only    check commands, but do not send them through guard exec
    --confirm ID     fail unless the user was asked about a command; only the hook itself writes this

Example:
    echo '{"hook_event_name":"PreToolUse","cwd":"/tmp","tool_name":"Read","tool_input":{"file_path":".env"}}' | guard hook
`

// hookDeadline comes before the agent's time-out, which several take as a yes.
const hookDeadline = install.HookTimeout * time.Second / 2

func runHook(args []string) error {
	flags := flag.NewFlagSet("hook", flag.ContinueOnError)
	name := flags.String("agent", agent.Default, "")
	eventName := flags.String("event", "", "")
	staticOnly := flags.Bool("static-only", false, "")
	confirm := flags.String("confirm", "", "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	caller, err := agentNamed(*name)
	if err != nil {
		return err
	}
	h, err := newHook(*staticOnly)
	if err != nil {
		return err
	}
	if *confirm != "" {
		_, err := consent.Approvals(h.Dirs.State).Redeem(*confirm, "")
		return err
	}
	deadline := time.AfterFunc(hookDeadline, func() {
		const advice = "try again, or split the command up"
		printError(fmt.Errorf("no verdict within %v, so the call is blocked\n%s", hookDeadline, advice))
		os.Exit(2)
	})
	event, err := hook.Read(os.Stdin)
	if err != nil {
		return err
	}
	h.Event, h.LiftDeadline = *eventName, func() { deadline.Stop() }
	tuneForEvent(len(event))
	answer, err := h.Answer(caller.Answer, event)
	if err != nil || len(answer) == 0 {
		return err
	}
	_, err = os.Stdout.Write(answer)
	return err
}
