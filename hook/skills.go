package hook

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
)

// SkillFiles returns the SKILL.md of each skill that has one of the names. It searches the "skills" directory in each
// of dirs, at any depth. Agents call a skill by its directory's name or by the one in its front matter, so both count.
func SkillFiles(names, dirs []string) []string {
	if len(names) == 0 {
		return nil
	}
	s := skillSearch{names: map[string]bool{}, followed: map[link]bool{}}
	for _, name := range names {
		s.names[strings.ToLower(name)] = true
	}
	for _, dir := range dirs {
		s.search(filepath.Join(dir, "skills"))
	}
	return s.found
}

type skillSearch struct {
	names    map[string]bool // in lower case
	followed map[link]bool   // so that a loop of symlinks ends
	found    []string
}

// A link is a symlink, as far as it matters to the search. A second link to one skill may give it a wanted name.
type link struct {
	target        string
	hasWantedName bool
}

// search follows symlinks, which is how users share one skill between agents.
func (s *skillSearch) search(dir string) {
	entries, _ := os.ReadDir(dir) // The agent cannot load what guard cannot list.
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.EqualFold(entry.Name(), "SKILL.md"):
			text, _ := fsys.Read(path)
			if s.wants(filepath.Base(dir)) || s.wants(declaredName(text)) {
				s.found = append(s.found, path)
			}
		case entry.Name() == ".git", entry.Name() == "node_modules":
		case entry.IsDir():
			s.search(path)
		case entry.Type() == fs.ModeSymlink:
			target, _ := fsys.Resolve(path)
			if l := (link{target, s.wants(entry.Name())}); !s.followed[l] {
				s.followed[l] = true
				s.search(path)
			}
		}
	}
}

func (s *skillSearch) wants(name string) bool { return s.names[strings.ToLower(name)] }

// declaredName returns the name in a skill's front matter, or "".
func declaredName(text string) string {
	_, rest, _ := strings.Cut(text, "\nname:")
	// YAML lets the value start on the next line, or after the mark of a block.
	value, _, _ := strings.Cut(strings.TrimLeft(rest, " \t\r\n>|-"), "\n")
	value, _, _ = strings.Cut(value, " #")
	return strings.Trim(value, " \t\r\"'")
}
