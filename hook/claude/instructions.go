package claude

import (
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"guard/hook"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/words"
)

// The client sends its instruction files to the model by itself, with every file that they import by @path.
// No tool call shows that and nothing can redact it, so guard stops whatever would make the client send a secret.

// instructionNames are the instruction files that the client looks for in a directory.
const instructionNames words.List = "CLAUDE.md CLAUDE.local.md AGENTS.md"

// maxImportDepth is how many imports deep the client goes.
const maxImportDepth = 5

const (
	removeSecret = "Take the secret out of that file, and start a new session."
	removeImport = "Remove the @ from that import, in an editor or with a shell command, and start a new session."
)

// attachments collects the files that the client would send.
type attachments struct {
	*handler
	actions []engine.Action
	seen    map[string]bool
}

func (c *handler) attachments() *attachments {
	return &attachments{handler: c, seen: map[string]bool{}}
}

// instructions returns what the client loads when a session starts.
func (c *handler) instructions() []engine.Action {
	a := c.attachments()
	a.addClientDir(userDir(c.Dirs))
	if filepath.IsAbs(c.event.Transcript) {
		a.addFile(filepath.Join(filepath.Dir(c.event.Transcript), "memory", "MEMORY.md"))
	}
	for dir := range dirAndParents(c.project) {
		a.addDir(dir)
	}
	return a.actions
}

// instructionsBeside returns what the client loads when a tool reads a file below the project.
func (c *handler) instructionsBeside(path string) []engine.Action {
	a := c.attachments()
	for dir := range dirAndParents(filepath.Dir(path)) {
		if dir == c.project || !fsys.Within(dir, c.project) {
			break
		}
		a.addDir(dir)
	}
	return a.actions
}

// skillFiles returns what the client loads for a skill or a slash command.
func (c *handler) skillFiles(name string) []engine.Action {
	name = strings.ReplaceAll(strings.TrimPrefix(name, "/"), ":", "/")
	if !filepath.IsLocal(name) {
		return nil
	}
	a := c.attachments()
	for _, dir := range [...]string{userDir(c.Dirs), filepath.Join(c.project, ".claude")} {
		for _, path := range [...]string{dir + "/commands/" + name + ".md", dir + "/skills/" + name + "/SKILL.md"} {
			a.addFile(path)
			// Unlike an import, a mention in these files starts at the working directory.
			text, _ := fsys.Read(path)
			a.addImports(path, c.event.Cwd, text, maxImportDepth-1)
		}
	}
	return a.actions
}

// newImports returns what text would import, if a tool is about to write it to an instruction file.
func (c *handler) newImports(path, text string) []engine.Action {
	if !instructionNames.Has(filepath.Base(path)) && !strings.Contains(path, "/.claude/rules/") {
		return nil
	}
	a := c.attachments()
	a.addImports(path, filepath.Dir(path), text, 0)
	return a.actions
}

// The client reads its instructions once, so it would still send a secret that the user has since taken out.
// A session that starts with one is therefore marked, and stays blocked.

func (c *handler) staleMarkPath() string { return c.journal().path + ".instructions" }

// markInstructions notes whether the instructions that the client has just loaded hold a secret.
func (c *handler) markInstructions() error {
	d, err := c.decide(c.instructions()...)
	if err != nil || d.Verdict == rules.None {
		_ = os.Remove(c.staleMarkPath()) // There seldom is one.
		return err
	}
	return errors.Join(c.journal().makeDir(), fsys.WriteCache(c.staleMarkPath(), []byte(d.Match)))
}

// staleInstructions objects if the session started with a secret in its instructions.
func (c *handler) staleInstructions() []engine.Action {
	file, _ := fsys.Read(c.staleMarkPath())
	if file == "" {
		return nil
	}
	return []engine.Action{engine.Objection{
		Rule:    rules.SecretQuoted,
		Subject: file,
		Reason: "when this session began, Claude Code loaded " + c.Dirs.Short(file) +
			" with a secret in it, and would still send that",
		Next: "Start a new session.",
	}}
}

func dirAndParents(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir = filepath.Clean(dir); yield(dir) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
		}
	}
}

func (a *attachments) addDir(dir string) {
	for name := range strings.FieldsSeq(string(instructionNames)) {
		a.addFile(filepath.Join(dir, name))
	}
	if clientDir := filepath.Join(dir, ".claude"); fsys.IsDir(clientDir) {
		a.addClientDir(clientDir)
	}
}

// addClientDir adds the instructions in a project's or the user's .claude directory.
func (a *attachments) addClientDir(dir string) {
	a.addFile(filepath.Join(dir, "CLAUDE.md"))
	// The slash makes the walk follow a symlink to the directory. It returns no error, since the function does not.
	_ = filepath.WalkDir(dir+"/rules/", func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".md") {
			a.addFile(path)
		}
		return nil
	})
}

func (a *attachments) addFile(path string) {
	a.add(engine.Attach{Path: path, Source: "Claude Code's instructions", Next: removeSecret}, 0)
}

// add adds a file, if it exists, and all that it imports.
func (a *attachments) add(file engine.Attach, depth int) {
	file.Path = filepath.Clean(file.Path)
	if a.seen[file.Path] || depth > maxImportDepth || !fsys.IsFile(file.Path) {
		return
	}
	a.seen[file.Path] = true
	a.actions = append(a.actions, file)
	text, _ := fsys.Read(file.Path)
	a.addImports(file.Path, filepath.Dir(file.Path), text, depth)
}

// addImports adds what the text of a file imports. Relative paths start at dir.
func (a *attachments) addImports(file, dir, text string, depth int) {
	for name := range hook.Mentions(withoutCode(text)) {
		a.add(engine.Attach{
			Path:   fsys.Abs(name, a.Dirs.Home, dir),
			Source: "an import in " + a.Dirs.Short(file),
			Next:   removeImport,
		}, depth+1)
	}
}

// withoutCode drops Markdown's fenced blocks and code spans, in which the client sees no imports.
func withoutCode(text string) string {
	if !strings.Contains(text, "@") {
		return ""
	}
	var prose strings.Builder
	fenced := false
	for line := range strings.Lines(strings.TrimPrefix(text, bom)) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
			continue
		}
		parts := strings.Split(line, "`")
		for i, part := range parts {
			inSpan := i%2 == 1 && i < len(parts)-1
			if !fenced && !inSpan {
				prose.WriteString(" " + part)
			}
		}
	}
	// An import also counts inside emphasis, a link's text or a quotation.
	return strings.NewReplacer("*@", " @", "_@", " @", "[@", " @", ">@", " @").Replace(prose.String())
}
