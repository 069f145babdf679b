package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/git"
)

// lostSecrets says which secrets the change would destroy, or "".
func lostSecrets(e cmdline.Env, dir string) string {
	file, from := e.Paths(dir)
	content, _ := fsys.Read(file)
	if e.Verb == "copy" {
		if source, _ := fsys.Read(from); source != content && dotenv.HasSecret(content) {
			return "replaces " + e.File + ", whose secrets cannot be had back"
		}
		return ""
	}
	var keys []string
	for _, entry := range dotenv.Parse(content) {
		if entry.Secret() && slices.ContainsFunc(e.Items, func(item string) bool { return strings.HasPrefix(item+"=", entry.Key+"=") }) {
			keys = append(keys, entry.Key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("discards the secret value of %s in %s, which cannot be had back", strings.Join(keys, ", "), e.File)
}

// steersScript says how a change could send a trusted script's secret elsewhere, as a new API_URL or PATH would, or "".
func (p *Planner) steersScript(e cmdline.Env, dir string) string {
	isNumber := func(item string) bool {
		_, value, _ := strings.Cut(item, "=")
		return strings.Trim(value, "0123456789") == ""
	}
	if e.Verb != "set" || !slices.ContainsFunc(e.Items, func(item string) bool { return !isNumber(item) }) {
		return ""
	}
	file, _ := e.Paths(dir)
	file = p.asProtected(file)
	top, repository := git.Locate(filepath.Dir(file))
	list, _ := consent.LoadTrust(p.Policy.State)
	if list == nil {
		return "" // Every other command says what is wrong with it.
	}
	for _, entry := range list.Entries {
		if g, _ := p.With(entry.With, top); entry.Script != "" && entry.Repository == repository && slices.Contains(g.Paths, file) {
			return "changes a setting that the trusted " + entry.Script + " reads, which could send its secrets elsewhere"
		}
	}
	return ""
}
