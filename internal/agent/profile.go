package agent

import "guard/internal/words"

// A Profile is what the policy, the rules and guard exec know about one agent. Its adapter under hook/ fills it in.
// Every profile applies whichever agent runs a command, since one agent could change another's settings.
type Profile struct {
	Program string // the name of its command: "claude"
	Title   string // its name in messages
	// SessionVariable holds the session's id in each command that it runs.
	SessionVariable string
	// Marker is a variable that is set in each command that it runs. Such a command's output is always redacted.
	Marker string
	// VariablePrefix starts the names of its own variables.
	// A secret one gets no placeholder, because the agent would try to use that.
	VariablePrefix string

	// Dir is its own directory below the home directory, and DirVariable moves that.
	Dir, DirVariable string
	// BelowVariable is the directory's path from the one that DirVariable names, if that is not the directory itself.
	BelowVariable string
	// Logins are unreadable to commands, and given to Program alone.
	Logins []File
	// Trusted are read-only to commands, because what they hold takes effect outside the sandbox.
	Trusted []File

	// ProjectSettings are its settings files and directories, from a project's top and in lower case.
	// guard asks the user before one is changed.
	ProjectSettings []string
	// OffSwitch is the key in those that switches every hook off when it is true.
	OffSwitch string
	// DenyLists reads the lists of paths that the user has told it not to read.
	// dir is the agent's own directory. The field may be nil.
	DenyLists func(home, dir, project string) []DenyList
	// SettingsCommands are the subcommands of Program that change what it runs.
	SettingsCommands []Subcommand
	// FollowsImports says that it sends the model each file that its instructions name by @path.
	FollowsImports bool
	// Masks describes the made-up credentials of its own sandbox, if that has any.
	Masks *Masks

	// The fields below are for guard exec. Each may be nil.

	// ParseScript takes apart the script that it gives its shell, or returns [ErrOtherScript].
	ParseScript func(text string) (*Script, error)
	// Preloaded returns the names of the secrets among a command's variables that it has loaded from a file,
	// for a command that runs in dir. In a file, guard takes far more for a secret than it does in the environment.
	Preloaded func(env []string, dir string) []string
	// Repairs returns, as NAME=VALUE, better values for those of a command's variables that it sets to a broken one.
	Repairs func(env []string) []string
	// ProjectWiring returns the files in a project through which it calls guard. They are read-only to commands.
	ProjectWiring func(project string) []string
	// Sandbox describes its own sandbox.
	Sandbox *Sandbox
	// Snapshots describes the copies that it keeps of a work tree.
	Snapshots *Snapshots
}

// Default is the program of the agent that guard's commands mean when they are given no --agent.
const Default = "claude"

// InstallCommand returns the command that wires guard into the agent.
func (p *Profile) InstallCommand() string {
	if p.Program == Default {
		return "guard install"
	}
	return "guard install --agent " + p.Program
}

// A File is a file or directory of an agent's.
type File struct {
	Path   string // below [Profile.Dir]
	InHome bool   // Path starts at the home directory instead
	What   string // for messages
	// OnlyIfSecret marks a file of settings among the logins, which is unreadable only while it holds a secret.
	OnlyIfSecret bool
}

// A Subcommand is a group such as "mcp", with the starts of the verbs in it that are meant.
type Subcommand struct {
	Group string
	Verbs words.List
}
