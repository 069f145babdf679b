package undo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/sandbox"
)

// A Restorer brings back what calls destroyed. It removes nothing for good: what it replaces goes into a record
// of its own, and a file that it cannot keep there is left as it is.
type Restorer struct {
	Store *Store
	// Options describe the run of guard undo itself.
	Options Options
	// Paths, unless empty, limit the restore to what is at or below them.
	Paths []string
	// To, unless empty, is a directory without symlinks that gets the files, instead of their own places.
	To string
	// Confined says that a command in a sandbox is asking. Nothing is then written that it could not write itself,
	// except a secret file to its own path.
	Confined bool

	// WriteSecret replaces a file with secret content, which running sandboxes must not see.
	WriteSecret func(path string, content []byte, perm fs.FileMode) error
	// Progress, unless nil, is called before each path.
	Progress func(done, total int)
}

// A Result is what a restore has done.
type Result struct {
	Paths    []string  // what was brought back, without directories that were only made again
	Dirs     int       // the number of those
	InPlace  int       // how many paths were as before the call already
	Aside    []string  // the new names of directories that were in the way
	Failures []Failure // what could not be brought back
	Replaced string    // the ID of the record of what was replaced, or "" if nothing was
	// MovedOn has the .git directories whose branches and index were left alone, because git has moved them since.
	MovedOn []string
}

// A Failure is a path that could not be brought back.
type Failure struct {
	Path string
	Err  error
}

// A restore is one run of a [Restorer].
type restore struct {
	*Restorer
	*history
	call      *Call
	protected *Protected
	recorder  *Recorder
	result    Result

	pending map[fileID]*item // the moved items that have not gone back yet
	inUse   map[*item]error  // the items that are part of a database which a program is using
	dirs    []*entry         // the directories whose mode and time are set at the end
}

func (r *Restorer) start(c *Call) *restore {
	x := &restore{
		Restorer:  r,
		history:   readHistory(c, r.Paths),
		call:      c,
		protected: NewProtected(r.Options.Policy, r.Options.Protected()),
		pending:   map[fileID]*item{},
		inUse:     map[*item]error{},
	}
	if ended := c.Summary().Ended; r.To == "" && len(r.Paths) == 0 && ended != 0 {
		x.result.MovedOn = x.leaveLaterCommits(ended)
	}
	if r.To == "" {
		databases := openDatabases{}
		for _, it := range x.items {
			if err := databases.check(it.path); err != nil {
				x.inUse[it] = err
			}
		}
	}
	return x
}

// Restore brings back what a call destroyed. If it is killed, running it again completes it.
func (r *Restorer) Restore(c *Call) (Result, error) {
	unlock, err := fsys.Lock(r.Store.dir)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	defer c.hold()()

	x := r.start(c)
	x.followMoves(x.startRecorder())
	for i, it := range x.items {
		if r.Progress != nil {
			r.Progress(i, len(x.items))
		}
		x.fail(it.path, x.restoreItem(it))
	}
	for _, e := range slices.Backward(x.dirs) { // Children come first, since a mode can shut the way to them.
		x.fail(e.path, x.finishDir(e))
	}
	x.recorder.Close()
	if _, err := r.Store.Call(x.recorder.call.ID); err == nil {
		x.result.Replaced = x.recorder.call.ID
	}
	return x.result, nil
}

func (x *restore) fail(path string, err error) {
	if err != nil {
		x.result.Failures = append(x.result.Failures, Failure{Path: path, Err: err})
	}
}

// startRecorder begins the record of what is replaced. It continues that of an interrupted restore of the same call,
// and returns the moves in it.
func (x *restore) startRecorder() (earlier []*entry) {
	r := x.Store.Record(x.Options)
	x.recorder = r
	r.lock() // Nothing else uses this recorder.
	r.mu.Unlock()
	r.everything, r.protected, r.call.Undoes = true, x.protected, x.call.ID

	calls, _ := x.Store.Calls()
	for c := range calls {
		if c.ID <= x.call.ID {
			break
		}
		if c.Undoes != x.call.ID || !c.Interrupted() || r.attach(*c, nil) != nil {
			continue
		}
		_ = os.RemoveAll(c.file(partialName))
		r.held = sizeOfTree(c.dir)
		for e := range c.entries {
			if e.kind == moved {
				earlier = append(earlier, &e)
				r.origins[e.id], r.movedDir = e.path, r.movedDir || e.isDir()
			}
		}
		break
	}
	return earlier
}

// followMoves finds the items that have moved. earlier are the moves of an interrupted restore.
func (x *restore) followMoves(earlier []*entry) {
	if x.To != "" {
		return
	}
	x.followEdits(earlier)
	x.moves = append(x.moves, earlier...)
	for _, it := range x.items {
		if it.move != nil && x.inUse[it] == nil {
			x.pending[it.id] = it
		}
	}
}

// target returns where an item is to be written.
func (x *restore) target(it *item) string {
	switch {
	case x.To == "":
		return it.path
	case fsys.Within(it.path, x.call.Project):
		return filepath.Join(x.To, it.path[len(x.call.Project):])
	}
	return filepath.Join(x.To, it.path)
}

func (x *restore) isSecret(e *entry) bool {
	return e.has(secret) || e.isRegular() && x.protected.holdsSecret(e.path)
}

var (
	errProtected   = errors.New("guard protects that path, so only the user can restore it, in a terminal")
	errSecretStays = errors.New("it is a secret file, which goes back only to where it was")
)

// mayWrite returns an error unless the restore may change what is at path.
// ownSecret says that a secret file is going back to its place.
func (x *restore) mayWrite(path string, ownSecret bool) error {
	for _, kind := range x.protected.kinds(path) {
		switch {
		case kind == policy.State:
			return errors.New("that is guard's own state")
		case kind == policy.None, !x.Confined, ownSecret && kind != policy.ReadOnly:
		case kind == policy.Project && !exists(path): // A command can make a new .env.
		default:
			return errProtected
		}
	}
	return nil
}

// mayMove returns an error unless the restore may take away what is at path.
func (x *restore) mayMove(path string) error {
	if x.Confined && x.protected.pinned[path] {
		return errProtected
	}
	return x.mayWrite(path, false)
}

func exists(path string) bool {
	_, err := lstat(path)
	return err == nil
}

func (x *restore) restoreItem(it *item) (err error) {
	if err := x.inUse[it]; err != nil {
		return err
	}
	changed := false
	if it.move != nil && x.To == "" {
		if changed, err = x.moveBack(it); err != nil {
			return err
		}
	}
	if it.content != nil {
		e := *it.content
		written, err := x.putBack(&e, x.target(it))
		if err != nil {
			return err
		}
		if written && e.isDir() && !changed {
			x.result.Dirs++
			return nil
		}
		changed = changed || written
	}
	if changed {
		x.result.Paths = append(x.result.Paths, x.target(it))
	} else if it.content != nil || x.To == "" {
		x.result.InPlace++
	}
	return nil
}

// moveBack returns a moved item to its path, and reports whether it had to.
func (x *restore) moveBack(it *item) (bool, error) {
	defer delete(x.pending, it.id)
	switch now := x.locate(it); {
	case now == it.path, now == "" && (it.content != nil || exists(it.path)):
		return false, nil
	case now == "":
		return false, errors.New("it was moved, and has been removed or moved again since")
	default:
		if err := errors.Join(x.mayMove(now), x.mayWrite(it.path, false)); err != nil {
			return false, rootCause(err)
		}
	}
	to, err := openParent(it.path, 0o777)
	if err != nil {
		return false, err
	}
	defer unix.Close(to.Dir)
	if err := x.clear(to); err != nil {
		return false, err
	}
	now := x.locate(it) // It may have been in the directory that was in the way.
	if now == "" {
		return false, fs.ErrNotExist
	}
	from, err := openParent(now, 0)
	if err != nil {
		return false, err
	}
	defer unix.Close(from.Dir)
	if err := x.removeStaleJournals(it.move, it.path); err != nil {
		return false, err
	}
	return true, x.rename(from, to)
}

// rename moves a file or directory to a free name, and records that.
func (x *restore) rename(from, to sandbox.Place) error {
	st, err := statAt(from.Dir, from.Name)
	if err != nil {
		return err
	}
	if err := x.recorder.move(from, to.Path, st); err != nil {
		return cannotKeep(err)
	}
	x.moves = append(x.moves, &entry{kind: moved, fileStat: st, from: from.Path, to: to.Path})
	return unix.Renameat(from.Dir, from.Name, to.Dir, to.Name)
}

func cannotKeep(cause error) error {
	return fmt.Errorf("what is there now could not be kept (%w), so use --to", rootCause(cause))
}

// clear frees a name. A file is kept and removed. A directory, or something that has yet to move back, is renamed.
func (x *restore) clear(p sandbox.Place) error {
	st, err := statAt(p.Dir, p.Name)
	if err != nil {
		return nil
	}
	if err := x.mayMove(p.Path); err != nil {
		return err
	}
	if !st.isDir() && x.pending[st.id] == nil {
		if err := x.recorder.keep(p, removed); err != nil {
			return cannotKeep(err)
		}
		return unix.Unlinkat(p.Dir, p.Name, 0)
	}
	aside := p
	for n := 1; exists(aside.Path); n++ {
		const longestName = 200
		aside.Name = p.Name[:min(len(p.Name), longestName)] + ".before-undo-" + strconv.Itoa(n)
		aside.Path = filepath.Join(filepath.Dir(p.Path), aside.Name)
	}
	if x.pending[st.id] == nil {
		x.result.Aside = append(x.result.Aside, aside.Path)
	}
	return x.rename(p, aside)
}

// isInPlace reports whether what is at path, which now describes, is what an entry kept.
func (x *restore) isInPlace(e *entry, path string, now fileStat) bool {
	switch {
	case now.mode != e.mode || x.pending[now.id] != nil:
		return false
	case e.isSymlink():
		target, _ := os.Readlink(path)
		return target == e.to
	}
	return e.isDir() || e.call.sameContent(e, path, now)
}

// putBack makes path what an entry kept, and reports whether it had to.
func (x *restore) putBack(e *entry, path string) (bool, error) {
	isSecret := x.isSecret(e)
	if isSecret && x.To != "" {
		return false, errSecretStays
	}
	now, err := lstat(path)
	if err == nil && x.isInPlace(e, path, now) {
		return false, x.removeStaleJournals(e, path)
	}
	if err := x.mayWrite(path, e.has(secret)); err != nil {
		return false, err
	}
	dirPerm := uint32(0o777)
	if isSecret {
		dirPerm = 0o700
	}
	p, err := openParent(path, dirPerm)
	if err != nil {
		return false, err
	}
	defer unix.Close(p.Dir)
	if now.isDir() != e.isDir() || x.pending[now.id] != nil || now.isSymlink() {
		if err := x.clear(p); err != nil {
			return false, err
		}
	}
	if e.isDir() {
		return true, x.makeDir(e, p)
	}
	if err := x.removeStaleJournals(e, path); err != nil {
		return false, err
	}
	return true, x.writeFile(e, p, isSecret)
}

func (x *restore) makeDir(e *entry, p sandbox.Place) error {
	if err := unix.Mkdirat(p.Dir, p.Name, 0o700); err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	e.path = p.Path
	x.dirs = append(x.dirs, e)
	return nil
}

func (x *restore) finishDir(e *entry) error {
	p, err := openParent(e.path, 0)
	if err != nil {
		return err
	}
	defer unix.Close(p.Dir)
	return setAttributes(p, e)
}

// removeStaleJournals takes away the journals beside a database that were not there before the call.
func (x *restore) removeStaleJournals(e *entry, path string) error {
	if !e.isRegular() {
		return nil
	}
	endings := journalEndings[:]
	inServer := e.kind.inPlace() && x.serverDir != "" && fsys.Within(e.path, x.serverDir)
	if inServer {
		endings = postgresMaps[:]
	}
	for _, ending := range endings {
		st, err := lstat(path + ending)
		if err != nil || x.byPath[e.path+ending] != nil {
			continue
		}
		isUntouched := st.ctime < x.call.started
		if !inServer && (isUntouched || !e.wasDatabase()) {
			continue
		}
		p, err := openParent(path+ending, 0)
		if err != nil {
			return err
		}
		err = x.clear(p)
		unix.Close(p.Dir)
		if err != nil {
			return fmt.Errorf("its journal %s is in the way: %w", p.Name, err)
		}
	}
	return nil
}

// writeFile puts a file or symlink at a place that is free or has a file.
func (x *restore) writeFile(e *entry, p sandbox.Place, isSecret bool) error {
	var content io.Reader
	if e.isRegular() {
		blob, _, err := e.call.content(e)
		if err != nil {
			return err
		}
		defer blob.Close()
		content = blob
	}
	now, _ := statAt(p.Dir, p.Name)
	hasOtherNames := now.id == e.id && now.links > 1 && x.To == "" && !x.recorder.isLinked(now)
	if isSecret || hasOtherNames {
		if err := x.recorder.keep(p, truncated); err != nil {
			return cannotKeep(err)
		}
		if isSecret {
			return x.writeSecret(e, p, content)
		}
		return overwrite(e, p, content)
	}

	err := stage(p.Dir, e, content)
	if err == nil {
		if err = x.recorder.keep(p, replaced); err != nil {
			err = cannotKeep(err)
		}
	}
	if err == nil {
		err = unix.Renameat(p.Dir, stagingName, p.Dir, p.Name)
	}
	if err != nil {
		_ = unix.Unlinkat(p.Dir, stagingName, 0)
	}
	return err
}

// overwrite changes a file in place, so that its other names get the content back too.
func overwrite(e *entry, p sandbox.Place, content io.Reader) error {
	fd, err := unix.Openat(p.Dir, p.Name, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if st, err := statAt(fd, ""); err != nil || st.id != e.id || unix.Ftruncate(fd, 0) != nil {
		unix.Close(fd)
		return errOtherFile
	}
	if err := fill(fd, e, content); err != nil {
		return err
	}
	return setTime(p.Dir, p.Name, e)
}

func (x *restore) writeSecret(e *entry, p sandbox.Place, content io.Reader) error {
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if err := x.WriteSecret(p.Path, data, e.fileMode()); err != nil {
		return err
	}
	return setAttributes(p, e)
}
