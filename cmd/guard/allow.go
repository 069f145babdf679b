package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	xterm "golang.org/x/term"

	"guard/internal/consent"
	"guard/internal/policy"
	"guard/internal/term"
	"guard/wrapper/protocol"
)

const allowUsage = `Usage: guard allow [ID]

Says Yes to one call that guard has denied because the agent could not ask you.
On a terminal it first shows the call, and asks. The agent can then make that same call once, within an hour.
Without an ID it lists the calls that are waiting. The agent itself cannot run this command.

Examples:
    guard allow
    guard allow k3m7q2xa
`

func runAllow(args []string) error {
	flags := flag.NewFlagSet("allow", flag.ContinueOnError)
	if err := parseFlags(flags, args, 1); err != nil {
		return err
	}
	if protocol.Confined() { // The sandbox hides guard's state in any case. This only says why.
		return errors.New("only the user can run guard allow, in a terminal of their own")
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	approvals := consent.Approvals(dirs.State)
	if flags.NArg() == 0 {
		return listRequests(dirs, approvals)
	}
	r, err := approvals.Find(flags.Arg(0))
	if err != nil {
		return err
	}
	printRequest(dirs, r)
	if xterm.IsTerminal(int(os.Stdin.Fd())) && !confirmed() {
		return errors.New("nothing was allowed")
	}
	if err := approvals.Allow(r); err != nil {
		return err
	}
	fmt.Printf("Allowed once. Tell %s to make the same call again.\n", term.Safe(r.Agent))
	return nil
}

func listRequests(dirs policy.Dirs, approvals consent.Approvals) error {
	requests, err := approvals.Waiting()
	if err != nil {
		return err
	}
	if len(requests) == 0 {
		fmt.Println("No call is waiting.")
	}
	for _, r := range requests {
		printRequest(dirs, r)
		fmt.Printf("To allow it: %s\n\n", term.Safe(consent.AllowCommand+r.ID))
	}
	return nil
}

func printRequest(dirs policy.Dirs, r consent.Request) {
	call := strings.ReplaceAll(strings.TrimSpace(r.Shown), "\n", "\n    ")
	fmt.Print(term.SafeLines(fmt.Sprintf("%s, in %s:\n    %s\n%s\n", r.Agent, dirs.Short(r.Dir), call, r.Question)))
}

func confirmed() bool {
	fmt.Print("Allow it? [y/N] ")
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of the input is a No.
	answer := strings.ToLower(strings.TrimSpace(line))
	return answer == "y" || answer == "yes"
}
