package claude

import (
	"path/filepath"
	"strings"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/words"
)

// This file says where the client finds the files that [hook.Instructions] collects.

const (
	// instructionNames are the instruction files that the client looks for in a directory.
	instructionNames words.List = "CLAUDE.md CLAUDE.local.md AGENTS.md"
	// clientDirNames are those in a project's or the user's .claude directory.
	clientDirNames words.List = "CLAUDE.md rules/"
)

// instructions returns what the client loads when a session starts.
func (c *handler) instructions() []engine.Action {
	in := hook.NewInstructions(&Profile, c.Dirs)
	in.Add(userDir(c.Dirs), clientDirNames)
	if filepath.IsAbs(c.event.Transcript) {
		in.AddFile(filepath.Join(filepath.Dir(c.event.Transcript), "memory", "MEMORY.md"))
	}
	for _, dir := range hook.WithParents(filepath.Clean(c.project)) {
		addInstructions(in, dir)
	}
	return in.Actions
}

// instructionsBeside returns what the client loads when a tool reads a file below the project.
func (c *handler) instructionsBeside(path string) []engine.Action {
	in := hook.NewInstructions(&Profile, c.Dirs)
	for _, dir := range hook.WithParents(filepath.Dir(path)) {
		if dir == c.project || !fsys.Within(dir, c.project) {
			break
		}
		addInstructions(in, dir)
	}
	return in.Actions
}

func addInstructions(in *hook.Instructions, dir string) {
	in.Add(dir, instructionNames)
	if clientDir := filepath.Join(dir, ".claude"); fsys.IsDir(clientDir) {
		in.Add(clientDir, clientDirNames)
	}
}

// skillFiles returns what the client loads for a skill or a slash command.
func (c *handler) skillFiles(name string) []engine.Action {
	name = strings.ReplaceAll(strings.TrimPrefix(name, "/"), ":", "/")
	if !filepath.IsLocal(name) {
		return nil
	}
	dirs := []string{userDir(c.Dirs)}
	for _, dir := range hook.WithParents(filepath.Clean(c.project)) {
		dirs = append(dirs, filepath.Join(dir, ".claude"))
	}
	paths := hook.SkillFiles([]string{filepath.Base(name)}, dirs)
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, "commands", name+".md"))
	}
	in := hook.NewInstructions(&Profile, c.Dirs)
	for _, path := range paths {
		in.AddFile(path)
		// Unlike an import, a mention in these files starts at the working directory.
		text, _ := fsys.Read(path)
		in.AddImports(path, c.event.Cwd, text, hook.MaxImportDepth-1)
	}
	return in.Actions
}

// newImports returns what text would import, if a tool is about to write it to an instruction file.
func (c *handler) newImports(path, text string) []engine.Action {
	if !instructionNames.Has(filepath.Base(path)) && !strings.Contains(path, "/.claude/rules/") {
		return nil
	}
	in := hook.NewInstructions(&Profile, c.Dirs)
	in.AddImports(path, filepath.Dir(path), text, 0)
	return in.Actions
}

func (c *handler) instructionsMark() hook.InstructionsMark {
	return hook.InstructionsMark{Agent: &Profile, Dirs: c.Dirs, Session: c.event.Session}
}

// markInstructions notes whether the instructions hold a secret. The client loads them anew for each SessionStart.
func (c *handler) markInstructions() error {
	d, err := c.decide(c.instructions()...)
	if err != nil || d.Verdict == rules.None {
		c.instructionsMark().Clear()
		return err
	}
	return c.instructionsMark().Set(d.Match)
}
