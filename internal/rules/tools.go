package rules

import (
	"path/filepath"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sql"
)

// Abs returns the path that a tool's argument names, when the tool runs in dir.
func (k *Checker) Abs(path, dir string) string { return fsys.Abs(path, k.Policy.Home, dir) }

// Short writes a path as the user would: from the project or the home directory.
func (k *Checker) Short(path string) string { return k.start("").short(path) }

// Lifted reports whether the settings switch a rule off.
func (k *Checker) Lifted(id ID) bool { return k.start("").rule(id).Verdict == None }

// Read checks a tool's read of path. No sandbox stands behind such a read.
func (k *Checker) Read(path, dir string) Result {
	x := k.start(dir)
	path = k.Abs(path, dir)
	x.subject = path
	if m := k.Policy.JudgeTarget(path); m.Kind.Unreadable() && !x.mayShow(m) {
		x.deny(SecretRead, "read", m)
	} else if real, _ := fsys.Resolve(path); processSecrets(real) {
		x.deny(SecretRead, "read", policy.Match{Path: path, What: "a process's variables or memory"})
	}
	return x.result()
}

// Attach checks a file that the client itself would read for source, such as "the prompt".
func (k *Checker) Attach(path, source, next string) Result {
	x := k.start("")
	x.subject = path
	if m := k.Policy.JudgeTarget(path); m.Kind.Unreadable() && !x.mayShow(m) {
		x.advise(SecretRead, source+" would send "+x.describe(m)+" to the model", next)
	}
	return x.result()
}

func processSecrets(path string) bool {
	name := filepath.Base(path)
	return fsys.Within(path, "/proc") && (name == "environ" || name == "mem")
}

// Write checks a tool's write of content, all of a file or a part of it, to path.
func (k *Checker) Write(path, dir, content string) Result {
	x := k.start(dir)
	path = k.Abs(path, dir)
	x.subject, x.content = path, content
	m := k.Policy.JudgeTarget(path)
	// A new file has no content to be judged by but what it is about to get.
	class := k.Policy.Classify(filepath.Base(path))
	newKeyFile := m.Kind == policy.None && class == policy.PEM && !exists(path)
	if newKeyFile && class.HoldsSecret(content) && !k.Policy.Exempt(path) {
		x.deny(SecretWrite, "write to", policy.ProjectFile(path, class))
	}
	x.change(m, path, "write to")
	return x.result()
}

// Query checks a script that a tool would send to a database.
func (k *Checker) Query(script string, d sql.Dialect) Result {
	x := k.start("")
	x.statements(script, d)
	return x.result()
}
