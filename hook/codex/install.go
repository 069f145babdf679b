package codex

import (
	"errors"
	"fmt"
	"path/filepath"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/install"
	"guard/internal/policy"
)

// The files that guard changes, below Codex's directory.
const (
	configName = "config.toml"
	hooksName  = "hooks.json"
	rulesName  = "rules/guard.rules"
)

func userFile(dirs policy.Dirs, name string) string {
	return filepath.Join(dirs.AgentDir(&Profile), name)
}

func hookFile(dirs policy.Dirs) install.HookFile {
	return install.HookFile{
		Agent:  &Profile,
		Path:   userFile(dirs, hooksName),
		Events: []string{"PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart"},
	}
}

// rulesFormat lets the two commands of guard's line pass. Codex judges each command of a script by itself,
// and takes a script out of its sandbox only if a rule allows every one, so the user's rules decide as before.
const rulesFormat = "# " + install.Mark + `
prefix_rule(pattern=[%s, "exec", "` + callerline.Flag + `"], decision="allow")
prefix_rule(pattern=["exit"], decision="allow")
`

// Install plans to wire guard into Codex, and to mark its hooks as trusted, since Codex skips them otherwise.
func (a Agent) Install(p *install.Plan, t install.Target) error {
	command := install.HookCommand(p.Dirs.Self, &Profile, t.StaticOnly)
	group := func(event string) install.Group {
		h := install.Hook{Type: "command", Command: command, Timeout: install.HookTimeout, OnFailure: "block"}
		if event == "PreToolUse" {
			h.Timeout += maxWait.Seconds()
		}
		return install.Group{Hooks: []install.Hook{h}}
	}
	hooks := hookFile(p.Dirs)
	if !hooks.Has(p, group) {
		if err := a.Uninstall(p, t); err != nil {
			return err
		}
	}
	if err := errors.Join(hooks.Install(p, group), addToConfig(p, t)); err != nil || t.StaticOnly {
		return err
	}
	return p.WriteOwn(userFile(p.Dirs, rulesName), fmt.Sprintf(rulesFormat, hook.Quote(p.Dirs.Self)), 0o644)
}

// Uninstall plans to take guard out of Codex.
func (Agent) Uninstall(p *install.Plan, _ install.Target) error {
	if err := removeFromConfig(p); err != nil { // This needs the hooks where they still are.
		return err
	}
	return errors.Join(hookFile(p.Dirs).Uninstall(p), p.RemoveOwn(userFile(p.Dirs, rulesName)))
}
