package main

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"guard/internal/announce"
	"guard/internal/cmdline"
	"guard/internal/envfile"
	"guard/internal/term"
	"guard/wrapper/caller"
)

const envUsage = `Usage: guard env [--json] [FILE]
       guard env set [--file FILE] KEY=VALUE...
       guard env unset [--file FILE] KEY...
       guard env copy FROM TO

Shows a .env with its secret values masked, or changes or copies one without showing them.
FILE is .env unless you name another. Comments and order are kept.
A value that Node, Python, Go and sh would not all read alike is refused.
In a terminal, "set KEY" asks for the value and does not echo it.

    --json         print one JSON object, in which a secret value is null
    --file FILE    the file to change

Examples:
    guard env .env.local
    guard env set PORT=3001
    guard env copy .env ../worktree/.env
`

func runEnv(args []string) error {
	e, err := cmdline.ParseEnv(args)
	if err != nil {
		return usageError(err.Error())
	} else if e.Help {
		return flag.ErrHelp
	}
	if status, asked, err := caller.Ask(append([]string{"guard", "env"}, args...), nil); asked {
		return ended(status, err)
	}
	user, err := loadEngine()
	if err != nil {
		return err
	}
	for i, item := range e.Items {
		if e.Verb == "set" && !strings.Contains(item, "=") && isTerminal(os.Stdin) {
			value, err := term.AskHidden(item + ": ")
			if err != nil {
				return err
			}
			e.Items[i] += "=" + value
		}
	}
	editor := envfile.Editor{Policy: user.Policy, Dir: realDir(user), Scope: user.Scope()}
	editor.Follows = func(string) bool { return true } // Outside a sandbox, the user could write the target anyway.
	if e.Verb != "show" {
		_ = os.MkdirAll(user.Policy.State, 0o700) // If it cannot be made, no supervisor is using it either.
		board := announce.Board{State: user.Policy.State}
		if editor.Writer, err = board.Writing(); err != nil {
			return err
		}
		defer editor.Writer.Close()
	}
	out, changed, err := editor.Do(e)
	if err != nil {
		return err
	}
	if changed != "" {
		editor.Remember(changed)
	}
	_, err = fmt.Print(out)
	return err
}
