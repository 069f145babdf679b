package sandboxes

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/secret"
	"guard/wrapper/environ"
)

// Variables returns what a sandbox adds to a command's variables, env: the secret ones that it is granted,
// placeholders, and settings that help a program round the back end's limits. A value in env stands,
// but for the options that choose a build daemon.
func (s *Set) Variables(sb *Sandbox, env []string) []string {
	added := append(s.secretVariables(sb.Grant), s.fallbackVariables(sb)...)
	if s.call.Capabilities().ReadsProcessMemory && os.Geteuid() == 0 {
		added = append(added, aptAsRoot(s.call.Policy.Data)...)
	}
	if cache := s.TurboCache(); cache != "" {
		added = append(added, TurboCacheVariable+"="+cache)
	}
	if sb.Grant.Masked && !s.call.Capabilities().Views {
		added = append(added, s.maskedAsVariables(sb)...)
	}
	return append(environ.Missing(env, added), s.DaemonVariables(sb.Grant, env)...)
}

// secretVariables returns the withheld variables that a grant gives, with their values or with placeholders.
func (s *Set) secretVariables(g grant.Grant) (env []string) {
	referenced := s.rcVariables(g)
	for _, pair := range s.call.Withheld {
		name, value, _ := strings.Cut(pair, "=")
		inRC := slices.Contains(referenced, name)
		switch {
		case g.Unconfined, slices.Contains(g.Vars, name), inRC && g.Registries:
			env = append(env, pair)
		case inRC, g.Masked && !agent.OwnsVariable(s.call.Agents, name):
			env = append(env, name+"="+secret.StandIn(value))
		}
	}
	return env
}

// aptAsRoot returns the variable that keeps apt's downloader from changing its user.
// In a container root may not read another user's memory, so the broker could not open files for it.
func aptAsRoot(dataDir string) []string {
	config := filepath.Join(dataDir, "apt.conf")
	if !fsys.IsFile(config) {
		_ = os.WriteFile(config, []byte("APT::Sandbox::User \"root\";\n"), 0o644)
	}
	if !fsys.IsFile(config) {
		return nil
	}
	return []string{"APT_CONFIG=" + config}
}

// maskedAsVariables returns the entries of the masked .env files, for a back end that cannot show the files.
func (s *Set) maskedAsVariables(sb *Sandbox) []string {
	env := []string{"PYTHON_DOTENV_DISABLED=1"} // python-dotenv would fail on the unreadable file.
	for _, m := range s.Protected() {
		appliesHere := filepath.Base(m.Path) == ".env" && fsys.Within(s.call.Dir, filepath.Dir(m.Path))
		if !appliesHere || sb.Opens(m) {
			continue
		}
		content, _ := fsys.Read(m.Path)
		for _, e := range dotenv.Parse(dotenv.View(content)) {
			if e.Key != "" {
				env = environ.With(env, e.Key+"="+e.Value)
			}
		}
	}
	return env
}
