package claude

import (
	"guard/internal/agent"
	"guard/internal/policy"
)

// The client's own directory, below the home directory unless the variable moves it.
const (
	usualUserDir    = ".claude"
	userDirVariable = "CLAUDE_CONFIG_DIR"
)

const sessionVariable = "CLAUDE_CODE_SESSION_ID"

// title is the name of the client in messages.
const title = "Claude Code"

func userDir(dirs policy.Dirs) string { return dirs.Movable(userDirVariable, usualUserDir) }

const (
	keysAndLogins = "Claude Code's keys and MCP logins"
	startupCode   = "code that Claude Code runs before each command"
)

// Profile describes Claude Code to the rest of guard.
var Profile = agent.Profile{
	Program:         "claude",
	Title:           title,
	SessionVariable: sessionVariable,
	Marker:          "CLAUDECODE",
	VariablePrefix:  "CLAUDE_CODE_",
	Dir:             usualUserDir,
	DirVariable:     userDirVariable,
	FollowsImports:  true,
	Logins: []agent.File{
		{Path: ".credentials.json", What: "Claude Code's login"},
		{Path: ".claude.json", What: keysAndLogins},
		{Path: "backups", What: keysAndLogins},
		{Path: ".claude.json", InHome: true, What: keysAndLogins},
		{Path: ".claude.json.backup", InHome: true, What: keysAndLogins},
	},
	Trusted: []agent.File{
		{Path: "settings.json", What: "Claude Code's user settings"},
		{Path: "shell-snapshots", What: startupCode},
		{Path: "session-env", What: startupCode},
	},
	ProjectSettings: []string{".claude/settings.json", ".claude/" + localFileName, ignoreFile},
	DenyLists:       denyLists,
	Masks:           &masks,
	OffSwitch:       "disableAllHooks",
	SettingsCommands: []agent.Subcommand{
		{Group: "mcp", Verbs: "add"},
		{Group: "plugin", Verbs: "install enable"},
		{Group: "config", Verbs: "set add remove"},
	},
	ParseScript:   parseScript,
	ProjectWiring: projectWiring,
	Sandbox:       &ownSandbox,
	Snapshots:     &snapshots,
}
