package copilot

import (
	"path/filepath"
	"strings"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/words"
)

// instructionNames are what Copilot loads from a directory of the repository. It also takes other agents' files.
const instructionNames words.List = "AGENTS.md CLAUDE.md GEMINI.md .claude/CLAUDE.md .claude/rules/ " +
	".github/copilot-instructions.md .github/instructions/"

// instructions returns the files that Copilot has loaded for the session.
func instructions(c *hook.Call) *hook.Instructions {
	in := c.Instructions()
	in.Add(c.Dirs.AgentDir(&Profile), "copilot-instructions.md instructions/")
	for _, dir := range hook.UpToRepository(c.Dir) {
		in.Add(dir, instructionNames)
	}
	for dir := range strings.SplitSeq(c.Getenv("COPILOT_CUSTOM_INSTRUCTIONS_DIRS"), ",") {
		if dir = strings.TrimSpace(dir); dir != "" {
			in.AddBelow(fsys.Abs(dir, c.Dirs.Home, c.Dir), ".instructions.md")
		}
	}
	return in
}

// view decides on reading a file. Copilot then also loads the instructions of the directories on the way to it.
func view(c *hook.Call, path string) (hook.Reply, error) {
	in := c.Instructions()
	for _, dir := range c.DirsOnTheWay(path) {
		in.Add(dir, instructionNames)
	}
	return c.Permit(append([]engine.Action{engine.Read{Path: path}}, in.Actions...)...)
}

// skill decides on the use of a skill, whose text Copilot sends apart from the tool's result.
func skill(c *hook.Call, name string) (hook.Reply, error) {
	dirs := []string{c.Dirs.AgentDir(&Profile), filepath.Join(c.Dirs.Home, ".agents")}
	for _, dir := range hook.UpToRepository(c.Dir) {
		dirs = append(dirs, filepath.Join(dir, ".agents"), filepath.Join(dir, ".claude"), filepath.Join(dir, ".github"))
	}
	in := c.Instructions()
	in.AddSkills([]string{name}, dirs)
	return c.Permit(in.Actions...)
}
