package agent

import (
	"errors"
	"slices"
	"strings"

	"guard/internal/git"
)

// This file holds the parts of a [Profile] that guard exec uses.

// A Script is the text that an agent gives its shell for one call, taken apart so that guard exec --caller
// can run it again confined. What runs is Setup, guard's own commands, an eval of Command, and then Rest.
// For an agent whose script is only guard's line and the command, Setup and Rest are empty.
type Script struct {
	// Setup is what precedes the command, without guard's lines and without secret values.
	// Unless it is empty, it ends where a command may start.
	Setup string
	// Command is what the agent asked to run, without guard's line.
	Command string
	// Rest follows the command, and may start with its redirections.
	Rest string

	// Inline says that Command stood in the script as it is, and not quoted for an eval.
	Inline bool
	// PassedHook says that guard's line was in the command itself, where only the hook puts it.
	PassedHook bool
	// Nonce is the argument of that line, which stands for the user's approval.
	Nonce string
	// Secrets are the NAME=VALUE pairs that were taken out of Setup.
	Secrets []string
	// MayExportSecrets says that Setup runs code, after guard's line, that may export further secret variables.
	MayExportSecrets bool
	// CwdFile is where Rest writes the shell's last working directory, if it does.
	CwdFile string
}

// ErrOtherScript is the error of [Profile.ParseScript] for a script that is not in that agent's form.
var ErrOtherScript = errors.New("--caller works only as the line that guard's hook puts into an agent's script\n" +
	"to confine a command yourself: guard exec -- COMMAND")

// ParseScript takes a shell's script apart, as the first of the agents does that knows its form.
func ParseScript(agents []*Profile, text string) (*Script, error) {
	if script := parseInline(text); script != nil {
		return script, nil
	}
	for _, a := range agents {
		if a.ParseScript == nil {
			continue
		}
		script, err := a.ParseScript(text)
		if !errors.Is(err, ErrOtherScript) {
			return script, err
		}
	}
	return nil, ErrOtherScript
}

// A Sandbox describes an agent's own sandbox, inside which guard exec may find itself.
type Sandbox struct {
	// Inside reports whether this process seems to be in it. A command can fake that,
	// so only a hint, or a check that follows, may depend on it.
	Inside func() bool
	// MayLeave reports whether a project's settings let a call be retried outside it.
	MayLeave func(project string) bool
	// Caused reports whether a failed command's output looks like its doing.
	Caused func(output string) bool
	// AllowsSocketPairs says that, where it refuses a socket with a name, commands can use one that they inherit.
	AllowsSocketPairs bool
	// RetryAdvice tells the agent how to retry a call outside it.
	RetryAdvice string
	// ExposedAdvice says what to do if it leaves a secret readable, and guard cannot make a sandbox inside it.
	ExposedAdvice string
}

// Enclosing returns the agent in whose own sandbox this process seems to be, or nil.
func Enclosing(agents []*Profile) *Profile {
	for _, a := range agents {
		if a.Sandbox != nil && a.Sandbox.Inside() {
			return a
		}
	}
	return nil
}

// Snapshots describes the copies that an agent keeps of a work tree, to show what each command has changed.
type Snapshots struct {
	// Dir returns the directory that holds them, which is hidden from commands.
	Dir func() string
	// CheckUnrecorded returns an error, with a hint, if a change of the file at path in the work tree top
	// would reach the agent's transcript. run is a git that can read Dir.
	CheckUnrecorded func(top, path string, run git.Runner) error
}

// ProjectWiring returns the files in a project through which one of the agents calls guard.
func ProjectWiring(agents []*Profile, project string) (files []string) {
	for _, a := range agents {
		if a.ProjectWiring != nil {
			files = append(files, a.ProjectWiring(project)...)
		}
	}
	return files
}

// OwnsVariable reports whether a variable is one of an agent's own settings.
func OwnsVariable(agents []*Profile, name string) bool {
	return slices.ContainsFunc(agents, func(a *Profile) bool {
		return a.VariablePrefix != "" && strings.HasPrefix(name, a.VariablePrefix)
	})
}

// otherMarkers are like [Profile.Marker], for agents that have no profile.
var otherMarkers = [...]string{
	"AI_AGENT",     // a convention that several agents share
	"CURSOR_AGENT", // Cursor
}

// Preloaded returns the names of the secret variables in env that an agent has loaded from a file by itself.
func Preloaded(agents []*Profile, env []string, dir string) (names []string) {
	for _, a := range agents {
		if a.Preloaded != nil && a.started(env) {
			names = append(names, a.Preloaded(env, dir)...)
		}
	}
	return names
}

// Repairs returns the [Profile.Repairs] of the agent that has started a command with these variables.
func Repairs(agents []*Profile, env []string) (pairs []string) {
	for _, a := range agents {
		if a.Repairs != nil && a.started(env) {
			pairs = append(pairs, a.Repairs(env)...)
		}
	}
	return pairs
}

func (p *Profile) started(env []string) bool {
	return slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, p.Marker+"=") })
}

// Started reports whether the variables are those of a command that a coding agent has started.
func Started(agents []*Profile, getenv func(string) string) bool {
	isSet := func(name string) bool { return name != "" && getenv(name) != "" }
	return slices.ContainsFunc(otherMarkers[:], isSet) ||
		slices.ContainsFunc(agents, func(a *Profile) bool { return isSet(a.Marker) })
}
