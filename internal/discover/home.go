package discover

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
)

// A script can walk into any of the user's other projects, but a home directory is too large to search before
// each command. So a call searches only its shallowest directories, where the tops of projects are, and takes
// the rest from an index. The index is made the first time that it is needed, and renewed after calls.

const (
	// nearHomeDirs is how many directories of the home directory each call searches.
	nearHomeDirs = 256
	// indexLife is the age at which the index is renewed.
	indexLife = 20 * time.Second
)

// A Home finds the secret files that are anywhere under the home directory.
type Home struct {
	Policy *policy.Policy
	Git    git.Runner

	stale bool // Secrets has used an index that is older than indexLife
}

// Secrets returns the secret files under the home directory that are outside the projects, sorted by path.
// In a large home directory, it misses a deep one that is newer than the index.
func (h *Home) Secrets(projects []string) []policy.Match {
	found, complete := h.search("near:", nearHomeDirs, projects)
	if !complete {
		found = append(found, h.indexed()...)
	}
	home, _ := fsys.Resolve(h.Policy.Home)
	scope := Scope{Projects: projects}
	found = slices.DeleteFunc(found, func(m policy.Match) bool {
		return scope.InProject(m.Path, home) || h.Policy.Exempt(m.Path)
	})
	slices.SortStableFunc(found, func(a, b policy.Match) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(found, func(a, b policy.Match) bool { return a.Path == b.Path })
}

// Renew makes the index again if [Home.Secrets] found it old. It is for when nobody is waiting.
func (h *Home) Renew() {
	now := time.Now()
	if h.stale && os.Chtimes(h.indexPath(), now, now) == nil { // The new time keeps other calls from doing it too.
		h.makeIndex()
	}
}

func (h *Home) indexPath() string { return filepath.Join(h.Policy.State, "cache", "home") }

// The index is the paths of the secret files, each followed by a NUL, and then indexEnd.
const indexEnd = "."

// indexed returns the secret files in the index, which it makes if there is none.
func (h *Home) indexed() (found []policy.Match) {
	text, _ := fsys.ReadUpTo(h.indexPath(), math.MaxInt64)
	paths := strings.Split(text, "\x00")
	info, err := os.Stat(h.indexPath())
	if err != nil || paths[len(paths)-1] != indexEnd {
		return h.makeIndex()
	}
	h.stale = time.Since(info.ModTime()).Abs() > indexLife
	for _, path := range paths[:len(paths)-1] {
		if class := h.Policy.Classify(filepath.Base(path)); class != policy.Ordinary {
			found = append(found, policy.ProjectFile(path, class))
		}
	}
	return found
}

func (h *Home) makeIndex() []policy.Match {
	found, _ := h.search("all:", MaxProjectDirs, nil)
	var text []byte
	for _, m := range found {
		text = append(append(text, m.Path...), 0)
	}
	_ = fsys.WriteCache(h.indexPath(), append(text, indexEnd...)) // Without an index, the next call is only slower.
	return found
}

// search looks at up to limit directories, shallowest first, and reports whether those were all.
// It does not enter the projects. name tells its cache from that of another search of the home directory.
func (h *Home) search(name string, limit int, projects []string) (found []policy.Match, complete bool) {
	home, _ := fsys.Resolve(h.Policy.Home)
	if home == "/" {
		return nil, true
	}
	t := &tree{policy: h.Policy, root: home, cacheName: name + home, limit: limit, git: h.Git}
	t.skips = func(path string) bool { return slices.Contains(projects, path) }
	t.isHome = true
	found, _ = t.secrets() // Only the search of a whole project can fail.
	return slices.DeleteFunc(found, func(m policy.Match) bool {
		// A hidden directory is some tool's own, and the tool has to read its keys there. The table of stores
		// says which of those to protect, and who gets them.
		inHiddenDir := strings.HasPrefix(filepath.Dir(m.Path), home+"/.")
		return inHiddenDir && !m.Class.IsDotenv() && m.Class != policy.Listed || h.Policy.InStore(m.Path)
	}), !t.cutShort
}

// walkHome walks the home directory's hidden directories last, since they hold tools and not projects.
func (t *tree) walkHome() {
	home := t.listing.at(t.root)
	t.visit(home)
	var visible, hidden []*dir
	for _, d := range t.appendSubdirs(nil, home) {
		if strings.HasPrefix(filepath.Base(d.path), ".") {
			hidden = append(hidden, d)
		} else {
			visible = append(visible, d)
		}
	}
	_, _ = t.walk(visible), t.walk(hidden) // Only the search of a whole project can fail.
}

// isRemote reports whether dir is on a network file system or a FUSE one, such as a cloud drive.
// Searching one could take hours. The numbers are Linux's; see statfs(2).
func isRemote(dir string) bool {
	const nfs, cifs, smb2, fuse = 0x6969, 0xff534d42, 0xfe534d42, 0x65735546
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && slices.Contains([]uint64{nfs, cifs, smb2, fuse}, uint64(fs.Type))
}
