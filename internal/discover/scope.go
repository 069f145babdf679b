package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Scope is where to look. All paths are absolute and free of symlinks.
type Scope struct {
	Projects []string // searched whole, with the entries of their parent directories
	Others   []string // directories that a command names
	Holders  []string // directories in which a command names a file; only their own entries are looked at
	Walked   []string // those of Others that a command searches, so that they are searched whole too

	// Contained is true if the commands open only files that they name, and plainly name none outside Projects.
	Contained bool
	// Quick limits the search of a large project to its shallowest directories, those that have had a file with
	// a suspect name, and those that the commands name. It misses a secret file in any other directory that is newer
	// than the last full search, so it is only for commands that cannot open one, and for learning values to redact.
	Quick bool
}

// ScopeOf returns where to look before script runs in dir, in a session with those directories.
// script may be nil.
func ScopeOf(dir string, sessionDirs []string, script *shell.Script) (s Scope) {
	for _, path := range slices.Compact(append([]string{dir}, sessionDirs...)) {
		if path, _ = fsys.Resolve(path); fsys.IsDir(path) && path != "/" || path == dir {
			// The search from the top may not get as far as path: the top can be the home directory.
			s.Projects = append(s.Projects, cmp.Or(git.WorkTree(path), path), path)
		}
	}
	slices.Sort(s.Projects)
	s.Projects = slices.Compact(s.Projects)
	if script == nil {
		return s
	}
	s.Contained = !script.Truncated && !slices.ContainsFunc(script.Commands, mayOpenOthers)
	runsGit := false
	seen := map[string]bool{}
	for _, c := range possibleCommands(script) {
		s.Walked = append(s.Walked, searchedDirs(c)...)
		named := []shell.Word{shell.Literal(c.Dir)}
		if c.Name == "git" && c.Dir != "" { // It opens any file of its repository.
			named, runsGit = append(named, shell.Literal(git.WorkTree(c.Dir))), true
		}
		for _, r := range c.Redirects {
			named = append(named, r.Path)
		}
		for _, w := range slices.Concat(c.Args, c.Env) {
			_, value, _ := w.Cut("=")
			named = append(named, w, value)
		}
		for _, w := range named {
			s.Contained = s.Contained && !slices.Contains(strings.Split(w.Text, "/"), "..")
			if path, ok := c.Path(w); ok && !seen[path] && len(w.Text) < fsys.MaxPath {
				seen[path] = true
				s.add(path)
			}
		}
	}
	s.Quick = s.Contained && !runsGit
	if s.Quick { // A command such as ls or df opens no file in a directory that it names.
		s.Others = nil
	}
	slices.Sort(s.Others)
	slices.Sort(s.Holders)
	s.Others, s.Holders = slices.Compact(s.Others), slices.Compact(s.Holders)
	return s
}

// possibleCommands returns the commands of script, once for each directory that a cd may leave them in.
func possibleCommands(script *shell.Script) []*shell.Command {
	commands := slices.Clip(script.Commands)
	for detour := range script.Detours() {
		commands = append(commands, detour.Commands...)
	}
	return commands
}

// mayOpenOthers reports whether c may open a file that it does not name.
func mayOpenOthers(c *shell.Command) bool {
	unknownFile := slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return !r.Path.Known })
	mayMisplace := c.Guessed || c.Dir == "" || c.Name == "cd" // After a cd that fails, a name means another file.
	if mayMisplace || unknownFile || len(c.Env) > 0 || !shell.AllKnown(c.Args) {
		return true
	}
	return len(c.Args) > 0 && !programs.OpensOnlyNamed(shell.Texts(c.Args))
}

// searchedDirs returns the directories that c names, if it is a program such as grep.
func searchedDirs(c *shell.Command) (dirs []string) {
	if !programs.Searchers.Has(c.Name) {
		return nil
	}
	operands := shell.SearchedFiles(c.Own())
	if len(operands) == 0 && c.Stdin.Text == "" {
		operands = []shell.Word{shell.Literal(".")}
	}
	for _, w := range operands {
		if path, ok := c.Path(w); ok && fsys.IsDir(path) {
			real, _ := fsys.Resolve(path)
			dirs = append(dirs, real)
		}
	}
	return dirs
}

// add has the search look at a path that a command names.
func (s *Scope) add(path string) {
	info, err := os.Stat(path)
	if err != nil || path == os.DevNull {
		return
	}
	real, _ := fsys.Resolve(path)
	isInside := slices.ContainsFunc(s.Projects, func(top string) bool { return fsys.Within(real, top) })
	s.Contained = s.Contained && isInside && real == path
	if info.IsDir() {
		s.Others = append(s.Others, real)
		return
	}
	namedDir, _ := fsys.Resolve(filepath.Dir(path)) // A symlink's own name can be what makes its target secret.
	s.Holders = append(s.Holders, namedDir, filepath.Dir(real))
	if isInside {
		return
	}
	// A .env at the top of another repository may be a symlink to this file, which makes the file secret.
	if top := git.WorkTree(filepath.Dir(real)); top != "" {
		s.Holders = append(s.Holders, top)
	}
}

// InProject reports whether path is in one of the projects, none of which is the home directory.
func (s Scope) InProject(path, home string) bool {
	holds := func(top string) bool { return fsys.Within(path, top) && !fsys.Within(home, top) }
	return slices.ContainsFunc(s.Projects, holds)
}
