package hook

import (
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/words"
)

// The client itself reads the file behind an @path in a prompt or in its instructions,
// and no tool call shows that. So guard stops whatever would make it do so.

const instructionFiles words.List = "CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md AGENTS.md"

const maxImportDepth = 5 // as in the client

// mentions yields the paths that @path or @"path" in text may stand for.
func mentions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			before, after, ok := strings.Cut(text, "@")
			if text = after; !ok {
				return
			}
			if before != "" && before == strings.TrimRightFunc(before, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.IsPunct(r) }) {
				continue // an address
			}
			line, _, _ := strings.Cut(after[:min(len(after), 4096)], "\n")
			path, quoted := strings.CutPrefix(line, `"`)
			if quoted {
				path, _, _ = strings.Cut(path, `"`)
			} else if fields := strings.Fields(strings.ReplaceAll(line, `\ `, "\x00")); len(fields) > 0 && !unicode.IsSpace(rune(line[0])) {
				path = strings.ReplaceAll(fields[0], "\x00", " ")
			} else {
				continue
			}
			path, _, _ = strings.Cut(path, "#")
			bare := strings.TrimRightFunc(path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			if !yield(path) || bare != path && bare != "" && !yield(bare) {
				return
			}
		}
	}
}

func (c *check) prompt() (*answer, error) {
	for name := range mentions(c.event.Prompt) {
		if path := c.rules.Abs(name, c.event.Cwd); fsys.IsFile(path) {
			if r := c.rules.Attach(path, "the prompt", "Name it without the @. The agent can then use `guard env` on a file of settings."); r.Verdict != rules.None {
				return c.block(r), nil
			}
		}
	}
	if r := c.promptSecrets(); r.Verdict != rules.None {
		return c.block(r), nil
	}
	seen := map[string]bool{}
	r := c.imports(filepath.Join(c.Dirs.Claude, "CLAUDE.md"), 0, seen)
	for dir := c.rules.Project; ; dir = filepath.Dir(dir) {
		if r = stricter(r, c.instructionsIn(dir, seen)); dir == filepath.Dir(dir) {
			return c.block(r), nil
		}
	}
}

// nestedInstructions checks the instructions that the client loads along with a file below the project.
func (c *check) nestedInstructions(path string) (r rules.Result) {
	seen := map[string]bool{}
	for dir := filepath.Dir(filepath.Clean(path)); dir != c.rules.Project && dir != "/" && fsys.Within(dir, c.rules.Project); dir = filepath.Dir(dir) {
		r = stricter(r, c.instructionsIn(dir, seen))
	}
	return r
}

func (c *check) instructionsIn(dir string, seen map[string]bool) (r rules.Result) {
	hasOwn := fsys.IsDir(filepath.Join(dir, ".claude"))
	for name := range strings.FieldsSeq(string(instructionFiles)) {
		if hasOwn || !strings.HasPrefix(name, ".claude/") {
			r = stricter(r, c.imports(filepath.Join(dir, name), 0, seen))
		}
	}
	if !hasOwn {
		return r
	}
	_ = filepath.WalkDir(filepath.Join(dir, ".claude", "rules"), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".md") {
			r = stricter(r, c.imports(path, 0, seen))
		}
		return nil
	})
	return r
}

const removeImport = "Remove the @ from that import, in an editor or with a shell command. If the session began with it, start a new one."

// imports checks a file of instructions and all that it imports.
func (c *check) imports(path string, depth int, seen map[string]bool) rules.Result {
	if path = filepath.Clean(path); seen[path] || depth > maxImportDepth || !fsys.IsFile(path) {
		return rules.Result{}
	}
	seen[path] = true
	if depth == 0 {
		if r := c.rules.Attach(path, "a link in place of the instructions", "Remove that link, and start a new session."); r.Verdict != rules.None {
			return r
		}
	}
	text, _ := fsys.Read(path)
	return c.importsOf(path, text, depth, seen)
}

func (c *check) importsOf(file, text string, depth int, seen map[string]bool) (r rules.Result) {
	for name := range mentions(withoutCode(text)) {
		if path := c.rules.Abs(name, filepath.Dir(file)); r.Verdict == rules.None && fsys.IsFile(path) {
			r = stricter(c.rules.Attach(path, "an import in "+c.Dirs.Short(file), removeImport), c.imports(path, depth+1, seen))
		}
	}
	return r
}

// newImports checks text that a tool is about to write to path.
func (c *check) newImports(path, text string) rules.Result {
	if !instructionFiles.Has(filepath.Base(path)) && !strings.Contains(path, "/.claude/rules/") {
		return rules.Result{}
	}
	return c.importsOf(filepath.Clean(path), text, 0, map[string]bool{})
}

// withoutCode drops Markdown's fenced blocks and code spans, in which the client sees no imports.
func withoutCode(text string) string {
	var prose strings.Builder
	fenced := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		} else if !fenced {
			parts := strings.Split(line, "`")
			for i, part := range parts {
				if i%2 == 0 || i == len(parts)-1 {
					// An import also counts inside emphasis or a link's text.
					prose.WriteString(" " + strings.NewReplacer("*@", " @", "_@", " @", "[@", " @", ">@", " @").Replace(part))
				}
			}
		}
	}
	return prose.String()
}
