package programs

import (
	"slices"
	"strings"

	"guard/internal/words"
)

// A Tool is a program that owns a credential. A confined command cannot read that credential,
// so the supervisor runs the tool for it, after checking the call against this description.
type Tool struct {
	// Name is the program's file name. Aliases are its other names, and the programs that work just as it does.
	Name    string
	Aliases words.List
	// PartOf names the program that users know this one as, if it is only a helper of that.
	PartOf string

	// Uses names the owners, in the policy's table of stores, whose files the tool sees. Its own comes first.
	// It also gets the variables of each owner that is itself a tool.
	Uses words.List
	// Vars are the prefixes of the names of the tool's variables.
	Vars words.List
	// Settable, unless it is empty, names the only ones of those that a command may change.
	// It is for a tool that would send its token to whichever server a variable names.
	Settable words.List
	// Config are the paths, relative to the home directory, that the tool takes commands from.
	// Commands may not change them.
	Config []string
	// Files are the flags and variables that may name one of the tool's own credential files.
	Files words.List

	// Only describes the calls that are given the credential without a question.
	// If it and RunsCode are both empty, that is every call.
	Only Calls
	// Unsafe describes the calls that would run the caller's code, or print or send the credential.
	// They do not get it.
	Unsafe Calls
	// RunsCode describes the calls whose job is to run the project's code with the credential, as a deploy does.
	// The user is asked about those.
	RunsCode Calls
	// NeedsNone are the flags, besides --help, with which a call of RunsCode needs no credential and no question.
	NeedsNone words.List
	// FromNPM says that projects install the tool for themselves. A command could have changed such a copy,
	// so the user is asked about each call of it that needs the credential.
	FromNPM bool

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
	// OneDash says that a long flag may have one dash or two, as in Go's package flag. The row writes it with one.
	OneDash bool
	// SafeFlags, unless it is empty, makes every other flag unsafe.
	SafeFlags words.List

	// RemoteCopy lists the subcommands in which an operand such as pod:/root is a path on another machine.
	RemoteCopy words.List
	// RemoteRun lists the subcommands in which what follows "--" is a command for another machine.
	RemoteRun words.List
	// Posts says that the tool publishes the text that it is given, so that has to be scanned.
	Posts bool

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
	// Postgres is a client that finds its password in ~/.pgpass, where each is tied to a server.
	Postgres
	// PostgresShell is such a client that also reads files and runs programs as its input says. It never sees the file.
	PostgresShell
	// MySQL is a client that takes its password from option files, and sends it to whichever server it is told to.
	// It never sees the files either.
	MySQL
	// Terraform marks some of its outputs as sensitive, and prints those too when it is asked for one by name.
	Terraform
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
	// Patterns match a whole argument. A * in one stands for any text.
	Patterns words.List
	// Bare matches a call that has no operand, and does not ask for help or the version.
	Bare bool
}

// An Option is a flag with its value.
type Option struct{ Flag, Value string }

// Empty reports whether c has no entry.
func (c *Calls) Empty() bool {
	return !c.Bare && len(c.Flags)+len(c.Verbs)+len(c.Patterns)+len(c.Options)+len(c.Phrases) == 0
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

// Names returns the names under which the tool is installed.
func (t *Tool) Names() []string { return append([]string{t.Name}, t.Aliases.Slice()...) }

// FindTool returns the row for a program, or nil. The configured rows, which are the user's, come first.
func FindTool(name string, configured []Tool) *Tool {
	builtIn := builtInTool(name)
	i := slices.IndexFunc(configured, func(t Tool) bool { return t.Name == name })
	if i < 0 && builtIn != nil && builtIn.PartOf != "" { // Such a helper is one program under all of its names.
		i = slices.IndexFunc(configured, func(t Tool) bool { return t.Name == builtIn.Name })
	}
	if i < 0 {
		return builtIn
	}
	t := configured[i]
	if builtIn != nil {
		t.PartOf, t.Behavior = builtIn.PartOf, builtIn.Behavior
	}
	return &t
}

// builtInTools yields the rows of all the tables of tools.
func builtInTools(yield func(*Tool) bool) {
	for _, table := range [...][]Tool{tools[:], cloudTools[:], serviceTools[:], databaseTools[:]} {
		for i := range table {
			if !yield(&table[i]) {
				return
			}
		}
	}
}

func builtInTool(name string) *Tool {
	return toolLookup.find(name, func() *Tool {
		for t := range builtInTools {
			if t.Name == name || t.Aliases.Has(name) {
				return t
			}
		}
		return nil
	})
}

var toolLookup lookup[Tool]

// ProxiedTools lists the tools that the supervisor runs: the configured ones, then the built-in ones.
func ProxiedTools(configured []Tool) (proxied []*Tool) {
	for i := range configured {
		proxied = append(proxied, &configured[i])
	}
	for t := range builtInTools {
		if !t.NotProxied {
			proxied = append(proxied, t)
		}
	}
	return proxied
}

// IsGiven reports whether any program is given the stores of an owner: a tool, or a package manager.
func IsGiven(owner string) bool {
	for t := range builtInTools {
		isManagers := slices.ContainsFunc(managers[:], func(m Manager) bool {
			return m.Installer == t.Name || m.Publisher == t.Name
		})
		if t.Uses.Has(owner) && (!t.NotProxied || isManagers) {
			return true
		}
	}
	return false
}
