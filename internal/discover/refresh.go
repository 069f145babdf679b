package discover

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/words"
)

// virtualEnvDirs are the directories that Python fills in a virtual environment.
const virtualEnvDirs words.List = "bin include lib lib64 share"

// refresh lists a directory again, unless it is as it was.
func (t *tree) refresh(d *dir) {
	id, now, err := t.identify(d.path)
	if err == nil && now != untrusted && now == d.stamp {
		return
	}
	entries, err := fsys.List(d.path, -1)
	if os.IsPermission(err) {
		// Taking a directory's permissions away must not make guard forget what is in it.
		d.stamp, d.closed = untrusted, true
		return
	}
	if isGone := errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR); err != nil && !isGone {
		d.stamp = untrusted // Nor must a passing fault of the disk or the network.
		return
	}
	old := *d
	d.id, d.stamp = id, now
	t.sortEntries(d, entries)
	// Busy directories such as /tmp change all the time, and rarely in a way worth saving.
	matters := d.id != old.id || d.files != old.files || d.denied != old.denied
	d.fresh = matters || fsys.Within(d.path, t.root) && *d != old
}

// sortEntries sets the subdirs, files and denied of d.
func (t *tree) sortEntries(d *dir, entries []fs.DirEntry) {
	var subdirs, files, denied []string
	hasLists := len(t.policy.DenyLists()) > 0
	for _, e := range entries {
		name := e.Name()
		isPlain := e.IsDir() || e.Type().IsRegular()
		if hasLists && isPlain && t.policy.Denied(join(d.path, name), e.IsDir()).Kind != policy.None {
			denied = append(denied, name)
		}
		if e.IsDir() && !policy.Dependency(name) {
			subdirs = append(subdirs, name)
		} else if e.Type()&^(fs.ModeSymlink|fs.ModeNamedPipe) == 0 && t.policy.Classify(name) != policy.Ordinary {
			files = append(files, name)
		}
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if d.path != t.root && has("CACHEDIR.TAG") {
		subdirs = nil
	} else if has("pyvenv.cfg") {
		subdirs = slices.DeleteFunc(subdirs, virtualEnvDirs.Has)
	}
	d.subdirs = strings.Join(subdirs, "/")
	d.files = strings.Join(files, "/")
	d.denied = strings.Join(denied, "/")
}
