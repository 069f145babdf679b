package redact

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/internal/secret"
)

// Known collects the secret values in protected files and in an environment.
// It passes over files that cannot be read, and values that are too short or common to search for.
func Known(protected []policy.Match, environ []string) (values []Value) {
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if secret.Variable(name, value) || secret.HasToken(value) {
			values = appendParts(values, name, secret.Telling(name, value))
		}
	}
	for _, m := range protected {
		if m.Kind != policy.Store && m.Kind != policy.Project {
			continue
		}
		for _, path := range filesOf(m) {
			content, _ := fsys.Read(path)
			content = secret.Narrow(content)
			if m.Class.IsDotenv() {
				values = appendDotenv(values, content)
			}
			if !strings.Contains(content, "\x00") {
				values = appendFile(values, filepath.Base(path), content)
			}
		}
	}
	return values
}

// Found returns the secrets that the detector finds in a file's content. With them, a [Redactor] also knows a secret
// in a part of the file that lacks what shows it to be one, such as the first line of a private key.
func Found(content string) (values []Value) {
	content = secret.Narrow(content)
	for _, s := range secret.Detect(content, secret.Generated) {
		for line := range strings.Lines(content[s.Start:s.End]) {
			values = append(values, Value{Name: s.Name, Text: strings.TrimSpace(line)})
		}
	}
	return values
}

// appendParts appends the parts of one secret, all under its name.
func appendParts(values []Value, name string, parts []string) []Value {
	for _, part := range parts {
		values = append(values, Value{Name: name, Text: part})
	}
	return values
}

// appendDotenv appends the secrets in a .env.
func appendDotenv(values []Value, content string) []Value {
	for _, e := range dotenv.Parse(content) {
		if e.Secret() {
			values = appendParts(values, e.Key, secret.Telling(e.Key, e.Value))
		}
	}
	return values
}

// filesOf lists the files of a protected path, to the depth to which a sandbox lists them. It skips the directories
// of stores that no tool owns: those are password databases and browser profiles, which are encrypted.
func filesOf(m policy.Match) []string {
	if !fsys.IsDir(m.Path) {
		return []string{m.Path}
	}
	var plan sandbox.Plan
	plan.Hide(m.Path, false)
	files := plan.Files
	for _, dir := range plan.Dirs {
		for _, e := range dir.Entries {
			if e.Type == sandbox.File && m.Tool != "" {
				files = append(files, filepath.Join(dir.Path, e.Name))
			}
		}
	}
	return files
}

// appendFile adds the secrets in a file of any format.
func appendFile(values []Value, file, content string) []Value {
	// These values are secret for where they stand, so Telling is given a name that says so.
	add := func(name, value string) { values = appendParts(values, name, secret.Telling("secret", value)) }
	spans := secret.Find(content)
	for _, s := range spans {
		add(strings.TrimPrefix(s.Name, secret.ValueOf), content[s.Start:s.End])
	}
	for _, key := range mcpKeys(content) {
		add("key of an MCP server", key)
	}
	switch fields := strings.Fields(content); {
	case file == ".pgpass": // host:port:database:user:password
		for line := range strings.Lines(content) {
			if columns := strings.SplitN(strings.TrimSpace(line), ":", 5); len(columns) == 5 {
				add(file, columns[4])
			}
		}
	case strings.Contains(content, "\nBUNDLE_"):
		for _, login := range policy.BundlerLogins(content) {
			add("Bundler login", login)
		}
	case file == ".netrc":
		for i := 1; i < len(fields); i++ {
			if fields[i-1] == "password" {
				add(file, fields[i])
			}
		}
	case len(fields) == 1 && len(spans) == 0 && !strings.ContainsAny(content, "={"): // nothing but a token
		add(file, fields[0])
	}
	return values
}

// mcpKeys returns whatever looks like a key in the settings of MCP servers, which "claude mcp get" prints.
// Servers take their keys in arguments and in the paths of URLs, where no name says what they are.
func mcpKeys(content string) (keys []string) {
	for {
		_, rest, found := strings.Cut(content, `"mcpServers":`)
		if !found {
			return keys
		}
		var servers json.RawMessage
		_ = json.NewDecoder(strings.NewReader(rest)).Decode(&servers) // Nothing can print settings that do not parse.
		keys = append(keys, secret.BareKeys(string(servers))...)
		content = rest
	}
}
