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
// each command. So a call searches only its shallowest directories and its active ones, and takes the rest from
// an index. The active directories are where a secret file is likely to appear next: the repositories that were
// used last, and the directories that hold them. The index is made when it is first needed, and renewed after calls.

const (
	// nearHomeDirs and activeHomeDirs are how many directories of each kind a call searches.
	nearHomeDirs, activeHomeDirs = 192, 64
	// indexLife is the age at which the index is renewed after a call.
	indexLife = 20 * time.Second
	// maxIndexAge is the age at which it is renewed before one, as on the first call of a day.
	maxIndexAge = time.Hour
)

// A Home finds the secret files that are anywhere under the home directory.
type Home struct {
	Policy *policy.Policy
	Git    git.Runner

	stale bool // Secrets has used an index that is older than indexLife
}

// Secrets returns the secret files under the home directory that are outside the projects, sorted by path.
// In a large home directory, it misses one that is newer than the index, deep, and in no active directory.
func (h *Home) Secrets(projects []string) []policy.Match {
	var index homeIndex
	t := h.tree("near:", nearHomeDirs, projects)
	t.afterLimit = func() {
		index = h.index()
		t.visitActive(index.active)
	}
	found := h.search(t)
	for _, path := range index.secrets {
		if class := h.Policy.Classify(filepath.Base(path)); class != policy.Ordinary {
			found = append(found, policy.ProjectFile(path, class))
		}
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

// index returns the index, which it makes if there is none that is recent enough.
func (h *Home) index() homeIndex {
	text, _ := fsys.ReadUpTo(h.indexPath(), math.MaxInt64)
	index, isWhole := decodeHomeIndex(text)
	info, err := os.Stat(h.indexPath())
	if err != nil || !isWhole || time.Since(info.ModTime()).Abs() > maxIndexAge {
		return h.makeIndex()
	}
	h.stale = time.Since(info.ModTime()).Abs() > indexLife
	return index
}

func (h *Home) makeIndex() (index homeIndex) {
	t := h.tree("all:", MaxProjectDirs, nil)
	for _, m := range h.search(t) {
		index.secrets = append(index.secrets, m.Path)
	}
	index.active = t.activeDirs()
	_ = fsys.WriteCache(h.indexPath(), index.encode()) // Without an index, the next call is only slower.
	return index
}

// tree returns a search of up to limit directories, shallowest first, that does not enter the projects.
// name tells its cache from that of another search of the home directory.
func (h *Home) tree(name string, limit int, projects []string) *tree {
	home, _ := fsys.Resolve(h.Policy.Home)
	t := &tree{policy: h.Policy, root: home, cacheName: name + home, limit: limit, git: h.Git, isHome: true}
	t.skips = func(path string) bool { return slices.Contains(projects, path) }
	return t
}

func (h *Home) search(t *tree) []policy.Match {
	home := t.root
	if home == "/" {
		return nil
	}
	found, _ := t.secrets() // Only the search of a whole project can fail.
	return slices.DeleteFunc(found, func(m policy.Match) bool {
		// A hidden directory is some tool's own, and the tool has to read its keys there. The table of stores
		// says which of those to protect, and who gets them.
		inHiddenDir := strings.HasPrefix(filepath.Dir(m.Path), home+"/.")
		return inHiddenDir && !m.Class.IsDotenv() && m.Class != policy.Listed || h.Policy.InStore(m.Path)
	})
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
	if t.cutShort && t.afterLimit != nil {
		t.afterLimit()
	}
}

// isRemote reports whether dir is on a network file system or a FUSE one, such as a cloud drive.
// Searching one could take hours. The numbers are Linux's; see statfs(2).
func isRemote(dir string) bool {
	const nfs, cifs, smb2, fuse = 0x6969, 0xff534d42, 0xfe534d42, 0x65735546
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && slices.Contains([]uint64{nfs, cifs, smb2, fuse}, uint64(fs.Type))
}
