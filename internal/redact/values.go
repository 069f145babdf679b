package redact

import (
	"path/filepath"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
	"guard/internal/secret"
)

// Known collects the secret values in protected files and in an environment.
func Known(protected []policy.Match, environ []string) (values []Value) {
	add := func(name, value string) {
		for _, part := range secret.Telling(name, value) {
			values = append(values, Value{name, part})
		}
	}
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); secret.Variable(name, value) || secret.HasToken(value) {
			add(name, value)
		}
	}
	for _, m := range protected {
		if m.Kind != policy.Store && m.Kind != policy.Project {
			continue
		}
		for _, path := range filesOf(m) {
			content, _ := fsys.Read(path)
			if m.Class.IsDotenv() {
				for _, e := range dotenv.Parse(content) {
					if e.Secret() {
						add(e.Key, e.Value)
					}
				}
			}
			if !strings.Contains(content, "\x00") {
				values = appendFile(values, filepath.Base(path), content)
			}
		}
	}
	return values
}

// filesOf lists a store's files, as far as a sandbox lists them.
// Stores that no tool owns are password databases and browser profiles, which are encrypted.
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
	add := func(name, value string) {
		for _, part := range secret.Telling("secret", value) {
			values = append(values, Value{name, part})
		}
	}
	spans := secret.Find(content)
	for _, s := range spans {
		add(s.Name, content[s.Start:s.End])
	}
	switch fields := strings.Fields(content); {
	case file == ".pgpass":
		for line := range strings.Lines(content) {
			if columns := strings.SplitN(strings.TrimSpace(line), ":", 5); len(columns) == 5 {
				add(file, columns[4])
			}
		}
	case file == ".netrc":
		for i := 1; i < len(fields); i++ {
			if fields[i-1] == "password" {
				add(file, fields[i])
			}
		}
	case len(fields) == 1 && len(spans) == 0 && !strings.ContainsAny(content, "={"):
		add(file, fields[0])
	}
	return values
}
