package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"guard/internal/git"
	"guard/internal/install"
	"guard/internal/jsonedit"
	"guard/internal/policy"
	"guard/internal/secret"
)

// The client starts every stdio server through the program in CLAUDE_CODE_SHELL_PREFIX, with the server's command line
// as the one argument. That reaches servers of every scope, and those that are added later, and no entry is edited.
// The client also sends each Bash call, and each hook that is a shell command, through that program.

const (
	prefixVariable = "CLAUDE_CODE_SHELL_PREFIX"
	// PrefixName is the name of the symlink by which guard is that program. The variable cannot carry an argument.
	PrefixName = "guard-shell-prefix"
)

// A Prefixed is the command that the client wants its shell prefix to run.
type Prefixed struct {
	Argv     []string
	IsServer bool // otherwise Argv is the shell that the client would have used itself
}

// ParsePrefixed reads the argument of the shell prefix. This process has to be that prefix.
func ParsePrefixed(line string, getenv func(string) string) Prefixed {
	if !startedByShell(getenv) {
		if argv := plainWords(line); len(argv) > 0 {
			return Prefixed{Argv: argv, IsServer: true}
		}
	}
	shell := "/bin/sh"
	if isBashCall := strings.Contains(line, "pwd -P >|"); isBashCall {
		shell = cmp.Or(getenv("SHELL"), "bash") // The client sets it to the shell that it has chosen.
	}
	return Prefixed{Argv: []string{shell, "-c", line}}
}

// startedByShell reports whether the client ran the prefix in a shell, which it does for all but servers.
// If that shell has replaced itself with the prefix, CLAUDE_PID is the sign: a server has none, or an inherited one.
func startedByShell(getenv func(string) string) bool {
	if getenv("CLAUDE_PID") == strconv.Itoa(os.Getppid()) {
		return true
	}
	parent := parentArgs()
	return len(parent) == 3 && parent[1] == "-c" && strings.Contains(parent[2], PrefixName)
}

// plainWords returns the words of a line that is nothing but quoted words, or else nil.
func plainWords(line string) []string {
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil
		}
		words = append(words, word)
	}
	fields, _ := expand.Fields(&expand.Config{}, words...) // It runs nothing, and fails for a command substitution.
	return fields
}

// A serverEntry is one server in the client's settings. Its texts may hold ${VARIABLE} and ${VARIABLE:-default}.
type serverEntry struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// A serverFile is any of the files that list servers. Entries stay raw, so that a faulty one spoils no other.
type serverFile struct {
	Servers  map[string]json.RawMessage `json:"mcpServers"`
	Projects map[string]serverFile      `json:"projects"` // in .claude.json
}

// ServerSecrets names the secret variables of this process that the entry of the server argv gives it.
// The client has merged those with all of its own, so the entry has to be found again.
func ServerSecrets(dirs policy.Dirs, dir string, argv []string) (names []string) {
	for _, raw := range serverEntries(dirs, dir) {
		var entry serverEntry
		_ = json.Unmarshal(raw, &entry) // What is of the wrong type stays empty.
		if !slices.EqualFunc(append([]string{entry.Command}, entry.Args...), argv, expandsTo) {
			continue
		}
		for name, template := range entry.Env {
			// Two servers can share a command. The value tells whose variable this is.
			if value := os.Getenv(name); expandsTo(template, value) && secret.Variable(name, value) {
				names = append(names, name)
			}
		}
	}
	return names
}

// expandsTo reports whether the client could have made text from a template in an entry.
func expandsTo(template, text string) bool {
	if !strings.Contains(template, "${") {
		return template == text
	}
	parts := regexp.MustCompile(`\$\{[^}]*\}`).Split(template, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	matches, _ := regexp.MatchString("(?s)^"+strings.Join(parts, ".*")+"$", text)
	return matches
}

// serverEntries returns the entries that a client in dir may be using.
func serverEntries(dirs policy.Dirs, dir string) (entries []json.RawMessage) {
	add := func(source string) serverFile {
		var file serverFile
		_ = jsonedit.Decode(Profile.Title, source, readServers(source), &file) // The client has skipped it too.
		entries = slices.AppendSeq(entries, maps.Values(file.Servers))
		return file
	}
	user := add(filepath.Join(dirs.Movable(userDirVariable, ""), ".claude.json"))
	add(managedDir() + "/managed-mcp.json")
	_, repository := git.Locate(dir)
	entries = slices.AppendSeq(entries, maps.Values(user.Projects[repository].Servers))
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries = slices.AppendSeq(entries, maps.Values(user.Projects[dir].Servers))
		add(filepath.Join(dir, ".mcp.json"))
	}
	for _, source := range flagValues(parentArgs(), "--mcp-config") {
		add(source)
	}
	if plugin := os.Getenv("CLAUDE_PLUGIN_ROOT"); plugin != "" {
		add(filepath.Join(plugin, ".claude-plugin/plugin.json"))
		file := filepath.Join(plugin, ".mcp.json")
		add(file)
		var bare map[string]json.RawMessage // A plugin may leave out the object "mcpServers".
		_ = jsonedit.Decode(Profile.Title, file, readServers(file), &bare)
		entries = slices.AppendSeq(entries, maps.Values(bare))
	}
	return entries
}

// readServers returns the JSON of a source, which is a path or, from --mcp-config, the JSON itself.
func readServers(source string) []byte {
	if strings.HasPrefix(strings.TrimSpace(source), "{") {
		return []byte(source)
	}
	data, _ := install.ReadFile(source)
	return data
}

// flagValues returns the values of one of the client's flags that take several.
func flagValues(args []string, flag string) (values []string) {
	afterFlag := false
	for _, arg := range args {
		value, isJoined := strings.CutPrefix(arg, flag+"=")
		switch {
		case isJoined:
			values = append(values, value)
		case strings.HasPrefix(arg, "-"):
			afterFlag = arg == flag
		case afterFlag:
			values = append(values, arg)
		}
	}
	return values
}
