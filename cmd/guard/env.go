package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"guard/hook/claude"
	"guard/internal/announce"
	"guard/internal/cmdline"
	"guard/internal/config"
	"guard/internal/discover"
	"guard/internal/envfile"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/term"
	"guard/wrapper"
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
	if status, asked, err := wrapper.Ask(append([]string{"guard", "env"}, args...), nil); asked {
		return ended(status, err)
	}
	user, err := loadUser()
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
	editor := envfile.Editor{Policy: user.policy, Dir: user.dir, Scope: user.scope()}
	editor.Follows = func(string) bool { return true } // Outside a sandbox, the user could write the target anyway.
	if e.Verb != "show" {
		_ = os.MkdirAll(user.policy.State, 0o700) // If it cannot be made, no supervisor is using it either.
		board := announce.Board{State: user.policy.State}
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

// A user is the settings and the policy that apply where guard was started.
type user struct {
	dir    string
	config *config.Config
	policy *policy.Policy
}

func loadUser() (user, error) {
	cfg, dir, err := loadConfig()
	if err != nil {
		return user{}, err
	}
	dir, _ = fsys.Resolve(dir)
	return user{dir, cfg, policy.New(cfg.Dirs, cfg.Protect)}, nil
}

func (u user) scope() discover.Scope {
	return discover.ScopeOf(u.dir, filepath.SplitList(os.Getenv(claude.DirsVariable)), nil)
}
