// Package sandbox describes what one sandbox allows, in terms that any kernel's back end can apply.
package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// A Plan lists what a sandbox restricts. Its paths are absolute, and only a pin can be a symlink.
// The zero value restricts nothing.
type Plan struct {
	Files    []string // cannot be opened, written or removed
	Dirs     []Dir    // the same for all that is, or comes to be, in them
	Views    []View
	ReadOnly []string
	Writable []string // files that stay writable in a read-only directory
	Pins     []string // directories and symlinks that cannot be moved or removed

	// Programs lists those of Files that are hidden so that they cannot be started.
	Programs []string

	// Fatal lists those of Files whose opener is killed, unless it is a walker.
	// It is only for a back end that has [Capabilities.KillsOpeners].
	Fatal []string

	// Gate, unless nil, decides what an open of Files, or of a file in Dirs, gets in place of EACCES.
	// Only a back end that has [Capabilities.SeesOpens] asks it, and it need not ask about a Dir that is Own.
	Gate Gate

	// Observer, unless nil, is told of what commands are about to destroy, if the back end can see that.
	Observer Observer

	seen     map[string]bool
	pinned   map[string]bool
	resolved map[string]resolution
}

// A Dir is a hidden directory, with as much of its listing as is cheap to show.
type Dir struct {
	Path    string
	Entries []Entry // parents first
	Own     bool    // sealed as guard's state is, not a credential store
}

// An Entry is a file or directory in a [Dir].
type Entry struct {
	Name string // the path from the Dir; "." is the Dir itself
	Type EntryType
}

// An EntryType says how an [Entry] is shown.
type EntryType uint8

const (
	File   EntryType = iota
	Listed           // a directory whose entries follow
	Sealed           // a directory that is too large to show, or cannot be listed
)

// A View is a file that is shown, read-only, with other content.
type View struct{ Path, Content string }

// Each shown entry costs a mount, and stores such as ~/.kube hold large caches.
const (
	maxTopEntries   = 200
	maxLowerEntries = 24
)

// Protect restricts a path as its kind demands.
func (p *Plan) Protect(m policy.Match) {
	switch m.Kind {
	case policy.ReadOnly:
		p.Freeze(m.Path)
	case policy.State:
		p.Seal(m.Path)
	default:
		p.Hide(m.Path, m.Kind != policy.Project) // A project's directories may move; guard follows them.
	}
}

// Hide makes a file or directory, and whatever its symlinks lead to, unreadable.
// If pin is true, the directories around it cannot be moved either.
func (p *Plan) Hide(path string, pin bool) {
	real, info := p.add(path, pin)
	switch {
	case real == "":
	case info == nil: // It cannot be examined now, but its owner could chmod the way open.
		p.Files = append(p.Files, real)
	case info.IsDir():
		p.hideDir(real)
	case info.Mode().IsRegular(), info.Mode()&(fs.ModeSocket|fs.ModeNamedPipe) != 0:
		p.Files = append(p.Files, real)
		p.hideLinks(real, info)
	}
}

// Show makes a file readable, with other content. A named pipe is hidden instead.
func (p *Plan) Show(path, content string, pin bool) {
	real, info := p.add(path, pin)
	switch {
	case info == nil:
	case info.Mode().IsRegular():
		p.Views = append(p.Views, View{Path: real, Content: content})
		p.hideLinks(real, info)
	case info.Mode()&fs.ModeNamedPipe != 0:
		p.Files = append(p.Files, real)
	}
}

// Freeze makes a file or directory read-only, and pins the way to it.
func (p *Plan) Freeze(path string) {
	if real, _ := p.add(path, true); real != "" {
		p.ReadOnly = append(p.ReadOnly, real)
	}
}

// Pin keeps a directory and those around it from being moved.
func (p *Plan) Pin(path string) {
	if p.pinned == nil {
		p.pinned = map[string]bool{}
	}
	for ; path != "/" && !p.pinned[path]; path = filepath.Dir(path) {
		p.pinned[path] = true
		p.Pins = append(p.Pins, path)
	}
}

// Covered reports whether path lies below a hidden directory, which leaves nothing to do for it.
func (p *Plan) Covered(path string) bool {
	return slices.ContainsFunc(p.Dirs, func(d Dir) bool { return path != d.Path && fsys.Within(path, d.Path) })
}

// add resolves a path and pins the symlinks on its way.
// It returns "" for a path that is missing or already in the plan, and no info for one that it may not look at.
func (p *Plan) add(path string, pin bool) (real string, info fs.FileInfo) {
	real, links := p.resolve(path)
	info, err := os.Lstat(real)
	if err != nil && !os.IsPermission(err) {
		return "", nil
	}
	for _, link := range links {
		p.Pin(link)
	}
	if pin || len(links) > 0 {
		p.Pin(filepath.Dir(real))
	}
	if p.seen[real] {
		return "", nil
	}
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	p.seen[real] = true
	return real, info
}

type resolution struct {
	real  string
	links []string
}

// resolve is [fsys.Resolve], remembering the directories that paths share.
func (p *Plan) resolve(path string) (string, []string) {
	r, ok := p.resolved[path]
	if ok || path == "/" {
		return filepath.Join("/", r.real), r.links
	}
	dir, links := p.resolve(filepath.Dir(path))
	r = resolution{real: filepath.Join(dir, filepath.Base(path)), links: links}
	if _, err := os.Readlink(r.real); err == nil {
		r.real, r.links = fsys.Resolve(path)
	}
	if p.resolved == nil {
		p.resolved = map[string]resolution{}
	}
	p.resolved[path] = r
	return r.real, r.links
}

// hideLinks hides a file's hard links in its own directory, which Landlock alone lets a command make.
func (p *Plan) hideLinks(path string, info fs.FileInfo) {
	if info.Sys().(*syscall.Stat_t).Nlink < 2 {
		return
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, e := range entries {
		if other, err := e.Info(); err == nil && os.SameFile(info, other) {
			p.Hide(filepath.Join(filepath.Dir(path), e.Name()), false)
		}
	}
}

// hideDir hides a directory, listing it breadth first while there is room, and hides what its symlinks lead to.
func (p *Plan) hideDir(path string) {
	entries := []Entry{{Name: ".", Type: Sealed}}
	var links []string
	room := maxTopEntries
	for i := 0; i < len(entries); i++ {
		if entries[i].Type != Sealed {
			continue
		}
		listing, err := fsys.List(filepath.Join(path, entries[i].Name), room+1)
		if err == nil && len(listing) <= room {
			entries[i].Type, room = Listed, room-len(listing)
		}
		if i == 0 {
			room = maxLowerEntries
		}
		for _, e := range listing {
			entry := Entry{Name: filepath.Join(entries[i].Name, e.Name()), Type: File}
			if e.IsDir() {
				entry.Type = Sealed
			} else if e.Type()&fs.ModeSymlink != 0 {
				links = append(links, filepath.Join(path, entry.Name))
			}
			if entries[i].Type == Listed {
				entries = append(entries, entry)
			}
		}
	}
	p.Dirs = append(p.Dirs, Dir{Path: path, Entries: entries})
	for _, link := range links {
		// A link from a store to the system's files, or to a directory around the store, is no credential.
		if target, _ := fsys.Resolve(link); !fsys.Within(path, target) && !fsys.Within(target, "/usr") {
			p.Hide(link, true)
		}
	}
}

// Seal hides a directory, such as guard's state, without showing its listing.
func (p *Plan) Seal(path string) {
	if real, _ := p.add(path, true); real != "" {
		p.Dirs = append(p.Dirs, Dir{Path: real, Entries: []Entry{{Name: ".", Type: Sealed}}, Own: true})
	}
}
