package undo

import (
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/words"
)

// A scope decides which paths are worth keeping. It remembers what it finds, because the call goes on
// to remove the evidence. It is not safe for concurrent use.
type scope struct {
	project, home, state string // without symlinks
	tempDir              string

	dirs    map[string]*dirInfo
	indexes map[string]*git.Index // by the top of the work tree
	inUse   map[string]bool       // the programs' own directories in which the call has opened a database
}

// maxDirs bounds the memory of a scope. A tree is removed one directory after another, so forgetting costs little.
const maxDirs = 10_000

// A dirInfo is what a directory's place says about the files in it.
type dirInfo struct {
	top     string // the work tree that it is in, or ""
	inGit   bool   // it is a .git directory, or below one
	ignored bool   // nothing in it is kept
	cache   bool   // it is a dependency tree or a cache, or below one: only tracked files are kept
	output  bool   // it is a build's output directory, or below one: only tracked files and databases are kept
	// doubtful means that only a [generated.Doubtful] name makes it output.
	doubtful bool
}

func newScope(dirs policy.Dirs, project, tempDir string) *scope {
	s := &scope{project: project, dirs: map[string]*dirInfo{}, indexes: map[string]*git.Index{}}
	s.inUse = map[string]bool{}
	s.home, _ = fsys.Resolve(dirs.Home)
	s.state, _ = fsys.Resolve(dirs.State)
	if filepath.IsAbs(tempDir) {
		s.tempDir, _ = fsys.Resolve(tempDir)
	}
	return s
}

// split returns the directory and the name of a clean absolute path.
func split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 1)], path[i+1:]
}

func (s *scope) dir(path string) *dirInfo {
	if info, known := s.dirs[path]; known {
		return info
	}
	if path == "/" {
		return new(dirInfo)
	}
	parent, name := split(path)
	info := *s.dir(parent)
	const notKept words.List = "/dev /proc /sys /run /var/run /var/cache /var/log /var/lib/apt/lists " +
		"/tmp /var/tmp /private/tmp /private/var/tmp /private/var/folders"
	switch {
	case path == s.state:
		info = dirInfo{ignored: true}
	case path == s.project && !notKept.Has(path), path == s.home, path == "/run/media":
		// These count wherever they are, even in a temporary directory.
		info = dirInfo{top: s.workTreeAt(path, info.top)}
	case notKept.Has(path), path == s.tempDir && !fsys.Within(path, s.project):
		info.ignored = true
	case info.ignored || info.inGit:
	case name == ".git":
		info.inGit = true
	default:
		s.classify(&info, path, name)
	}
	if len(s.dirs) >= maxDirs {
		clear(s.dirs)
	}
	s.dirs[path] = &info
	return &info
}

// classify changes info, which describes the parent of an ordinary directory, to describe that directory.
func (s *scope) classify(info *dirInfo, path, name string) {
	switch {
	case info.cache:
	case generated.Cache(name), isDependencyTree(path, name), s.isToolCache(path, name):
		info.cache = true
	default:
		if top := s.workTreeAt(path, ""); top != "" {
			*info = dirInfo{top: top}
		} else if generated.Name(name) && s.inProject(info, path) && !s.tracks(info, path) {
			// A directory called build in which git tracks files holds source.
			info.output, info.doubtful = true, generated.Doubtful(name) && (info.doubtful || !info.output)
		} else if name == "cache" {
			info.doubtful = false
		}
	}
}

func isDependencyTree(path, name string) bool {
	return name != ".hg" && name != ".svn" && policy.DependencyTree(path)
}

// isToolCache reports whether path is a cache that a program keeps among its settings in the home directory.
func (s *scope) isToolCache(path, name string) bool {
	const names words.List = "telemetry logs tmp store .npm"
	isCache := names.Has(name) && (name != "store" || strings.HasSuffix(path, "/pnpm/store"))
	return s.inToolDir(path) && (isCache || strings.HasSuffix(strings.ToLower(name), "cache"))
}

// inToolDir reports whether path is at or below a hidden name in the home directory, and outside the project.
func (s *scope) inToolDir(path string) bool {
	rest, inHome := strings.CutPrefix(path, s.home)
	hidden := strings.HasPrefix(rest, "/.") || strings.HasPrefix(rest, "/Library/")
	return inHome && hidden && (s.project == s.home || !fsys.Within(path, s.project))
}

// workTreeAt returns path if it is the top of a work tree, and otherwise outer.
func (s *scope) workTreeAt(path, outer string) string {
	if _, wasOne := s.indexes[path]; wasOne {
		return path
	}
	if _, err := lstat(path + "/.git"); err == nil {
		return path
	}
	return outer
}

// inProject reports whether names such as build and out have their usual meaning at path.
// Among the user's documents they do not, even if the home directory is a repository.
func (s *scope) inProject(info *dirInfo, path string) bool {
	inRepository := info.top != "" && info.top != s.home
	return inRepository || s.project != s.home && fsys.Within(path, s.project)
}

// index returns the index of the work tree at top, as it was when it was first needed.
func (s *scope) index(top string) *git.Index {
	const maxIndexes = 16
	index := s.indexes[top]
	if index == nil {
		if len(s.indexes) >= maxIndexes {
			clear(s.indexes)
		}
		index = git.ReadIndex(git.Dir(top))
		s.indexes[top] = index
	}
	return index
}

func (s *scope) tracks(info *dirInfo, path string) bool {
	return info.top != "" && s.index(info.top).Tracks(path[len(info.top)+1:])
}

// covers reports whether what is at path is worth keeping, as far as its name tells.
func (s *scope) covers(path string) bool {
	dir, name := split(path)
	info := s.dir(dir)
	switch {
	case info.ignored:
		return path == s.project || path == s.home
	case info.inGit:
		return !strings.HasSuffix(name, ".lock") && !strings.HasPrefix(name, "tmp_")
	case info.output && !info.cache && databaseOf(path) != "":
		return true
	case info.cache, info.output, generated.Name(name) && s.inProject(info, path):
		return s.tracks(info, path)
	}
	return true
}

// isDoubtful reports whether a path that [scope.covers] leaves out may be the user's work all the same.
func (s *scope) isDoubtful(path string) bool {
	dir, name := split(path)
	switch info := s.dir(dir); {
	case info.ignored || info.inGit || info.cache || info.output && !info.doubtful:
		return false
	case generated.Name(name):
		return generated.Doubtful(name)
	default:
		return info.doubtful
	}
}

// isBuiltProgram reports whether the file that was at origin, and is now at path, is a program that a build made.
func (s *scope) isBuiltProgram(origin, path string, st fileStat) bool {
	const smallestProgram = 8 << 10 // Smaller files are cheaper to keep than to look into.
	if st.mode&0o100 == 0 || st.size < smallestProgram {
		return false
	}
	info := s.dir(filepath.Dir(origin))
	return s.inProject(info, origin) && generated.Program(path) && !s.tracks(info, origin)
}

// isRoutine reports whether changing the file at path in that way is a tool's everyday bookkeeping.
func (s *scope) isRoutine(path string, k kind) bool {
	dir, name := split(path)
	if !s.dir(dir).inGit {
		// Programs open their own databases for writing on each run. A file directly in the home directory,
		// such as .bashrc, is the user's.
		isOwn := k == opened && dir != s.home && s.inToolDir(path) && (isDatabase(path) || isJournal(path))
		if isOwn {
			s.inUse[s.programDir(path)] = true
		}
		return isOwn
	}
	const notes words.List = "COMMIT_EDITMSG MERGE_MSG FETCH_HEAD ORIG_HEAD AUTO_MERGE"
	if notes.Has(name) {
		return true
	}
	// git replaces these by a rename, and the reflog has their earlier values.
	isRenamedOver := k == replaced || k == suspected
	return isRenamedOver && (name == "index" || name == "HEAD" || isBranch(path))
}

// programDir returns the one program's directory that a path in a hidden directory of the home belongs to.
func (s *scope) programDir(path string) string {
	parent := s.home
	for _, shared := range [...]string{"/.config", "/.local/share", "/.local/state", "/.var/app"} {
		if fsys.Within(path, s.home+shared) {
			parent += shared
		}
	}
	name, _ := fsys.CutElement(path[len(parent):])
	return parent + "/" + name
}

// isProgramState reports whether path belongs to a program that the call has run, and that looks after it.
// A browser replaces and removes dozens of files in its profile each time.
func (s *scope) isProgramState(path string) bool {
	if len(s.inUse) == 0 || !s.inToolDir(path) {
		return false
	}
	dir := s.programDir(path)
	return s.inUse[dir] && exists(dir)
}

// beforeChange reads a work tree's index if path is that index, or the file that leads to it.
// Afterwards it could no longer tell which files were tracked when the call began.
func (s *scope) beforeChange(path string) {
	for _, ending := range [...]string{"/.git/index", "/.git"} {
		if top, found := strings.CutSuffix(path, ending); found && top != "" && s.dir(top).top == top {
			s.index(top)
		}
	}
}
