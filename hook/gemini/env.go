package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/secret"
)

// preloaded is [agent.Profile.Preloaded]. When it starts, Gemini loads the nearest .gemini/.env or .env into its own
// environment, which each command inherits. A setting would stop that, but many keep Gemini's own key in that file.
//
// The command may run below the directory in which Gemini started, so every such file on the way up counts.
// A file may have changed since, so only its keys are compared.
func preloaded(env []string, dir string) (names []string) {
	keys := map[string]bool{}
	for _, dir := range append(withParents(dir), os.Getenv("HOME")) {
		for _, file := range [...]string{".gemini/.env", ".env"} {
			text, _ := fsys.Read(filepath.Join(dir, file))
			for _, entry := range dotenv.Parse(text) {
				keys[entry.Key] = true
			}
		}
	}
	var loaded []secret.Setting
	for _, pair := range env {
		// Gemini replaces no variable that is set, and these two always are.
		if name, value, _ := strings.Cut(pair, "="); keys[name] && name != "PATH" && name != "HOME" {
			loaded = append(loaded, secret.Setting{Name: name, Value: value})
		}
	}
	local := secret.LocalLogins(loaded) // A masked view of the file shows these too.
	for _, s := range loaded {
		if !secret.Harmless(s.Name, s.Value) && !slices.Contains(local, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

func withParents(dir string) []string {
	dirs := []string{dir}
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}
