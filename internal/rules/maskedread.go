package rules

import (
	"os"
	"slices"

	"guard/internal/envread"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

// An EnvRead is a text tool that reads an env file which it names.
type EnvRead struct {
	Command *shell.Command
	Path    string // without symlinks
	// Redirected says that the shell opens the file for the command.
	Redirected bool
	Outcome    envread.Outcome
}

// EnvReads returns the script's reads of env files by text tools, with what becomes of the secrets in each.
func EnvReads(p *policy.Policy, s *shell.Script) (list []EnvRead) {
	for _, c := range s.Commands {
		if !envread.IsTextTool(c) {
			continue
		}
		for _, u := range uses(c) {
			path, known := c.Path(u.path)
			if !known || u.how != reads && u.how != searches || !isEnvFile(p, path) {
				continue
			}
			read := EnvRead{Command: c, Outcome: envread.Follow(s, c, path)}
			read.Path, _ = fsys.Resolve(path)
			opensIt := func(r shell.Redirect) bool { return r.Path.Text == u.path.Text }
			read.Redirected = slices.ContainsFunc(c.Redirects, opensIt)
			list = append(list, read)
		}
	}
	return list
}

// isEnvFile reports whether path, and what it leads to, is one of a project's env files.
func isEnvFile(p *policy.Policy, path string) bool {
	if m := p.Judge(path); m.Kind != policy.Project || !m.Class.IsDotenv() {
		return false
	}
	real, _ := fsys.Resolve(path)
	info, err := os.Stat(real)
	// A password manager may serve the file through a FIFO, which cannot be masked.
	return err == nil && info.Mode().IsRegular() && p.JudgeTarget(real).Class.IsDotenv() && !p.InStore(real)
}

// outcomeOfRead returns what becomes of the secrets in the file m at path, which the current command reads.
// Only a file that holds a secret now is masked. Any other may be filled by an earlier command of the line.
func (x *check) outcomeOfRead(m policy.Match, path string) envread.Outcome {
	if !x.MasksReads || x.cmd == nil || !isEnvFile(x.Policy, path) || x.holdsNothing(m) {
		return envread.Exposed
	}
	return envread.Follow(&shell.Script{Commands: x.script}, x.cmd, path)
}
