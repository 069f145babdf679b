package opencode

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/doctor"
	"guard/internal/install"
	"guard/internal/policy"
	"guard/internal/shell"
)

// What guard writes, below OpenCode's directory.
const (
	pluginName = "plugins/guard.js"
	shellsName = "guard-shell"
)

//go:embed plugin.js
var plugin string

// wiringStart begins the plugin's line that holds its [wiring].
const wiringStart = "const wiring = "

type wiring struct {
	Program string   `json:"program"`
	Args    []string `json:"args"`
	Timeout int      `json:"timeout"`
	Shells  string   `json:"shells,omitempty"` // the directory of guard's shells, unless guard is static only
}

// shellNames are the names of guard's shell. OpenCode tells the model which shell it has by that name.
var shellNames = [...]string{"bash", "zsh"}

// shellFormat is the program that OpenCode takes for its shell. A tool's command comes as "-c COMMAND".
// A command that the user types after "!" has more arguments, and a terminal has no -c.
const shellFormat = "#!/bin/sh\n# " + install.Mark + `
shell=/bin/${0##*/}
case $SHELL in "$0") ;; /*/"${0##*/}") shell=$SHELL ;; esac
case $GUARD_NONCE in '' | *[!A-Za-z0-9-]*) nonce= ;; *) nonce=" $GUARD_NONCE" ;; esac
unset GUARD_NONCE
[ $# = 2 ] && [ "$1" = -c ] && exec "$shell" -c %s"$nonce ; exit
$2"
case " $* " in *" -c "*) exec %s exec -- "$shell" "$@" ;; esac
exec "$shell" "$@"
`

func userFile(dirs policy.Dirs, name ...string) string {
	return filepath.Join(dirs.AgentDir(&Profile), filepath.Join(name...))
}

// Install plans to wire guard into OpenCode. It changes no file of the user's.
func (Agent) Install(p *install.Plan, t install.Target) (err error) {
	self := p.Dirs.Self
	w := wiring{Program: self, Args: install.HookArgs(&Profile, t.StaticOnly), Timeout: install.HookTimeout}
	if t.StaticOnly {
		err = removeShells(p)
	} else {
		w.Shells = userFile(p.Dirs, shellsName)
		script := fmt.Sprintf(shellFormat, shell.Quote(callerline.Command(self)), shell.Quote(self))
		for _, name := range shellNames {
			err = errors.Join(err, p.WriteOwn(filepath.Join(w.Shells, name), script, 0o755))
		}
	}
	encoded, _ := json.Marshal(w) // Strings and a number always encode.
	text := strings.Replace(plugin, wiringStart+"WIRING", wiringStart+string(encoded), 1)
	return errors.Join(err, p.WriteOwn(userFile(p.Dirs, pluginName), text, 0o644))
}

// Uninstall plans to take guard out of OpenCode.
func (Agent) Uninstall(p *install.Plan, _ install.Target) error {
	return errors.Join(p.RemoveOwn(userFile(p.Dirs, pluginName)), removeShells(p))
}

func removeShells(p *install.Plan) (err error) {
	for _, name := range shellNames {
		err = errors.Join(err, p.RemoveOwn(userFile(p.Dirs, shellsName, name)))
	}
	return err
}

// Wiring checks that OpenCode has guard's plugin, as this version writes it.
func (a Agent) Wiring(dirs policy.Dirs, _ string) ([]doctor.Check, doctor.Wired) {
	path := userFile(dirs, pluginName)
	data, _ := install.ReadFile(path) // OpenCode skips a plugin that it cannot read.
	_, rest, _ := strings.Cut(string(data), wiringStart)
	var w wiring
	if json.NewDecoder(strings.NewReader(rest)).Decode(&w) != nil {
		return nil, doctor.Wired{}
	}
	wired := doctor.Wired{Program: w.Program, StaticOnly: slices.Contains(w.Args, install.StaticOnlyFlag)}
	return []doctor.Check{hook.CheckWiring(a, dirs, path, wired)}, wired
}

// ShellEvent returns how the plugin calls guard before OpenCode runs a command in dir.
func (Agent) ShellEvent(dir, command string) (args []string, event string) {
	const format = `{"event":"tool.execute.before","directory":%s,` +
		`"input":{"tool":"bash"},"output":{"args":{"command":%s}}}`
	return install.HookArgs(&Profile, false), fmt.Sprintf(format, hook.Quote(dir), hook.Quote(command))
}

// ShellScript returns the script that guard's shell runs after the hook's answer, or "" after a denial.
func (Agent) ShellScript(hookOutput string) (string, error) {
	var a answer
	err := json.Unmarshal([]byte(hookOutput), &a)
	return a.Command, err
}
