package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/term"
)

const trustUsage = `Usage: guard trust SCRIPT|'COMMAND' [--with NAME|PATH]...
       guard trust --remove SCRIPT|'COMMAND'
       guard trust --list [--json]

Lets a script or a command use secrets without asking, in this repository and its worktrees.
A script is trusted as it is now, and loses the trust when it changes.
A command is matched by its first words, so the project's code will see the values.

    --with NAME    what it may use, as for guard exec (default .env)
    --remove       take the trust back
    --list         show what is trusted, in every repository
    --json         print that list as a JSON array

Examples:
    guard trust scripts/my-api.sh
    guard trust 'npm run dev' --with .env
    guard trust --list
`

func runTrust(args []string) error {
	t, err := cmdline.ParseTrust(args)
	if err != nil {
		return usageError(err.Error())
	} else if t.Help {
		return flag.ErrHelp
	}
	if t.List {
		return listTrust(t.JSON)
	}
	user, err := loadEngine()
	if err != nil {
		return err
	}
	entry, err := trustEntry(user, t)
	if err != nil {
		return err
	}
	replaced, err := consent.UpdateTrust(user.Policy.State, entry)
	switch subject := term.Safe(entry.Subject()); {
	case err != nil:
		return err
	case !t.Remove:
		fmt.Printf("%s may use %s in %s.\n", subject, term.Safe(strings.Join(entry.With, ", ")), term.Safe(user.Policy.Short(entry.Repository)))
		fmt.Println("So may any code that it runs or loads, and the agent can change that code.")
	case replaced:
		fmt.Printf("%s is no longer trusted.\n", subject)
	default:
		return fmt.Errorf("%s is not trusted here\nguard trust --list shows what is", subject)
	}
	return nil
}

func trustEntry(user *engine.Engine, t cmdline.Trust) (e consent.TrustEntry, err error) {
	top, repository := git.Locate(realDir(user))
	e.Repository = repository
	script := t.Subject
	if !filepath.IsAbs(script) {
		script = realDir(user) + "/" + script
	}
	script, _ = fsys.Resolve(script)
	content, _ := fsys.Read(script)
	commands := shell.Analyze(t.Subject, shell.Options{}).Commands
	looksLikePath := strings.Contains(t.Subject, "/") && !strings.Contains(t.Subject, " ")
	switch {
	case content != "" && (len(content) > fsys.MaxFile || !fsys.Within(script, top)):
		return e, fmt.Errorf("%s is not a script in %s", t.Subject, user.Policy.Short(top))
	case content != "", looksLikePath && t.Remove:
		e.Script, _ = filepath.Rel(top, script)
		e.SHA256 = consent.ScriptSum(content)
	case looksLikePath:
		return e, fmt.Errorf("there is no script %s", t.Subject)
	case len(commands) == 0 || commands[0].Source != strings.TrimSpace(t.Subject) || len(commands[0].Env)+len(commands[0].Redirects) > 0 ||
		strings.ContainsAny(t.Subject, "$`"):
		return e, errors.New("only one plain command can be trusted\nput anything more into a script, and trust that")
	default:
		e.Command = shell.Texts(commands[0].Args)
	}
	if t.Remove {
		return e, nil
	}
	if len(t.With) == 0 {
		t.With = []string{consent.DefaultWith}
	}
	for _, with := range t.With {
		g, err := user.Planner.With([]string{with}, realDir(user))
		if err != nil {
			return e, err
		}
		// From the top, so that each worktree's own file is meant.
		if len(g.Paths) > 0 {
			with = user.Planner.Name(g.Paths[0], top)
		}
		e.With = append(e.With, with)
	}
	return e, nil
}

func listTrust(asJSON bool) error {
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	list, err := consent.LoadTrust(dirs.State)
	if err != nil {
		return err
	}
	if asJSON {
		return term.JSON(os.Stdout, append([]consent.TrustEntry{}, list.Entries...), "")
	}
	if len(list.Entries) == 0 {
		fmt.Println("Nothing is trusted.")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, e := range list.Entries {
		state := ""
		if _, script, found := list.Script(filepath.Join(e.Repository, e.Script)); found && script == nil {
			state = " (changed since, so not trusted)"
		}
		fmt.Fprintf(w, "%s\t%s\t%s%s\n", term.Safe(dirs.Short(e.Repository)), term.Safe(e.Subject()), term.Safe(e.Flags()[1:]), state)
	}
	return w.Flush()
}
