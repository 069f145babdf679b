package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"

	"guard/hook/claude"
	"guard/internal/discover"
	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/term"
	"guard/wrapper"
)

const installUsage = `Usage: guard install [--project] [--dry-run] [--static-only]

Adds guard's hooks and rules to Claude Code's settings, beside whatever is there.
First it runs the self-test of guard doctor, and changes nothing if that fails.
Run it again after you move or upgrade guard.

    --project        only for this project, in .claude/settings.local.json
    --dry-run        print the settings as they would be, and change nothing
    --static-only    check commands but do not confine them, where guard exec cannot work

Examples:
    guard install && guard doctor
    guard install --project --dry-run
`

const uninstallUsage = `Usage: guard uninstall [--project] [--dry-run]

Takes out of Claude Code's settings exactly what guard install added.
guard's own settings, trust and log stay.

    --project    from this project's .claude/settings.local.json
    --dry-run    print the settings as they would be, and change nothing

Example:
    guard uninstall --project
`

func runInstall(args []string) error {
	flags := flag.NewFlagSet("install", flag.ContinueOnError)
	staticOnly := flags.Bool("static-only", false, "")
	edit := func(dirs policy.Dirs, path string, dryRun bool) (*claude.Edit, error) {
		if !*staticOnly { // Wired without a back end, guard would refuse every command.
			if _, err := wrapper.Probe(); err != nil {
				return nil, err
			}
		}
		protected, err := protectedFor(dirs, path)
		if err != nil {
			return nil, err
		}
		edit, err := claude.Install(dirs, path, claude.NewWiring(dirs, *staticOnly, protected))
		if err != nil || *staticOnly || dryRun {
			return edit, err
		}
		return edit, selfTest(dirs.Self)
	}
	return editSettings(flags, args, edit,
		"guard is wired into %s. Restart Claude Code sessions that are open.\n", "guard is already wired into %s.\n")
}

// selfTest returns an error that names each check of the self-test that the guard at program fails.
func selfTest(program string) error {
	var failures strings.Builder
	for _, c := range doctor.SelfTest(program, true) {
		if c.Status == doctor.Failed {
			fmt.Fprintf(&failures, "%s: %s\n", c.Name, c.Detail)
		}
	}
	if failures.Len() == 0 {
		return nil
	}
	return fmt.Errorf("the self-test failed, so Claude Code's settings are unchanged\n%s"+
		"guard install --static-only checks each command before it runs, but does not confine it, "+
		"so a script can read every secret, output is not redacted and pushes are not scanned", &failures)
}

// protectedFor lists what the settings file at path has to keep from Claude Code's own tools.
func protectedFor(dirs policy.Dirs, path string) ([]policy.Match, error) {
	if path == claude.UserFile(dirs) {
		cfg, err := loadOwnConfig()
		if err != nil {
			return nil, err
		}
		return policy.New(dirs, cfg.Protect).Existing(), nil
	}
	u, err := loadUser()
	if err != nil {
		return nil, err
	}
	var files []policy.Match
	if runtime.GOOS == "darwin" {
		files, _ = discover.Secrets(u.policy, u.scope(), git.Confined(dirs.Self).Output)
	}
	return append(u.policy.Existing(), files...), nil
}

func runUninstall(args []string) error {
	edit := func(dirs policy.Dirs, path string, _ bool) (*claude.Edit, error) { return claude.Uninstall(dirs, path) }
	return editSettings(flag.NewFlagSet("uninstall", flag.ContinueOnError), args, edit,
		"guard is taken out of %s. Restart Claude Code sessions that are open.\n", "guard is not wired into %s.\n")
}

// An editPlanner works out the change to the settings file at path, without making it.
type editPlanner func(dirs policy.Dirs, path string, dryRun bool) (*claude.Edit, error)

// editSettings runs install or uninstall. It ends by printing changed or same, with the file's name for %s.
func editSettings(flags *flag.FlagSet, args []string, plan editPlanner, changed, same string) error {
	project := flags.Bool("project", false, "")
	dryRun := flags.Bool("dry-run", false, "")
	if err := parseFlags(flags, args, 0); err != nil {
		return err
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	path := claude.UserFile(dirs)
	if *project {
		cwd, err := workingDirectory()
		if err != nil {
			return err
		}
		path = claude.LocalFile(cmp.Or(git.WorkTree(cwd), cwd))
	}
	if !*dryRun { // Every project's receipt is in one file.
		_ = os.MkdirAll(dirs.State, 0o700) // If it is needed, the write says what is wrong.
		unlock, err := fsys.Lock(dirs.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	edit, err := plan(dirs, path, *dryRun)
	if err != nil {
		return err
	}
	if *dryRun {
		_, err := os.Stdout.Write(edit.New)
		return err
	}
	if err := edit.Apply(); err != nil {
		return err
	}
	// Claude Code's sandbox can make these writable only if they are there.
	_ = os.MkdirAll(dirs.Data, 0o755)
	if !edit.Changes() {
		changed = same
	}
	fmt.Printf(changed, term.Safe(dirs.Short(path)))
	return nil
}
