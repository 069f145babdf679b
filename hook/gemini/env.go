package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/secret"
)

// preloaded is [agent.Profile.Preloaded]. When it starts, Gemini loads the nearest .gemini/.env or .env into its own
// environment, which each command inherits. A setting would stop that, but many keep Gemini's own key in that file.
//
// The command may run below the directory in which Gemini started, so every such file on the way up counts.
// It may also run in another directory of the workspace, for which the hook has noted where Gemini started.
// A file may have changed since, so only its keys are compared.
func preloaded(env []string, dir string) (names []string) {
	keys := map[string]bool{}
	starts := []string{dir}
	if dirs, err := policy.FindDirs(os.Getenv); err == nil {
		starts = append(append(starts, dirs.Home), readStartDirs(dirs)...)
	}
	for _, file := range envFiles(starts...) {
		for _, key := range keysOf(file) {
			keys[key] = true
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

// envFiles returns the files that Gemini may have loaded, if it was started in one of dirs.
func envFiles(dirs ...string) (files []string) {
	for _, start := range dirs {
		for _, dir := range hook.WithParents(start) {
			files = append(files, filepath.Join(dir, ".gemini/.env"), filepath.Join(dir, ".env"))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func keysOf(file string) (keys []string) {
	text, _ := fsys.Read(file)
	for _, entry := range dotenv.Parse(text) {
		keys = append(keys, entry.Key)
	}
	return keys
}

// startDirsFile lists the directories of the sessions that have run a command outside theirs. It is in guard's state.
func startDirsFile(dirs policy.Dirs) string { return filepath.Join(dirs.State, "gemini-start-dirs") }

func readStartDirs(dirs policy.Dirs) []string {
	text, _ := fsys.Read(startDirsFile(dirs))
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// noteOtherDirectory tells [preloaded] of the session's directory, if a command is to run in dir outside it.
func noteOtherDirectory(c *hook.Call, dir string) error {
	real, _ := fsys.Resolve(fsys.Abs(dir, c.Dirs.Home, c.Dir))
	start, _ := fsys.Resolve(c.Dir)
	if fsys.Within(real, start) {
		return nil
	}
	if err := os.MkdirAll(c.Dirs.State, 0o700); err != nil {
		return err
	}
	unlock, err := fsys.Lock(c.Dirs.State)
	if err != nil {
		return err
	}
	defer unlock()
	const remembered = 20
	others := slices.DeleteFunc(readStartDirs(c.Dirs), func(dir string) bool { return dir == start })
	latest := append([]string{start}, others[:min(len(others), remembered-1)]...)
	return fsys.WriteCache(startDirsFile(c.Dirs), []byte(strings.Join(latest, "\x00")))
}

// checkVariables fails if a project's .env has given Gemini one of [hook.HomeVariables].
func checkVariables(c *hook.Call) error {
	for name := range strings.FieldsSeq(string(hook.HomeVariables)) {
		if name == "HOME" || c.Getenv(name) == "" { // Gemini replaces no variable that is set.
			continue
		}
		usersOwn := envFiles(c.Dirs.Home)
		for _, file := range envFiles(c.Dir) {
			if !slices.Contains(usersOwn, file) && slices.Contains(keysOf(file), name) {
				return hook.SetByProject(name, file)
			}
		}
	}
	return nil
}

// repairs is [agent.Profile.Repairs]. To keep a repository's core.sshCommand from running, Gemini sets that to ""
// through GIT_CONFIG_KEY_n. git takes that for the name of a program, and then reaches no remote over ssh.
// The default, ssh, overrides the repository's setting just as well.
func repairs(env []string) (pairs []string) {
	for _, pair := range env {
		numbered, isKey := strings.CutSuffix(pair, "=core.sshCommand")
		n, isGits := strings.CutPrefix(numbered, "GIT_CONFIG_KEY_")
		if value := "GIT_CONFIG_VALUE_" + n + "="; isKey && isGits && slices.Contains(env, value) {
			pairs = append(pairs, value+"ssh")
		}
	}
	return pairs
}
