package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
)

// A homeIndex is what the last search of the whole home directory found.
type homeIndex struct {
	secrets []string
	active  []activeDir
}

// An activeDir is a directory in which a new secret file, or a new project, is likely to appear.
type activeDir struct {
	path    string
	subdirs string // those that the index covers, as in [dir]
}

// An index is stored as fields that each end in a NUL: the secret files, indexBreak,
// two fields for each active directory, and indexBreak again.
const indexBreak = "\x00.\x00"

func (index homeIndex) encode() []byte {
	var active []string
	for _, d := range index.active {
		active = append(active, d.path, d.subdirs)
	}
	return []byte(strings.Join(index.secrets, "\x00") + indexBreak + strings.Join(active, "\x00") + indexBreak)
}

func decodeHomeIndex(text string) (index homeIndex, isWhole bool) {
	sections := strings.Split(text, indexBreak)
	if len(sections) != 3 {
		return index, false
	}
	index.secrets = strings.FieldsFunc(sections[0], func(r rune) bool { return r == 0 })
	for fields := strings.Split(sections[1], "\x00"); len(fields) >= 2; fields = fields[2:] {
		index.active = append(index.active, activeDir{path: fields[0], subdirs: fields[1]})
	}
	return index, true
}

// activeDirs picks the active directories from a finished search. For each repository, the one used last first,
// they are its top, the directory that holds it, and those in it that have a file with a secret file's name.
func (t *tree) activeDirs() (active []activeDir) {
	add := func(d *dir) {
		entry := activeDir{path: d.path, subdirs: d.subdirs}
		if len(active) < activeHomeDirs && !slices.Contains(active, entry) {
			active = append(active, entry)
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(t.visited), func(d *dir) bool { return d.files == "" })
	for _, top := range t.repositoryTops() {
		if len(active) == activeHomeDirs {
			break
		}
		add(top)
		add(t.listing.at(filepath.Dir(top.path)))
		for _, d := range suspects {
			if fsys.Within(d.path, top.path) {
				add(d)
			}
		}
	}
	return active
}

// repositoryTops returns the outermost repositories that the search has visited, the one used last first.
// It leaves out the home directory's hidden directories, which hold tools.
func (t *tree) repositoryTops() (tops []*dir) {
	usedAt := map[*dir]int64{}
	isOutside := map[string]bool{t.root: true} // the directories that are in no repository
	for _, d := range t.visited {              // Parents come first.
		if !isOutside[filepath.Dir(d.path)] || strings.HasPrefix(d.path, t.root+"/.") {
			continue
		}
		// git replaces its index by a rename, which changes the time of .git.
		if info, err := os.Lstat(join(d.path, ".git")); err == nil {
			tops, usedAt[d] = append(tops, d), info.ModTime().UnixNano()
		} else {
			isOutside[d.path] = true
		}
	}
	slices.SortStableFunc(tops, func(a, b *dir) int { return cmp.Compare(usedAt[b], usedAt[a]) })
	return tops
}

// visitActive visits the active directories, and walks the subdirectories that they have gained since the index.
func (t *tree) visitActive(active []activeDir) {
	var gained []*dir
	for _, a := range active {
		if t.leavesOut(a.path) {
			continue
		}
		d := t.listing.at(a.path)
		t.visit(d)
		if d.subdirs == a.subdirs {
			continue
		}
		known := map[string]bool{}
		for name := range names(a.subdirs) {
			known[name] = true
		}
		for _, sub := range t.appendSubdirs(nil, d) {
			if !known[filepath.Base(sub.path)] {
				gained = append(gained, sub)
			}
		}
	}
	t.limit = len(t.visited) + nearHomeDirs
	_ = t.walk(gained) // Only the search of a whole project can fail.
}
