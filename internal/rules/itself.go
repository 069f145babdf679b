package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// The names of guard's settings files.
const (
	UserSettings    = "config.toml"
	ProjectSettings = ".guard.toml"
)

// handsOff are the commands that give work to something outside the sandbox.
var handsOff = [...]pattern{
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

var editsClient = [...]pattern{
	{programs: "claude", sub: []operand{{is: "mcp"}, {startsWith: "add"}}},
	{programs: "claude", sub: []operand{{is: "plugin"}, {is: "install enable"}}},
	{programs: "claude", sub: []operand{{is: "config"}, {is: "set add remove"}}},
}

// selfProtection checks what a command does to guard, and to what runs outside it.
func (x *check) selfProtection() {
	c := x.cmd
	switch {
	case c.Remote:
	case c.Name == "guard" || len(c.Args) > 0 && c.Args[0].Text == x.Policy.Self:
		x.guardCommand()
	case (c.Name == "pkill" || c.Name == "killall") && slices.Contains(shell.Texts(c.Args), "guard"):
		x.report(GuardOff, x.it()+" would stop guard")
	case c.Name == "osascript":
		if script := strings.Join(shell.Texts(c.Args), " ") + c.Stdin.Text; strings.Contains(script, "do script") {
			x.report(GuardOutside, x.it()+" would hand work to a terminal")
		}
	case matchAny(handsOff[:], c):
		x.report(GuardOutside, x.it()+" would change what the system runs")
	case matchAny(editsClient[:], c):
		x.report(GuardStartup, x.it()+" would change Claude Code's settings")
	}
}

func (x *check) guardCommand() {
	f := shell.Syntax{Values: "--with", Whole: true}.Parse(x.cmd.Own())
	switch sub := f.Operand(0); {
	case f.Has("-h --help -help --dry-run -dry-run") && sub != "exec":
	case sub == "uninstall", sub == "install" && f.Has("--static-only -static-only"):
		x.report(GuardOff, x.it()+" would switch guard off")
	case sub == "exec" && f.Has("--caller -caller") && len(x.cmd.Args) > len([]string{"guard", "exec", "--caller"}):
		x.advise(GuardOff, "`guard exec --caller` with arguments is the form that only guard's hook may write", "Leave that line out. guard adds it by itself.")
	}
}

const startupNames words.List = ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile " +
	".zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .xprofile .xinitrc .pam_environment"

// startupDirs, below the home directory, hold files that run at login or on a timer.
const startupDirs words.List = ".config/fish .config/autostart .config/systemd/user .config/environment.d .bashrc.d library/launchagents"

// startupFile checks a write to a file whose content runs later, outside the sandbox.
func (x *check) startupFile(path, verb string) {
	real, _ := fsys.Resolve(path)
	for _, alias := range slices.Compact([]string{filepath.Clean(path), real}) {
		lower := strings.ToLower(alias)
		dir, name := filepath.Dir(lower), filepath.Base(lower)
		home := strings.ToLower(x.Policy.Home)
		inHome := func(path, sub string) bool { return fsys.Within(path, home+"/"+sub) }
		doing := func() string { return x.actor() + " would " + verb + " " + x.short(alias) }
		switch {
		case name == ProjectSettings:
			x.report(GuardOff, doing()+" (guard's settings)")
		case filepath.Base(dir) == ".claude" && (name == "settings.json" || name == "settings.local.json"):
			if x.disablesHooks() {
				x.report(GuardOff, doing()+", switching off every hook")
			}
			x.report(GuardStartup, doing()+" (Claude Code's project settings)")
		case name == ".mcp.json":
			x.report(GuardStartup, doing()+" (the project's MCP servers)")
		case startupNames.Has(name) && (dir == home || dir == strings.ToLower(x.getenv("ZDOTDIR"))), startupDirs.Any(lower, inHome),
			words.List("/etc/profile /etc/bash.bashrc /etc/zsh /etc/cron").Any(lower, strings.HasPrefix):
			x.report(GuardStartup, doing()+" (a start-up file)")
		case x.Steers != nil && x.Steers(alias) != "":
			x.advise(GuardStartup, doing()+", which decides what "+x.Steers(alias)+" runs while it holds your credential", "")
		}
	}
}

// disablesHooks reports whether the text being written sets disableAllHooks.
func (x *check) disablesHooks() bool {
	text := x.content
	for _, c := range x.script {
		text += strings.Join(shell.Texts(c.Args), " ") + c.Stdin.Text
	}
	_, rest, ok := strings.Cut(text, "disableAllHooks")
	return ok && strings.HasPrefix(strings.ToLower(strings.TrimLeft(rest, `\"']:= `+"\t\r\n")), "true")
}
