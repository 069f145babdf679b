package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"guard/hook"
	"guard/hook/claude"
	"guard/internal/agent"
	"guard/internal/cmdline"
	"guard/internal/doctor"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/install"
	"guard/internal/policy"
	"guard/internal/term"
	"guard/wrapper/caller"
)

const installUsage = `Usage: guard install [--agent NAME] [--project | --managed] [--mcp] [--dry-run] [--static-only]

Adds guard's hooks and rules to an agent's settings, beside whatever is there.
First it runs the self-test of guard doctor, and changes nothing if that fails.
Run it again after you move or upgrade guard.

    --agent NAME     claude (the default), codex, gemini, opencode, copilot, or all
    --project        only for this project, in Claude Code's .claude/settings.local.json
    --managed        for every user, in Claude Code's managed settings, which nobody else can switch off
    --mcp            confine Claude Code's stdio MCP servers too, until you uninstall that
    --dry-run        print the settings as they would be, and change nothing
    --static-only    check commands but do not confine them, where guard exec cannot work

Examples:
    guard install && guard doctor
    guard install --agent codex
    guard install --project --dry-run
    sudo guard install --managed
`

const uninstallUsage = `Usage: guard uninstall [--agent NAME] [--project | --managed] [--mcp] [--dry-run]

Takes out of an agent's settings exactly what guard install added.
guard's own settings, trust and log stay.

    --agent NAME    claude (the default), codex, gemini, opencode, copilot, or all
    --project       from this project's .claude/settings.local.json
    --managed       from Claude Code's managed settings
    --mcp           only stop confining MCP servers
    --dry-run       print the settings as they would be, and change nothing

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
	chosen, err := chooseAgents(cmp.Or(in.Agent, agent.Default))
	if err != nil {
		return err
	}
	dirs, err := policy.FindDirs(os.Getenv)
	if err != nil {
		return err
	}
	if err := checkInstallFlags(in); err != nil {
		return err
	}
	if in.Managed {
		return editManaged(in, dirs)
	}
	running := dirs.Self
	if install.IsTemporary(running) {
		dirs.Self = install.UserCopy(dirs).Program
	}
	target, err := targetOf(in)
	if err != nil {
		return err
	}
	// The self-test is slow, so it runs before the lock is taken, for which other installs wait.
	if !in.Remove && !in.StaticOnly && !in.DryRun {
		if err := selfTest(running, chosen); err != nil {
			return err
		}
	}
	if !in.DryRun { // Every project's receipt is in one file.
		_ = os.MkdirAll(dirs.State, 0o700) // If it is needed, the write says what is wrong.
		unlock, err := fsys.Lock(dirs.State)
		if err != nil {
			return err
		}
		defer unlock()
	}
	plan, err := install.Open(dirs)
	if err != nil {
		return err
	}
	var report strings.Builder
	for _, a := range chosen {
		edit, earlier := a.Install, len(plan.Files)
		if in.Remove {
			edit = a.Uninstall
		}
		if err := edit(plan, target); err != nil {
			return err
		}
		report.WriteString(describeEdit(in, dirs, a.Profile(), plan.Files[earlier:]))
	}
	if in.DryRun {
		return printPlan(plan)
	}
	if !in.Remove && running != dirs.Self {
		if err := copyProgram(running, dirs); err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	_ = os.MkdirAll(dirs.Data, 0o755) // The agent's own sandbox can make this writable only if it is there.
	fmt.Print(report.String())
	if in.Agent == "" && !in.MCP {
		printOtherAgents(dirs, in.Remove)
	}
	if in.Remove && !in.Project && !in.MCP {
		printWiredProjects(plan)
	}
	return nil
}

// checkInstallFlags refuses flags that do not go together.
func checkInstallFlags(in cmdline.Install) error {
	forOthers := cmp.Or(in.Agent, agent.Default) != agent.Default
	switch {
	case in.Project && forOthers:
		return usageError("--project is only for Claude Code")
	case in.Managed && forOthers:
		return usageError("--managed is only for Claude Code")
	case in.MCP && forOthers:
		return usageError("--mcp is only for Claude Code")
	case in.MCP && in.StaticOnly:
		return usageError("--static-only confines nothing, so it cannot go with --mcp")
	case in.Managed && in.Project:
		return usageError("--managed is for every project, so leave out --project")
	}
	return nil
}

// copyProgram puts the running program in the user's lasting place, and says how to call it from now on.
func copyProgram(running string, dirs policy.Dirs) error {
	place := install.UserCopy(dirs)
	if err := place.Put(running); err != nil {
		return err
	}
	fmt.Printf("guard is copied to %s.\n", term.Safe(dirs.Short(place.Program)))
	linkDir := filepath.Dir(place.Link)
	if !fsys.SameFile(place.Link, place.Program) {
		fmt.Printf("%s is another program, so call guard by that path.\n", term.Safe(dirs.Short(place.Link)))
	} else if !slices.Contains(filepath.SplitList(os.Getenv("PATH")), linkDir) {
		fmt.Printf("To call it as guard, add %s to your PATH.\n", term.Safe(dirs.Short(linkDir)))
	}
	return nil
}

// targetOf says where and how guard is to be wired. It fails where a wired guard would refuse every command.
func targetOf(in cmdline.Install) (t install.Target, err error) {
	t.StaticOnly, t.MCP = in.StaticOnly, in.MCP
	if in.Project {
		cwd, err := workingDirectory()
		if err != nil {
			return t, err
		}
		t.Project = cmp.Or(git.WorkTree(cwd), cwd)
	}
	if in.Remove {
		return t, nil
	}
	if !in.StaticOnly {
		if _, err := caller.Probe(); err != nil {
			return t, err
		}
	}
	t.Protected, err = protectedFor(in)
	return t, err
}

// printPlan prints the files as they would be. If there are several, each comes after a line with its name.
func printPlan(plan *install.Plan) error {
	for _, f := range plan.Files {
		if len(plan.Files) > 1 && f.New != nil {
			fmt.Printf("==> %s <==\n", term.Safe(plan.Dirs.Short(f.Path)))
		}
		if _, err := os.Stdout.Write(f.New); err != nil {
			return err
		}
	}
	return nil
}

// describeEdit returns the line that says what has become of one agent's files.
func describeEdit(in cmdline.Install, dirs policy.Dirs, a *agent.Profile, files []*install.File) string {
	var names []string
	for _, f := range files {
		names = append(names, term.Safe(dirs.Short(f.Path)))
	}
	list, changes := strings.Join(names, ", "), slices.ContainsFunc(files, (*install.File).Changes)
	restart := "Restart " + a.Title + " sessions that are open."
	switch {
	case in.Remove && in.MCP:
		return fmt.Sprintf("%s does not confine MCP servers now. %s\n", list, restart)
	case in.Remove && changes:
		return fmt.Sprintf("guard is taken out of %s. %s\n", list, restart)
	case in.Remove:
		return fmt.Sprintf("guard is not wired into %s.\n", list)
	case changes:
		return fmt.Sprintf("guard is wired into %s. %s\n", list, restart)
	}
	return fmt.Sprintf("guard is already wired into %s.\n", list)
}

// printOtherAgents names the agents that a plain install has left unprotected, or a plain uninstall has left wired.
func printOtherAgents(dirs policy.Dirs, removed bool) {
	for _, a := range adapters {
		profile := a.Profile()
		if profile.Program == agent.Default || !doctor.IsPresent(dirs, profile) {
			continue
		}
		_, wired := a.Wiring(dirs, dirs.Home)
		if isWired := wired.Program != ""; removed && isWired {
			const format = "%s still calls guard. To end that: guard uninstall --agent %s\n"
			fmt.Printf(format, profile.Title, profile.Program)
		} else if !removed && !isWired {
			fmt.Printf("%s is here too. To protect it: %s\n", profile.Title, profile.InstallCommand())
		}
	}
}

// printWiredProjects names the projects whose own settings still call guard. Without the program, they would block.
func printWiredProjects(plan *install.Plan) {
	for _, file := range plan.Wired() {
		project := filepath.Dir(filepath.Dir(file))
		if file == claude.LocalFile(project) && fsys.IsFile(file) {
			const format = "%s still calls guard. To end that, run there: guard uninstall --project\n"
			fmt.Printf(format, term.Safe(plan.Dirs.Short(project)))
		}
	}
}

// selfTest returns an error that names each check of the self-test that the guard at program fails.
func selfTest(program string, chosen []hook.Agent) error {
	var setups []doctor.Setup
	var titles []string
	for _, a := range chosen {
		setups = append(setups, doctor.Setup{Agent: a, Wired: doctor.Wired{Program: program}})
		titles = append(titles, a.Profile().Title+"'s")
	}
	var failures strings.Builder
	for _, c := range doctor.SelfTest(setups...) {
		if c.Status == doctor.Failed {
			fmt.Fprintf(&failures, "%s: %s\n", c.Name, c.Detail)
		}
	}
	if failures.Len() == 0 {
		return nil
	}
	return fmt.Errorf("the self-test failed, so %s settings are unchanged\n%s"+
		"guard install --static-only checks each command before it runs, but does not confine it, "+
		"so a script can read every secret, output is not redacted and pushes are not scanned",
		strings.Join(titles, " and "), &failures)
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
