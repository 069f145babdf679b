package gemini

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/rules"
)

// withoutProtectedFiles takes the protected files out of the result of a search, and reports whether there were any.
// Gemini searches with ripgrep, git grep, grep or its own code, and no one pattern would leave a file out of them all.
//
// After a line that counts the matches, a result has either one file's name on each line, or parts such as:
//
//	---
//	File: src/a.js
//	L12: the text
func withoutProtectedFiles(c *hook.Call, result json.RawMessage) (json.RawMessage, bool, error) {
	var text string
	if err := json.Unmarshal(result, &text); err != nil {
		return nil, false, hook.InputError(err)
	}
	e, err := c.Engine()
	if err != nil {
		return nil, false, err
	}
	input, _ := hook.ParseFields(c.Input) // BeforeTool has blocked a call whose input cannot be read.
	root := e.Abs(cmp.Or(input.Text("dir_path"), "."))
	isProtected := func(name string) bool {
		if !filepath.IsAbs(name) {
			name = filepath.Join(root, name)
		}
		d, err := e.Decide(engine.Read{Path: name})
		return err != nil || d.Verdict != rules.None
	}

	namesOnly := string(input["names_only"]) == "true"
	_, matches, _ := strings.Cut(text, "\n")
	var kept strings.Builder
	inProtected, found := false, false
	for line := range strings.Lines(matches) {
		if name, startsFile := strings.CutPrefix(line, "File: "); startsFile || namesOnly {
			inProtected = isProtected(strings.TrimSuffix(name, "\n"))
			found = found || inProtected
		}
		if !inProtected {
			kept.WriteString(line)
		}
	}
	if !found {
		return result, false, nil
	}
	return hook.Quote("Matches outside protected files:\n" + kept.String()), true, nil
}
