package programs

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Tool is a program that owns a credential. A confined command cannot read that credential,
// so the supervisor runs the tool for it, after checking the call against this description.
type Tool struct {
	// Name is the program's file name, and Alias is a second one that it is installed under.
	Name, Alias string
	// PartOf names the program that users know this one as, if it is only a helper of that.
	PartOf string

	// Uses names the owners, in the policy's table of stores, whose files the tool sees. Its own comes first.
	// It also gets the variables of each owner that is itself a tool.
	Uses words.List
	// Vars are the prefixes of the names of the tool's variables.
	Vars words.List
	// Config are the paths, relative to the home directory, that the tool takes commands from.
	// Commands may not change them.
	Config []string
	// Files are the flags and variables that may name one of the tool's own credential files.
	Files words.List

	// Only, unless it is empty, describes the only calls that need the credential.
	Only Calls
	// Unsafe describes the calls that would run the caller's code, or print or send the credential.
	// They do not get it.
	Unsafe Calls

	// AnyEnv says that the tool hands the caller's variables on, so it gets all of those that load no code.
	AnyEnv bool
	// Passes are the prefixes of further variables of the caller's that the tool gets.
	Passes words.List

	// Outside says that the tool needs no credential, but has to see the processes of other commands.
	Outside bool
	// NotProxied says that the supervisor never runs the tool.
	// Its row only says what a publish or --with is given.
	NotProxied bool

	Behavior
}

// Behavior is how a tool works, whichever credential it is given.
// A [[tool]] of the settings that replaces a built-in row keeps that row's Behavior.
type Behavior struct {
	// Protocol selects further checks, for the tools that a row alone cannot describe.
	Protocol Protocol

	// Values are the flags that take a value, and Attached those whose optional value is in the same word.
	// If both are empty, the tool's Files and [CommonValues] take one.
	Values, Attached words.List
	// FlagsFirst says that the tool's own flags end at the first operand.
	FlagsFirst bool
	// Abbreviates says that the tool accepts the start of a long flag for the whole.
	Abbreviates bool
	// SafeFlags, unless it is empty, makes every other flag unsafe.
	SafeFlags words.List

	// SSHKeys says that the tool works with SSH keys, in files or in the agent.
	SSHKeys bool
	// ReadsEnvrc says that the tool is given the project's .envrc files.
	ReadsEnvrc bool
	// Edits lists the subcommands that are also given the files of another tool.
	Edits []Edit
}

// A Protocol is a family of tools for which guard has code of its own.
type Protocol uint8

const (
	// Generic is a tool that its row describes fully.
	Generic Protocol = iota
	// SSH takes -o options, a host and a remote command, and keeps known_hosts beside its config.
	SSH
	// GitTransport is started by git from git's own directory, and takes its settings from git's.
	GitTransport
	// GitLFS gets its login by running git credential, and takes commands from the repository's settings.
	GitLFS
)

// An Edit is a subcommand that changes the credential file of another tool.
type Edit struct {
	// Command is the first operands of the call.
	Command []string
	// Tool owns the file.
	Tool string
	// Unless is a flag with which the subcommand prints the file instead.
	Unless string
}

// Calls describes some of the calls of a tool. A call is among them if any one entry matches it.
type Calls struct {
	// Flags match wherever they stand, with any value.
	Flags words.List
	// Options match a flag with one particular value.
	Options []Option
	// Verbs match the subcommand.
	Verbs words.List
	// Phrases match operands that follow one another, such as "config" and "set".
	Phrases [][]string
}

// An Option is a flag with its value.
type Option struct{ Flag, Value string }

// Empty reports whether c has no entry.
func (c *Calls) Empty() bool {
	return c.Flags == "" && c.Verbs == "" && len(c.Options)+len(c.Phrases) == 0
}

// Add adds an entry as a user writes it in the settings: "--exec", "--format raw", "login" or "auth show".
func (c *Calls) Add(entry string) {
	parts := strings.Fields(entry)
	if len(parts) == 0 {
		return
	}
	isFlag := strings.HasPrefix(parts[0], "-")
	switch {
	case isFlag && len(parts) == 1:
		c.Flags = c.Flags.With(parts[0])
	case isFlag:
		c.Options = append(c.Options, Option{Flag: parts[0], Value: parts[1]})
	case len(parts) == 1:
		c.Verbs = c.Verbs.With(parts[0])
	default:
		c.Phrases = append(c.Phrases, parts)
	}
}

// Owns names the tool's own credential, among those that it uses.
func (t *Tool) Owns() string {
	own, _, _ := strings.Cut(string(t.Uses), " ")
	return own
}

// FindTool returns the row for a program, or nil. The configured rows, which are the user's, come first.
func FindTool(name string, configured []Tool) *Tool {
	builtIn := builtInTool(name)
	if builtIn != nil {
		name = builtIn.Name
	}
	for _, t := range configured {
		if t.Name != name {
			continue
		}
		if builtIn != nil {
			t.PartOf, t.Behavior = builtIn.PartOf, builtIn.Behavior
		}
		return &t
	}
	return builtIn
}

func builtInTool(name string) *Tool {
	for i := range tools {
		if t := &tools[i]; t.Name == name || t.Alias == name && name != "" {
			return t
		}
	}
	return nil
}

// ProxiedTools lists the tools that the supervisor runs: the configured ones, then the built-in ones.
func ProxiedTools(configured []Tool) []Tool {
	return slices.DeleteFunc(slices.Concat(configured, tools[:]), func(t Tool) bool { return t.NotProxied })
}
