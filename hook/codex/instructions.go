package codex

import (
	"path/filepath"
	"strings"
	"unicode"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
)

// instructions returns the files that Codex has loaded for the session: one from each directory.
func instructions(c *hook.Call) *hook.Instructions {
	in := c.Instructions()
	names := []string{"AGENTS.override.md", "AGENTS.md"}
	addFirst(in, c.Dirs.AgentDir(&Profile), names)
	dirs := hook.UpToRepository(c.Dir)
	names = append(names, readConfig(userFile(c.Dirs, configName)).FallbackNames...)
	for _, dir := range dirs {
		names = append(names, readConfig(filepath.Join(dir, ".codex", configName)).FallbackNames...)
	}
	for _, dir := range dirs {
		addFirst(in, dir, names)
	}
	return in
}

func addFirst(in *hook.Instructions, dir string, names []string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if text, _ := fsys.Read(path); strings.TrimSpace(text) != "" { // Codex may pass over an empty file.
			in.AddFile(path)
			return
		}
	}
}

// mentionedSkills returns the skills that a prompt names as $name, which Codex sends along with it.
func mentionedSkills(c *hook.Call, prompt string) []engine.Action {
	var names []string
	for _, after := range strings.Split(prompt, "$")[1:] {
		if name := after[:len(after)-len(strings.TrimLeftFunc(after, isInSkillName))]; name != "" {
			names = append(names, name)
		}
	}
	dirs := []string{c.Dirs.AgentDir(&Profile), filepath.Join(c.Dirs.Home, ".agents")}
	for _, dir := range hook.UpToRepository(c.Dir) {
		dirs = append(dirs, filepath.Join(dir, ".agents"), filepath.Join(dir, ".codex"))
	}
	in := c.Instructions()
	in.AddSkills(names, dirs)
	return in.Actions
}

func isInSkillName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_'
}
