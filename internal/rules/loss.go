package rules

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/words"
)

// A loss counts what exists nowhere else.
type loss struct {
	changed, untracked int
	ignored            int // secret or data files that git ignores
	outside            int // files in no repository
	commits, stashes   int
	more               bool // counting stopped early
	files              []string
}

// add counts a file, in one of l's own counters.
func (l *loss) add(counter *int, name string) {
	const named = 3
	if *counter++; len(l.files) < named {
		l.files = append(l.files, name)
	}
}

func (l loss) String() string {
	var parts []string
	for _, part := range [...]struct {
		n    int
		noun string
	}{
		{l.changed, "changed file"}, {l.untracked, "untracked file"}, {l.ignored, "ignored secret or data file"},
		{l.outside, "file"}, {l.commits, "unpushed commit"}, {l.stashes, "stashed change"},
	} {
		if part.n > 0 {
			parts = append(parts, count(part.n, part.noun))
		}
	}
	if l.more && len(parts) == 0 {
		return "files that guard could not count"
	} else if l.more {
		parts = append(parts, "possibly more")
	}
	text := strings.Join(parts, ", ")
	if len(l.files) > 0 {
		text += ": " + strings.Join(l.files, ", ")
	}
	if len(l.files) > 0 && len(l.files) < l.changed+l.untracked+l.ignored+l.outside {
		text += " and others"
	}
	return text
}

func (l loss) any() bool { return l.String() != "" }

// addChange counts a change to a tracked file, unless the next install makes it again.
func (x *check) addChange(l *loss, path string) {
	if !lockFiles.Has(filepath.Base(path)) {
		l.add(&l.changed, x.short(path))
	}
}

// compiled reports a program that a linker made.
func compiled(path string) bool {
	const elf, machO = "\x7fELF", "\xcf\xfa\xed\xfe"
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	start, _ := fsys.ReadUpTo(path, int64(len(elf)))
	return start == elf || start == machO
}

// Names of what a build or an install makes again.
const (
	generatedDirs words.List = "node_modules bower_components dist build out target obj coverage htmlcov tmp temp venv .venv .tox .nox .eggs " +
		"__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .cache .parcel-cache .turbo .next .nuxt " +
		".output .svelte-kit .astro .vite .angular .expo .nyc_output .gradle .dart_tool .terraform .build _build DerivedData Pods " +
		"CMakeFiles .zig-cache zig-out test-results playwright-report storybook-static Caches _cacache _npx"
	generatedEndings words.List = ".pyc .pyo .o .obj .a .so .class .log .tmp .swp .tsbuildinfo .egg-info .orig .rej .pid ~"
	generatedFiles   words.List = ".DS_Store .coverage .eslintcache Thumbs.db nohup.out coverage.out cover.out coverage.xml lcov.info"
	lockFiles        words.List = "package-lock.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb uv.lock poetry.lock Pipfile.lock go.sum " +
		"Cargo.lock Gemfile.lock composer.lock"
	dataDirs    words.List = "data db database pgdata storage uploads media backup backups dumps volumes"
	dataEndings words.List = ".db .sqlite .sqlite3 .duckdb .rdb .dump .sql .tfstate"
)

// generated reports a path that, below root, has the name of build output, a dependency or a cache.
func generated(path, root string) bool {
	rest := strings.TrimPrefix(path, strings.TrimSuffix(root, "/")+"/")
	return slices.ContainsFunc(strings.Split(rest, "/"), func(name string) bool {
		return generatedDirs.Has(name) || generatedFiles.Has(name) || generatedEndings.Any(name, strings.HasSuffix)
	})
}

// precious reports an ignored path that no build makes again.
func (x *check) precious(e git.Entry) bool {
	found := false
	complete := walk(e.Path, func(path string, d fs.DirEntry) {
		name := d.Name()
		found = found || name == ".git" || d.Type().IsRegular() && (dataDirs.Has(filepath.Base(e.Path)) ||
			dataEndings.Any(name, strings.HasSuffix) || x.Policy.Classify(name) != policy.Ordinary && x.judge(path).Kind != policy.None && !x.duplicate(path))
	})
	return found || !complete && dataDirs.Has(filepath.Base(e.Path))
}

// buildOutput is [generated] for an untracked path: a directory called build in which git tracks files holds source.
func (x *check) buildOutput(path, top string) bool {
	if generated(path, filepath.Dir(path)) || lockFiles.Has(filepath.Base(path)) || compiled(path) {
		return true
	}
	if !generated(path, top) {
		return false
	}
	for generated(filepath.Dir(path), top) && filepath.Dir(path) != top {
		path = filepath.Dir(path)
	}
	tracked, ok := x.tracked[path]
	if !ok {
		if tracked = x.repo(top).Tracks(":(literal)" + path); x.tracked == nil {
			x.tracked = map[string]bool{}
		}
		x.tracked[path] = tracked
	}
	return !tracked
}

// addEntry counts a path in the work tree top that is about to be removed.
func (x *check) addEntry(l *loss, e git.Entry, top string) {
	switch {
	case e.Modified():
		x.addChange(l, e.Path)
	case e.Untracked() && !x.duplicate(e.Path) && !x.buildOutput(e.Path, top):
		l.add(&l.untracked, x.short(e.Path))
	case !e.Ignored() || generated(e.Path, top):
	case top == x.Policy.Home:
		// A repository of dotfiles ignores all of the user's documents.
		x.addTree(l, e.Path, nil)
	case x.precious(e):
		l.add(&l.ignored, x.short(e.Path))
	}
}

// A selector says whether a delete takes in a path. Nil takes in all.
type selector func(path string, isDir bool) bool

// maxWalk bounds the entries looked at outside a repository.
const maxWalk = 2_000

// assess counts what removing paths, which exist and are free of symlinks, would lose.
// Unless swept is set, only changes to tracked files count.
func (x *check) assess(paths []string, selects selector, swept bool) (loss, error) {
	var l loss
	byRepo := map[string][]string{}
	for _, path := range paths {
		top := git.WorkTree(path)
		switch gitDir := filepath.Join(top, ".git"); {
		case !swept && top == "":
			continue
		case !swept:
		case top == "":
			x.addTree(&l, path, selects)
			continue
		case path == gitDir || path == top && selects == nil:
			if err := x.addHistory(&l, top); err != nil {
				return l, err
			}
		case fsys.Within(path, gitDir) && words.List("objects refs logs").Has(strings.Split(path[len(gitDir)+1:], "/")[0]):
			x.addTree(&l, path, selects)
		}
		if !fsys.Within(path, filepath.Join(top, ".git")) {
			byRepo[top] = append(byRepo[top], ":(literal)"+path)
		}
	}
	for top, pathspecs := range byRepo {
		entries, err := x.repo(top).Status(git.Files, pathspecs...)
		if err != nil {
			return l, err
		}
		for _, e := range entries {
			// git names the whole of an ignored directory, of which only a part may go.
			parts := []string{e.Path}
			if e.Ignored() && e.IsDir {
				if below := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !fsys.Within(path, e.Path) }); len(below) > 0 {
					parts = below
				}
			}
			for _, e.Path = range parts {
				if (swept || e.Modified()) && (selects == nil || selects(e.Path, e.IsDir)) {
					x.addEntry(&l, e, top)
				}
			}
		}
	}
	return l, nil
}

// addHistory counts what only the repository at top has. A linked work tree has nothing of its own.
func (x *check) addHistory(l *loss, top string) error {
	if info, err := os.Lstat(filepath.Join(top, ".git")); err != nil || !info.IsDir() {
		return err
	}
	commits, err := x.repo(top).Unpushed()
	if err != nil {
		return err
	}
	stashes, err := x.repo(top).Stashes()
	l.commits, l.stashes = l.commits+commits, l.stashes+stashes
	return err
}

// addTree counts the files at and below root, of which git has no copy.
func (x *check) addTree(l *loss, root string, selects selector) {
	complete := walk(root, func(path string, d fs.DirEntry) {
		if d.Type().IsRegular() && (selects == nil || selects(path, false)) {
			l.add(&l.outside, x.short(path))
		}
	})
	l.more = l.more || !complete
}

// walk visits what is at and below root, except what is generated. It reports whether it saw everything.
func walk(root string, visit func(string, fs.DirEntry)) (complete bool) {
	seen := 0
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return err
		case seen > maxWalk:
			return fs.ErrInvalid
		case path == root || !generated(path, filepath.Dir(path)):
			visit(path, d)
		case d.IsDir():
			return fs.SkipDir
		}
		return nil
	})
	return err == nil
}
