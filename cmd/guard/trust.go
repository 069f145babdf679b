package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/policy"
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
	request, err := cmdline.ParseTrust(args)
	switch {
	case err != nil:
		return usageError(err.Error())
	case request.Help:
		return flag.ErrHelp
	case request.List:
		return listTrust(request.JSON)
	}
	user, err := loadEngine()
	if err != nil {
		return err
	}
	if user.Config.NoTrust && !request.Remove {
		err := fmt.Errorf("%s denies grant.secret, so trust gives no command a secret", user.Config.OwnerFile())
		if !request.IsShared() { // A repository's list may hold false alarms too.
			return err
		}
		printError(err)
	}
	if request.IsShared() {
		return trustShared(user, request)
	}
	entry, err := trustEntry(user, request)
	if err != nil {
		return err
	}
	wasTrusted, err := consent.UpdateTrust(user.Policy.State, entry)
	if err != nil {
		return err
	}
	subject := term.Safe(entry.Subject())
	switch {
	case !request.Remove:
		where := term.Safe(user.Policy.Short(entry.Repository))
		fmt.Printf("%s may use %s in %s.\n", subject, term.Safe(describeTrusted(user, entry)), where)
		fmt.Println("So may any code that it runs or loads, and the agent can change that code.")
	case wasTrusted:
		fmt.Printf("%s is no longer trusted.\n", subject)
	default:
		return fmt.Errorf("%s is not trusted here\nguard trust --list shows what is", subject)
	}
	return nil
}

// describeTrusted names the secrets that an entry gives now.
func describeTrusted(user *engine.Engine, entry consent.TrustEntry) string {
	if !entry.EnvFiles {
		return strings.Join(entry.With, ", ")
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
		entries := append([]consent.TrustEntry{}, list.Entries...) // An empty list prints as [], not as null.
		return term.JSON(os.Stdout, entries, "")
	}
	if len(list.Entries) == 0 {
		fmt.Println("Nothing is trusted.")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, entry := range list.Entries {
		secrets := term.Safe(strings.TrimSpace(entry.Flags()))
		if entry.EnvFiles {
			secrets = "all env files"
		}
		_, unchanged, isScript := list.Script(filepath.Join(entry.Repository, entry.Script))
		if isScript && unchanged == nil {
			secrets += " (changed since, so not trusted)"
		}
		if entry.List != "" {
			secrets += fmt.Sprintf(" (while %s is %.8s)", consent.SharedFile, entry.List)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", term.Safe(dirs.Short(entry.Repository)), term.Safe(entry.Subject()), secrets)
	}
	return w.Flush()
}
