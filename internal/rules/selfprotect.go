package rules

import (
	"errors"
	"flag"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/cmdline"
	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// The names of guard's settings files.
const (
	UserSettings    = "config.toml"
	ProjectSettings = ".guard.toml"
)

// schedulers are the commands that give work to something outside the sandbox.
var schedulers = [...]pattern{
	{programs: "crontab", unless: "-l -T -V"},
	{programs: "at batch", unless: "-l -c -V -d -r"},
	{programs: "systemd-run", unless: "--version"},
	{
		programs: "systemctl",
		sub:      []operand{{is: "enable link edit set-environment import-environment"}},
		flags:    "--user",
	},
	{programs: "launchctl", sub: []operand{{is: "load bootstrap submit setenv asuser"}}},
}

// selfProtection checks what a command does to guard, and to what runs outside it.
func (x *check) selfProtection() {
	c := x.cmd
	switch {
	case c.Remote, commonTools.Has(c.Name):
	case c.Name == "guard" || len(c.Args) > 0 && c.Args[0].Text == x.Policy.Self:
		x.guardCommand()
	case (c.Name == "pkill" || c.Name == "killall") && slices.Contains(shell.Texts(c.Args), "guard"):
		x.report(GuardOff, x.it()+" would stop guard")
	case c.Name == "osascript":
		script := strings.Join(shell.Texts(c.Args), " ") + c.Stdin.Text
		if strings.Contains(script, "do script") {
			x.report(GuardOutside, x.it()+" would hand work to a terminal")
		}
	case matchAny(schedulers[:], c):
		x.report(GuardOutside, x.it()+" would change what the system runs")
	default:
		x.agentCommand()
	}
}

// agentCommand checks a call of a coding agent's own program.
func (x *check) agentCommand() {
	for _, a := range x.Policy.Extra().Agents {
		if a.Program != x.cmd.Name {
			continue
		}
		for _, sub := range a.SettingsCommands {
			changesSettings := pattern{
				programs: words.List(a.Program),
				sub:      []operand{{is: words.List(sub.Group)}, {startsWith: sub.Verbs}},
			}
			if matchAny([]pattern{changesSettings}, x.cmd) {
				x.report(GuardStartup, x.it()+" would change "+a.Title+"'s settings")
			}
		}
	}
}

// guardCommand checks a call of guard itself.
func (x *check) guardCommand() {
	if len(x.cmd.Args) < 2 {
		return
	}
	verb, args := x.cmd.Args[1].Text, x.cmd.Args[2:]
	switch verb {
	case "install", "uninstall":
		in, err := cmdline.ParseInstall(verb, shell.Texts(args))
		// An argument that only running can tell may be any flag, or undo an earlier one.
		if !shell.AllKnown(args) || in.Weakens() && !errors.Is(err, flag.ErrHelp) {
			x.report(GuardOff, x.it()+" would switch guard off")
		}
	case "allow":
		if !slices.Equal(shell.Texts(args), []string{"--help"}) {
			x.advise(GuardOff, x.it()+" would give the Yes that only the user can give",
				"Ask the user to run it in another terminal.")
		}
	case "exec":
		e, _ := cmdline.ParseExec(shell.Texts(args))
		if e.OwnGit {
			x.advise(GuardOff, "`guard exec --own-git` is the form that only guard itself may use", "Run git directly.")
		}
		if e.Caller && len(args) > 1 {
			x.advise(GuardOff, "`guard exec --caller` with arguments is the form that only guard's hook may write",
				"Leave that line out. guard adds it by itself.")
		}
	}
}

const startupNames words.List = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile " +
	".zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .xprofile .xinitrc .pam_environment"

// startupDirs, below the home directory, hold files that run at login or on a timer.
const startupDirs words.List = ".config/fish .config/autostart .config/systemd/user .config/environment.d " +
	".bashrc.d library/launchagents"

// systemStartup are the starts of the paths of such files that are the whole system's.
const systemStartup words.List = "/etc/profile /etc/bash.bashrc /etc/zsh /etc/cron"

// startupFile checks a write to a file whose content runs later, outside the sandbox.
func (x *check) startupFile(path, verb string) {
	if x.ordinary[path] { // A long script often writes to one file again and again.
		return
	}
	isOrdinary := true
	real, _ := fsys.Resolve(path)
	for _, alias := range slices.Compact([]string{filepath.Clean(path), real}) {
		if id, what := x.startupRule(alias); id != "" {
			isOrdinary = false
			x.report(id, x.actor()+" would "+verb+" "+x.short(alias)+what)
		}
	}
	remember(&x.ordinary, path, isOrdinary)
}

// startupRule returns the rule against writing to path, or "", and the words that follow the path in its reason.
func (x *check) startupRule(path string) (id ID, what string) {
	lower := strings.ToLower(path) // The file systems of macOS ignore letter case.
	switch a := x.agentWithSettings(lower); {
	case filepath.Base(lower) == ProjectSettings:
		return GuardOff, " (guard's settings)"
	case a != nil && x.setsToTrue(a.OffSwitch):
		return GuardOff, ", switching off every hook"
	case a != nil:
		return GuardStartup, " (" + a.Title + "'s project settings)"
	case filepath.Base(lower) == ".mcp.json":
		return GuardStartup, " (the project's MCP servers)"
	case x.runsAtStartup(lower):
		return GuardStartup, " (a start-up file)"
	case x.Steers != nil && x.Steers(path) != "":
		return GuardStartup, ", which decides what " + x.Steers(path) + " runs while it holds your credential"
	}
	return "", ""
}

// agentWithSettings returns the agent whose project settings are at a lower-case path, or nil.
func (x *check) agentWithSettings(path string) *agent.Profile {
	holdsPath := func(settings string) bool { return strings.Contains(path+"/", "/"+settings+"/") }
	for _, a := range x.Policy.Extra().Agents {
		if slices.ContainsFunc(a.ProjectSettings, holdsPath) {
			return a
		}
	}
	return nil
}

// runsAtStartup reports whether a shell or the system runs the file at a lower-case path by itself.
func (x *check) runsAtStartup(path string) bool {
	home, dir := strings.ToLower(x.Policy.Home), filepath.Dir(path)
	if startupNames.Has(filepath.Base(path)) && (dir == home || dir == strings.ToLower(x.getenv("ZDOTDIR"))) {
		return true
	}
	belowHome := func(path, sub string) bool { return fsys.Within(path, home+"/"+sub) }
	return startupDirs.Any(path, belowHome) || systemStartup.Any(path, strings.HasPrefix)
}

// setsToTrue reports whether the text that is being written gives a key the value true.
func (x *check) setsToTrue(key string) bool {
	texts := []string{x.content}
	for _, c := range x.script {
		texts = append(texts, strings.Join(shell.Texts(c.Args), " "), c.Stdin.Text)
	}
	_, rest, found := strings.Cut(strings.Join(texts, ""), key)
	value := strings.TrimLeft(rest, `\"']:= `+"\t\r\n")
	return key != "" && found && strings.HasPrefix(strings.ToLower(value), "true")
}
