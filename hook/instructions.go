package hook

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"guard/internal/agent"
	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/words"
)

// MaxImportDepth is how many imports deep an agent goes.
const MaxImportDepth = 5

const (
	removeSecret = "Take the secret out of that file, and start a new session."
	removeImport = "Remove the @ from that import, in an editor or with a shell command, and start a new session."
)

// Instructions collects the files, such as AGENTS.md or a skill, that an agent sends to the model by itself.
// No tool call shows that and nothing can redact it, so guard stops whatever would make the agent send a secret.
// Each adapter knows where its agent looks.
type Instructions struct {
	Actions []engine.Action // one for each file
	// InResult says that the files come in a tool's result. guard redacts that, so it stops only a protected file.
	InResult bool

	agent *agent.Profile
	dirs  policy.Dirs
	seen  map[string]bool
}

// NewInstructions returns an empty collection for an agent.
func NewInstructions(a *agent.Profile, dirs policy.Dirs) *Instructions {
	return &Instructions{agent: a, dirs: dirs, seen: map[string]bool{}}
}

// Add adds the named files of a directory. A name that ends in a slash stands for all Markdown files below it.
func (in *Instructions) Add(dir string, names words.List) {
	for name := range strings.FieldsSeq(string(names)) {
		if path := filepath.Join(dir, name); strings.HasSuffix(name, "/") {
			in.AddBelow(path, ".md")
		} else {
			in.AddFile(path)
		}
	}
}

// AddBelow adds the files below a directory whose names have a suffix.
func (in *Instructions) AddBelow(dir, suffix string) {
	// The slash makes the walk follow a symlink to the directory. It returns no error, since the function does not.
	_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, suffix) {
			in.AddFile(path)
		}
		return nil
	})
}

// AddSkills adds the skills that [SkillFiles] finds.
func (in *Instructions) AddSkills(names, dirs []string) {
	for _, path := range SkillFiles(names, dirs) {
		in.AddFile(path)
	}
}

// AddFile adds a file, if it exists, and all that it imports.
func (in *Instructions) AddFile(path string) {
	in.attach(engine.Attach{Path: path, Source: in.agent.Title + "'s instructions", Next: removeSecret}, 0)
}

func (in *Instructions) attach(file engine.Attach, depth int) {
	file.Path = filepath.Clean(file.Path)
	if in.seen[file.Path] || depth > MaxImportDepth || !fsys.IsFile(file.Path) {
		return
	}
	in.seen[file.Path] = true
	file.NameOnly = in.InResult
	in.Actions = append(in.Actions, file)
	if in.agent.FollowsImports {
		text, _ := fsys.Read(file.Path)
		in.AddImports(file.Path, filepath.Dir(file.Path), text, depth)
	}
}

// AddImports adds what the text of a file imports by @path. Relative paths start at dir.
// depth is the number of imports that have led to the file.
func (in *Instructions) AddImports(file, dir, text string, depth int) {
	for name := range Mentions(withoutCode(text)) {
		in.attach(engine.Attach{
			Path:   fsys.Abs(name, in.dirs.Home, dir),
			Source: "an import in " + in.dirs.Short(file),
			Next:   removeImport,
		}, depth+1)
	}
}

// withoutCode drops Markdown's fenced blocks and code spans, in which agents see no imports.
func withoutCode(text string) string {
	if !strings.Contains(text, "@") {
		return ""
	}
	var prose strings.Builder
	fenced := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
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

// UpToRepository returns dir and each directory above it in its repository. Outside one, it returns dir alone.
func UpToRepository(dir string) []string {
	dirs := WithParents(filepath.Clean(dir))
	return dirs[:max(slices.Index(dirs, git.WorkTree(dirs[0])), 0)+1]
}

// DirsOnTheWay returns the directories whose instructions an agent loads once a tool uses path: those between the path
// and the top of the repository that it has not loaded at its start. path itself is among them, and may be a file.
func (c *Call) DirsOnTheWay(path string) []string {
	loaded := UpToRepository(c.Dir)
	top := loaded[len(loaded)-1]
	return slices.DeleteFunc(WithParents(filepath.Clean(fsys.Abs(path, c.Dirs.Home, c.Dir))), func(dir string) bool {
		return slices.Contains(loaded, dir) || !fsys.Within(dir, top)
	})
}

// An InstructionsMark records that a session's agent has loaded a secret with its instructions.
// The agent keeps them, and would still send a secret that the user has since taken out. So the session stays blocked.
type InstructionsMark struct {
	Agent   *agent.Profile
	Dirs    policy.Dirs
	Session string
}

const markLifetime = 30 * 24 * time.Hour

func (m InstructionsMark) path() string {
	return filepath.Join(m.Dirs.State, "instructions", fmt.Sprintf("%x", sha256.Sum256([]byte(m.Session))))
}

// Set marks the session. file is the one that holds the secret.
func (m InstructionsMark) Set(file string) error {
	if err := fsys.Prune(filepath.Dir(m.path()), markLifetime); err != nil {
		return err
	}
	return fsys.WriteCache(m.path(), []byte(file))
}

// Clear takes the mark away, if there is one.
func (m InstructionsMark) Clear() { _ = os.Remove(m.path()) }

// Objections returns the objection to any prompt of a marked session, and otherwise nothing.
func (m InstructionsMark) Objections() []engine.Action {
	file, _ := fsys.Read(m.path())
	if file == "" {
		return nil
	}
	return []engine.Action{engine.Objection{
		Rule:    rules.SecretQuoted,
		Subject: file,
		Reason: "in this session, " + m.Agent.Title + " has loaded " + m.Dirs.Short(file) +
			" with a secret in it, and would still send that",
		Next: "Start a new session.",
	}}
}

// Instructions returns an empty collection for the call's agent.
func (c *Call) Instructions() *Instructions { return NewInstructions(c.Agent, c.Dirs) }

// NoteLoaded marks a session that starts with a secret in its instructions, before anybody can take that out.
func (c *Call) NoteLoaded(in *Instructions) {
	_, _ = c.checkLoaded(in) // A start cannot be blocked. The first prompt meets the same error, and is.
}

// checkLoaded returns the objections to going on with a session whose agent has loaded these instructions.
func (c *Call) checkLoaded(in *Instructions) ([]engine.Action, error) {
	mark := InstructionsMark{Agent: c.Agent, Dirs: c.Dirs, Session: c.Session}
	if len(in.Actions) == 0 {
		return mark.Objections(), nil
	}
	e, err := c.Engine()
	if err != nil {
		return nil, err
	}
	d, err := e.Decide(in.Actions...)
	if err != nil || d.Verdict == rules.None {
		return mark.Objections(), err
	}
	return in.Actions, mark.Set(d.Match)
}
