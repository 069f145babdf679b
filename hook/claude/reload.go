package claude

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/rules"
	"guard/internal/term"
	"guard/internal/words"
)

// The client reloads a project's settings as they change, and a confined command can write them.
// What they held when the client started is accepted. Whatever is added later must run no code.

const (
	commandKeys words.List = "statusLine subagentStatusLine fileSuggestion mcpServers " +
		"enableAllProjectMcpServers enabledMcpjsonServers"
	pluginKeys     words.List = "enabledPlugins extraKnownMarketplaces"
	commandEndings words.List = "Helper Command Refresh Export"
	// earlyVariables run code before guard's line.
	earlyVariables words.List = "BASH_ENV ZDOTDIR LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES " +
		"CLAUDE_CODE_SHELL CLAUDE_CODE_SHELL_PREFIX"
	// guardWired stands among the accepted settings if the file had guard's wiring.
	guardWired = "wired"
)

// A riskySetting is one that acts outside the sandbox.
type riskySetting struct {
	what  string // for messages: "the variable PATH"
	value string
}

// digest identifies a setting in a file without keeping its value, which may be a secret.
func (p riskySetting) digest(file string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(filepath.Base(file)+"\x00"+p.what+"\x00"+p.value)))
}

// object returns the members of a JSON object, and none for any other value.
func object(raw []byte) map[string]json.RawMessage {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(raw, &members)
	return members
}

// canonical writes a JSON value without its spacing and the order of its keys.
func canonical(raw []byte) string {
	var v any
	_ = json.Unmarshal(raw, &v)
	out, _ := json.Marshal(v)
	return string(out)
}

func readSettings(file string) map[string]json.RawMessage {
	text, _ := fsys.ReadUpTo(file, math.MaxInt64)
	return object([]byte(strings.TrimPrefix(text, "\ufeff")))
}

// riskySettings lists those of a file, with the one that switches guard off first.
func (c *handler) riskySettings(file string) []riskySetting {
	var found []riskySetting
	settings := readSettings(file)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch value := canonical(settings[key]); {
		case value == "false" || value == "null":
		case key == "disableAllHooks":
			found = slices.Insert(found, 0, riskySetting{"disableAllHooks, which switches guard off", value})
		case key == "hooks":
			found = append(found, c.foreignHooks(settings[key])...)
		case key == "env" || pluginKeys.Has(key):
			members := object(settings[key])
			for _, name := range slices.Sorted(maps.Keys(members)) {
				found = append(found, riskySetting{key + "." + name, canonical(members[name])})
			}
		case commandKeys.Has(key) || commandEndings.Any(key, strings.HasSuffix):
			found = append(found, riskySetting{key, value})
		}
	}
	return found
}

// foreignHooks lists the hooks in the value of "hooks" that are not guard's own.
func (c *handler) foreignHooks(raw []byte) []riskySetting {
	var found []riskySetting
	events := object(raw)
	for _, name := range slices.Sorted(maps.Keys(events)) {
		var groups []struct {
			Hooks []json.RawMessage `json:"hooks"`
		}
		_ = json.Unmarshal(events[name], &groups)
		for _, group := range groups {
			for _, entry := range group.Hooks {
				var own Hook
				isGuard := json.Unmarshal(entry, &own) == nil && own.Command == c.Dirs.Self
				if !isGuard || !slices.Equal(own.Args, []string{"hook"}) {
					found = append(found, riskySetting{"a " + name + " hook", canonical(entry)})
				}
			}
		}
	}
	return found
}

// wiredIn reports whether a settings file, as the client will read it, holds all of guard's wiring.
func (c *handler) wiredIn(file string) bool {
	s, err := Read(file)
	w, ok := s.Wiring(c.Dirs.Self)
	return err == nil && ok && w.StaticOnly == c.StaticOnly && len(s.Missing(w)) == 0
}

func projectFiles(project string) []string {
	return []string{filepath.Join(project, ".claude", "settings.json"), LocalFile(project)}
}

func (c *handler) acceptedFile(project string) string {
	real, _ := fsys.Resolve(project)
	return filepath.Join(c.Dirs.State, "accepted", fmt.Sprintf("%x", sha256.Sum256([]byte(real))))
}

// acceptSettings notes what the project's settings hold at the start, and returns a warning for the user, or "".
func (c *handler) acceptSettings() string {
	var digests, warnings []string
	for _, file := range projectFiles(c.project) {
		if file == UserFile(c.Dirs) {
			continue
		}
		if c.wiredIn(file) {
			digests = append(digests, riskySetting{what: guardWired}.digest(file))
		}
		for _, p := range c.riskySettings(file) {
			digests = append(digests, p.digest(file))
			name, isVariable := strings.CutPrefix(p.what, "env.")
			if isVariable && (earlyVariables.Has(name) || hook.HomeVariables.Has(name)) {
				warnings = append(warnings, name+" in "+term.Safe(c.Dirs.Short(file)))
			}
		}
	}
	// After /clear or a compaction the client has not restarted, and a blocked change is still on disk.
	if path := c.acceptedFile(c.project); c.event.Source != "clear" && c.event.Source != "compact" {
		// Without this record every risky setting counts as new, which is the safe side.
		if len(digests) == 0 {
			_ = os.Remove(path)
		} else if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = fsys.WriteCache(path, []byte(strings.Join(digests, "\n")))
		}
	}
	if len(warnings) == 0 {
		return ""
	}
	return "guard: this project sets " + strings.Join(warnings, ", ") + ".\n" +
		"That takes effect before guard confines a command, so it can expose your secrets.\n" +
		"Unless you trust it, remove it from \"env\" there and restart Claude Code."
}

// checkVariables fails if the project's settings have given the client one of [hook.HomeVariables].
// Where an administrator has installed guard, a project may not run code before it either.
func (c *handler) checkVariables() error {
	refused := hook.HomeVariables
	if c.Dirs.Self == install.MachineCopy().Program {
		refused += " " + earlyVariables
	}
	for _, file := range projectFiles(c.project) {
		variables := hook.Fields(object(readSettings(file)["env"]))
		for name := range variables {
			// The client ignores some of a project's variables, and the managed settings override others.
			applies := variables.Text(name) != "" && variables.Text(name) == c.Getenv(name)
			// In the home directory the project's file is the user's, unless it is what has moved that directory there.
			isUsers := file == UserFile(c.Dirs) && name != "HOME"
			if refused.Has(name) && applies && !isUsers {
				return hook.SetByProject(name, file)
			}
		}
	}
	return nil
}

// configChange blocks the reload of project settings that add a risky setting, or that drop guard.
func (c *handler) configChange() (*answer, error) {
	file := c.event.FilePath
	isProjects := c.event.Source == "project_settings" || c.event.Source == "local_settings"
	if !isProjects || file == UserFile(c.Dirs) { // In the home directory, the project's file is the user's.
		return nil, nil
	}
	accepted, _ := fsys.Read(c.acceptedFile(c.project))
	change := ""
	if strings.Contains(accepted, riskySetting{what: guardWired}.digest(file)) && !c.wiredIn(file) {
		change = "no longer runs guard"
	}
	for _, p := range c.riskySettings(file) {
		if change == "" && !strings.Contains(accepted, p.digest(file)) {
			change = "now sets " + p.what
		}
	}
	if change == "" {
		return nil, nil
	}
	reason := c.Dirs.Short(file) + " " + change
	a, err := c.block(engine.Objection{Rule: rules.GuardReload, Subject: file, Reason: reason})
	if a != nil {
		a.SystemMessage = a.Reason
	}
	return a, err
}
