package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"

	"guard/hook/claude"
	"guard/internal/cmdline"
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

func runInstall(args []string) error { return editSettings("install", args) }

func runUninstall(args []string) error { return editSettings("uninstall", args) }

// editSettings runs install or uninstall.
func editSettings(verb string, args []string) error {
	in, err := cmdline.ParseInstall(verb, args)
	if errors.Is(err, flag.ErrHelp) {
		return err
	} else if err != nil {
		return flagError(err)
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	path := claude.UserFile(dirs)
	if in.Project {
		cwd, err := workingDirectory()
		if err != nil {
			return err
		}
		path = claude.LocalFile(cmp.Or(git.WorkTree(cwd), cwd))
	}
	if !in.DryRun { // Every project's receipt is in one file.
		_ = os.MkdirAll(dirs.State, 0o700) // If it is needed, the write says what is wrong.
		unlock, err := fsys.Lock(dirs.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	edit, err := planEdit(in, dirs, path)
	if err != nil {
		return err
	}
	if in.DryRun {
		_, err := os.Stdout.Write(edit.New)
		return err
	}
	if err := edit.Apply(); err != nil {
		return err
	}
	_ = os.MkdirAll(dirs.Data, 0o755) // The agent's own sandbox can make this writable only if it is there.
	printEdit(in, edit, term.Safe(dirs.Short(path)))
	return nil
}

// planEdit works out the change to the settings file at path, without making it.
// It fails where a wired guard would refuse every prompt or every command.
func planEdit(in cmdline.Install, dirs policy.Dirs, path string) (*claude.Edit, error) {
	if in.Remove {
		return claude.Uninstall(dirs, path)
	}
	if err := claude.CheckVersion(claude.InstalledVersion()); err != nil {
		return nil, err
	}
	if !in.StaticOnly {
		if _, err := wrapper.Probe(); err != nil {
			return nil, err
		}
	}
	protected, err := protectedFor(in)
	if err != nil {
		return nil, err
	}
	edit, err := claude.Install(dirs, path, claude.NewWiring(dirs, in.StaticOnly, protected))
	if err != nil || in.StaticOnly || in.DryRun {
		return edit, err
	}
	return edit, selfTest(dirs.Self)
}

func printEdit(in cmdline.Install, edit *claude.Edit, file string) {
	const restart = "Restart Claude Code sessions that are open."
	switch {
	case in.Remove && edit.Changes():
		fmt.Printf("guard is taken out of %s. %s\n", file, restart)
	case in.Remove:
		fmt.Printf("guard is not wired into %s.\n", file)
	case edit.Changes():
		fmt.Printf("guard is wired into %s. %s\n", file, restart)
	default:
		fmt.Printf("guard is already wired into %s.\n", file)
	}
}

// selfTest returns an error that names each check of the self-test that the guard at program fails.
func selfTest(program string) error {
	var failures strings.Builder
	for _, c := range doctor.SelfTest(claude.Doctor{}, program, true) {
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

// protectedFor lists what the agent's own sandbox has to hide where guard's cannot go inside it, as on macOS.
func protectedFor(in cmdline.Install) ([]policy.Match, error) {
	load := loadUserEngine
	if in.Project {
		load = loadEngine
	}
	e, err := load()
	if err != nil {
		return nil, err
	}
	var files []policy.Match
	if in.Project && runtime.GOOS == "darwin" {
		files, _ = e.SecretFiles() // If the search fails, guard exec says so for each command.
	}
	return append(e.Policy.Existing(), files...), nil
}
