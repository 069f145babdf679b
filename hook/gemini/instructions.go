package gemini

import (
	"cmp"
	"path/filepath"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/words"
)

// instructions returns the files that Gemini has loaded for the session.
func instructions(c *hook.Call, e event) *hook.Instructions {
	in := c.Instructions()
	dirs := append(hook.UpToRepository(c.Dir), c.Dirs.AgentDir(&Profile))
	if filepath.IsAbs(e.Transcript) {
		memory := filepath.Join(e.Transcript, "../../memory")
		in.Add(memory, "MEMORY.md")
		dirs = append(dirs, memory)
	}
	addInstructions(c, in, dirs)
	return in
}

// loadingTools have Gemini add to their result the instructions of the directories on the way to their path.
const loadingTools words.List = "read_file write_file replace list_directory"

// instructionsOnTheWay returns what Gemini would add to the result of a tool's call.
func instructionsOnTheWay(c *hook.Call, input hook.Fields) []engine.Action {
	if !loadingTools.Has(c.Tool) {
		return nil
	}
	in := c.Instructions()
	in.InResult = true
	addInstructions(c, in, c.DirsOnTheWay(cmp.Or(input.Text("file_path"), input.Text("dir_path"), ".")))
	return in.Actions
}

func addInstructions(c *hook.Call, in *hook.Instructions, dirs []string) {
	if len(dirs) == 0 { // Most tool calls reach no new directory, and need not read the settings.
		return
	}
	names := []string{"GEMINI.md"}
	for _, dir := range [...]string{c.Dirs.AgentDir(&Profile), filepath.Join(c.Dir, ".gemini")} {
		names = append(names, readSettings(filepath.Join(dir, settingsName)).Context.FileName...)
	}
	for _, dir := range dirs {
		for _, name := range names {
			in.AddFile(filepath.Join(dir, name))
		}
	}
}
