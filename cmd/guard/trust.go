package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/term"
)

const trustUsage = `Usage: guard trust SCRIPT|'COMMAND' [--with NAME|PATH]...
       guard trust --project
       guard trust [--accept ID]
       guard trust --remove [SCRIPT|'COMMAND'|--project]
       guard trust --list [--json]

Lets a script or a command use secrets without asking, in this repository and its worktrees.
A script is trusted as it is now, and loses the trust when it changes.
A program, such as 'pnpm dev' or 'python manage.py', is trusted however it is called.
A longer command is matched by its first words. Either way the project's code will see the values.
With no argument it shows the commands and false alarms that the repository lists in .guard-trust.

    --with NAME    what it may use, as for guard exec
                   (default: the project's env files; for a script, its .env)
    --project      let every program load the project's env files, except install scripts
    --accept ID    accept that list, until it changes
    --remove       take the trust back; with no argument, that of the list
    --list         show what is trusted, in every repository
    --json         print that list as a JSON array

Examples:
    guard trust scripts/my-api.sh
    guard trust 'npm run dev'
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
	if user.Config.NoTrust && !t.Remove {
		printError(fmt.Errorf("%s denies grant.secret, so trust gives no command a secret", user.Config.OwnerFile()))
	}
	if t.IsShared() {
		return trustShared(user, t)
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
		where := term.Safe(user.Policy.Short(entry.Repository))
		fmt.Printf("%s may use %s in %s.\n", subject, term.Safe(describeTrusted(user, entry)), where)
		fmt.Println("So may any code that it runs or loads, and the agent can change that code.")
	case replaced:
		fmt.Printf("%s is no longer trusted.\n", subject)
	default:
		return fmt.Errorf("%s is not trusted here\nguard trust --list shows what is", subject)
	}
	return nil
}

// describeTrusted names what an entry gives now.
func describeTrusted(user *engine.Engine, e consent.TrustEntry) string {
	if !e.EnvFiles {
		return strings.Join(e.With, ", ")
	}
	dir := realDir(user)
	var names []string
	for _, path := range user.Planner.EnvFiles(dir) {
		names = append(names, user.Planner.Name(path, dir))
	}
	if len(names) == 0 {
		return "the env files (none holds a secret yet)"
	}
	return "the env files (now " + strings.Join(names, ", ") + ")"
}

// trustEntry returns the entry that the arguments ask for. For --remove it gives nothing.
func trustEntry(user *engine.Engine, t cmdline.Trust) (e consent.TrustEntry, err error) {
	dir := realDir(user)
	project := user.Planner.ProjectOf(dir)
	e.Project = t.Project
	if !t.Project {
		e, err = trustSubject(user, t)
	}
	e.Repository = project.Repository
	switch {
	case err != nil || t.Remove:
		return e, err
	case t.Project && fsys.Within(user.Policy.Home, project.Top):
		return e, errors.New("this directory holds all of your projects\nrun guard trust --project in one of them")
	case len(t.With) == 0 && e.Script != "" && fsys.IsFile(dir+"/.env"):
		t.With = []string{".env"}
	}
	e.EnvFiles = len(t.With) == 0
	for _, with := range t.With {
		g, err := user.Planner.With([]string{with}, dir)
		if err != nil {
			return e, err
		}
		if len(g.Paths) > 0 {
			if _, err := os.Stat(g.Paths[0]); err != nil {
				return e, fmt.Errorf("there is no file %s\nwithout --with, it gets the project's env files", with)
			}
			// The path starts at the top, so that each worktree's own file is meant.
			with = user.Planner.Name(g.Paths[0], project.Top)
		}
		e.With = append(e.With, with)
	}
	return e, nil
}

// trustSubject returns an entry with the script, or else the command, that the arguments name.
func trustSubject(user *engine.Engine, t cmdline.Trust) (e consent.TrustEntry, err error) {
	dir := realDir(user)
	project := user.Planner.ProjectOf(dir)
	path, _ := fsys.Resolve(fsys.Abs(t.Subject, user.Policy.Home, dir))
	content, _ := fsys.Read(path)
	looksLikePath := strings.Contains(t.Subject, "/") && !strings.Contains(t.Subject, " ")
	// Pinning would say nothing of a framework's launcher, and an executable changes with each build.
	isProgram := programs.FrameworkLaunchers.Has(filepath.Base(path)) || strings.Contains(content, "\x00")
	switch {
	case content != "" && isProgram:
		e.Command, e.Program = []string{t.Subject}, project.Key(envuse.Program{File: path})
		return e, nil
	case content != "" && (len(content) > fsys.MaxFile || !fsys.Within(path, project.Top)):
		return e, fmt.Errorf("%s is not a script in %s", t.Subject, user.Policy.Short(project.Top))
	case content != "", looksLikePath && t.Remove:
		e.Script, _ = filepath.Rel(project.Top, path)
		e.SHA256 = consent.ScriptSum(content)
		if content == "" { // It may have been an executable.
			e.Program = project.Key(envuse.Program{File: path})
		}
		return e, nil
	case looksLikePath:
		return e, fmt.Errorf("there is no script %s", t.Subject)
	}

	commands := shell.Analyze(t.Subject, shell.Options{Dir: dir}).Commands
	if len(commands) == 0 || !isPlain(commands[0], t.Subject) {
		return e, errors.New("only one plain command can be trusted\nput anything more into a script, and trust that")
	}
	e.Command = shell.Texts(commands[0].Args)
	program := envuse.Identify(commands[0])
	if _, err := os.Stat(program.File); program.File != "" && err != nil && !t.Remove {
		return e, fmt.Errorf("there is no file %s", user.Planner.Name(program.File, dir))
	}
	if slices.Equal(program.Command, e.Command) {
		e.Program = project.Key(program)
	}
	return e, nil
}

// isPlain reports whether c is the whole of text, with nothing for a shell to expand, set or redirect.
func isPlain(c *shell.Command, text string) bool {
	isWhole := c.Source == strings.TrimSpace(text)
	return isWhole && len(c.Env)+len(c.Redirects) == 0 && !strings.ContainsAny(text, "$`*?")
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
		if e.List != "" {
			state += fmt.Sprintf(" (while %s is %.8s)", consent.SharedFile, e.List)
		}
		secrets := term.Safe(strings.TrimSpace(e.Flags()))
		if e.EnvFiles {
			secrets = "all env files"
		}
		fmt.Fprintf(w, "%s\t%s\t%s%s\n", term.Safe(dirs.Short(e.Repository)), term.Safe(e.Subject()), secrets, state)
	}
	return w.Flush()
}
