package opens

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/atopen"
	"guard/internal/dotenv"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
)

// A note is something that a program was not given at an open.
type note struct {
	kind    noteKind
	file    policy.Match
	program string
	names   string // for placeholders, the variables that had one
}

type noteKind uint8

const (
	refusedRead noteKind = iota
	refusedWrite
	placeholders
	maskedText
	noLogin
)

// note remembers what the call has to be told about a verdict. content is the real file's, for a view.
func (g *Gate) note(c atopen.Case, verdict atopen.Verdict, content string) {
	n := note{file: c.File, program: c.Opener.Name}
	switch {
	case c.File.Kind == policy.State, c.Opener.Name == atopen.Guard:
		return
	case c.Writes:
		n.kind = refusedWrite
	case c.File.Kind == policy.Store, verdict == atopen.WithoutTokens:
		n.kind = noLogin
	case verdict == atopen.Refuse:
		n.kind = refusedRead
	case verdict == atopen.MaskedView:
		n.kind, n.names = placeholders, someOf(dotenv.Placeholders(content))
	case verdict == atopen.MaskedText:
		n.kind = maskedText
	default:
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	isKnown := slices.ContainsFunc(g.notes, func(old note) bool { return old.kind == n.kind && old.file == n.file })
	if isKnown || n.kind == placeholders && n.names == "" {
		return
	}
	g.notes = append(g.notes, n)
	if g.returned {
		for _, text := range g.describe([]note{n}) {
			g.mailbox.Leave(g.address(), atopen.Note{Text: "in the background, " + text})
		}
	}
}

// Add has the call told of something that was withheld without an open.
func (g *Gate) Add(text string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.Contains(g.added, text) {
		return
	}
	g.added = append(g.added, text)
	if g.returned {
		g.mailbox.Leave(g.address(), atopen.Note{Text: "in the background, " + text})
	}
}

// address returns the mailbox's key for the notes to later calls: those of the agent's session, or else of the project.
func (g *Gate) address() string {
	if session := g.call.SessionID(); session != "" {
		return "session:" + session
	}
	return g.project()
}

// projectOf returns the repository that a file is in, or else the call's own project.
func (g *Gate) projectOf(path string) string {
	project := git.WorkTree(filepath.Dir(path))
	if project == "" || project == g.call.Policy.Home {
		return g.project()
	}
	return project
}

// Notes returns what the call's output ends with, whatever its status: the stop, or else what earlier calls have left
// and what was withheld. It is called once, after [Gate.Settle]. tail is the end of the call's own output.
func (g *Gate) Notes(tail string) (texts []string) {
	if g.endingStop != "" {
		return []string{g.endingStop}
	}
	for _, note := range g.mailbox.Collect(g.address()) {
		if !slices.Contains(texts, note.Text) {
			texts = append(texts, note.Text)
		}
	}
	for _, text := range g.endingAdded {
		if !strings.Contains(tail, text) {
			texts = append(texts, text)
		}
	}
	return append(texts, g.describe(g.ending)...)
}

// Saw reports whether a protected path was opened, so that the notes cover it.
func (g *Gate) Saw(m policy.Match) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.notes, func(n note) bool { return n.file.Path == m.Path })
}

// describe returns one text for each kind of note.
func (g *Gate) describe(notes []note) (texts []string) {
	if len(notes) == 0 {
		return nil
	}
	planner := g.sandboxes.Planner()
	for kind := range noLogin + 1 {
		var group []note
		var files []string
		for _, n := range notes {
			if n.kind == kind && g.isDue(n) {
				group, files = append(group, n), append(files, planner.Name(n.file.Path, g.call.Dir))
			}
		}
		if len(group) > 0 {
			texts = append(texts, g.text(group, files))
		}
	}
	return texts
}

// isDue reports whether a note is to be shown. A login is mentioned once in an agent's session.
func (g *Gate) isDue(n note) bool {
	session := g.call.SessionID()
	return n.kind != noLogin || session == "" || g.mailbox.FirstMention(session, n.file.Path)
}

// text describes notes of one kind, about files with the given names.
func (g *Gate) text(group []note, files []string) string {
	first, file := group[0], shell.QuotePath(files[0])
	holds := someOf(files) + " holds secrets"
	pronoun := "it"
	if len(files) > 1 {
		holds, pronoun = someOf(files)+" hold secrets", "them"
	}
	withFile := g.line.Under("--with " + file)
	switch {
	case first.kind == noLogin:
		return fmt.Sprintf("%s found no login in %s, because guard hides it\nif it needs one, ask the user: %s",
			first.program, someOf(files), withFile)
	case first.kind == placeholders:
		var lists []string
		for i, n := range group {
			lists = append(lists, n.names+" in "+files[i])
		}
		return "these were placeholders: " + strings.Join(lists, "; ") + "; to ask the user for them: " + withFile
	case first.kind == maskedText:
		return fmt.Sprintf("%s read %s with the secret values masked", first.program, someOf(files))
	case first.kind == refusedWrite && first.file.Class.IsDotenv():
		return fmt.Sprintf("%s, so %s could not change %s; this can: guard env set --file %s KEY=VALUE",
			holds, first.program, pronoun, file)
	case first.kind == refusedWrite:
		return fmt.Sprintf("%s, so %s could not change %s; to ask the user: %s",
			holds, first.program, pronoun, withFile)
	case strings.HasPrefix(first.program, "docker"):
		return fmt.Sprintf("%s, so Docker could not read %s; list %[2]s in .dockerignore, and build again",
			holds, pronoun)
	case first.file.Class.IsDotenv():
		return fmt.Sprintf("%s, so %s could not read %s; guard env %s shows it masked",
			holds, first.program, pronoun, file)
	}
	return fmt.Sprintf("%s, so %s could not read %s; to ask the user: %s", holds, first.program, pronoun, withFile)
}

// someOf lists the first few names.
func someOf(names []string) string {
	const most = 6
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}
