package undo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/sandbox"
)

// Options describe the call that a [Recorder] follows. The functions are called only if something has to be kept.
type Options struct {
	Policy  *policy.Policy
	Project string // the top of the project, without symlinks
	Dir     string
	Session string
	TempDir string    // the value of TMPDIR
	Started time.Time // files that are made after this are not kept

	// Command returns the command line, without secrets.
	Command func() string
	// Protected lists the paths that are protected. It is called while a command waits, so it must not wait for one.
	Protected func() []policy.Match
}

// A Recorder keeps what one call destroys. It is a [sandbox.Observer], and safe for concurrent use.
// It touches the store only once there is something to keep.
type Recorder struct {
	store   *Store
	options Options

	compacting sync.Mutex // held by [Recorder.Compact], which commands do not wait for

	mu        sync.Mutex
	call      Call
	scope     *scope     // nil until it is first needed
	protected *Protected // nil until it is first needed
	// everything is set while guard undo runs. All that it replaces is kept, however new and wherever it is.
	everything bool
	closed     bool

	dirFD, journalFD int // open once call.ID is set
	line             []byte
	queued           bool // the record is in the queue for compaction

	copied     map[fileID]version  // the files whose first content is safe in a copy
	origins    map[fileID]string   // where each file and directory that has moved was when the call began
	movedDir   bool                // some of those are directories
	packedRefs map[string]git.Refs // each repository's, by the top of its work tree, once they are needed
	space      space
	held       int64 // the disk space that the record takes
	doubtful   int64 // how much of that is files for which [scope.isDoubtful] holds
	missed     []miss
	moreMissed int // how many more files could not be kept
}

// A version is the state in which a file was copied.
type version struct {
	size, mtime, ctime int64
	secret             bool
}

// A miss is a file that could not be kept.
type miss struct {
	fileStat
	path  string
	cause error
}

// maxMissed bounds the misses that are remembered.
const maxMissed = 1000

// Record returns a recorder for a call.
func (s *Store) Record(o Options) *Recorder {
	call := Call{Project: o.Project, Dir: o.Dir, Session: o.Session, started: o.Started.UnixNano(), store: s}
	return &Recorder{
		store:      s,
		options:    o,
		call:       call,
		copied:     map[fileID]version{},
		origins:    map[fileID]string{},
		packedRefs: map[string]git.Refs{},
	}
}

// lock takes r.mu, and readies what every decision needs.
func (r *Recorder) lock() {
	r.mu.Lock()
	if r.scope == nil {
		r.scope = newScope(r.options.Policy.Dirs, r.options.Project, r.options.TempDir)
	}
}

// Removing implements [sandbox.Observer].
func (r *Recorder) Removing(p sandbox.Place) {
	r.lock()
	defer r.mu.Unlock()
	_ = r.keep(p, removed)
}

// Writing implements [sandbox.Observer].
func (r *Recorder) Writing(p sandbox.Place, truncates bool) {
	r.lock()
	defer r.mu.Unlock()
	if truncates {
		_ = r.keep(p, truncated)
	} else {
		_ = r.keep(p, opened)
	}
}

// Renaming implements [sandbox.Observer].
func (r *Recorder) Renaming(from, to sandbox.Place, mode sandbox.RenameMode) {
	r.lock()
	defer r.mu.Unlock()
	source, err := statAt(from.Dir, from.Name)
	if err != nil {
		return
	}
	target, err := statAt(to.Dir, to.Name)
	switch {
	case err != nil: // The new name is free.
		r.keepPackedBranch(to.Path, source)
	case mode == sandbox.NoReplace, target.id == source.id:
		return
	case mode == sandbox.Exchange:
		_ = r.move(to, from.Path, target)
	default:
		_ = r.keep(to, replaced)
	}
	_ = r.move(from, to.Path, source)
}

// At returns the place of a path that guard itself is about to change. The path has no symlink before its last element.
func At(path string) sandbox.Place { return sandbox.Place{Path: path, Dir: unix.AT_FDCWD, Name: path} }

func (r *Recorder) covers(origin string) bool { return r.everything || r.scope.covers(origin) }

// maxDoubtful is how much a call keeps of the files that are probably, but not surely, build output.
const maxDoubtful = 1 << 20

func (r *Recorder) mayKeep(origin string) bool {
	return r.covers(origin) || r.doubtful < maxDoubtful && r.scope.isDoubtful(origin)
}

func (r *Recorder) isOld(st fileStat) bool {
	_, hasMoved := r.origins[st.id]
	return r.everything || st.created <= r.call.started || hasMoved && st.id.born != 0
}

// origin returns where the file that is now at path was when the call began.
func (r *Recorder) origin(path string, id fileID) string {
	if origin, hasMoved := r.origins[id]; hasMoved {
		return origin
	}
	for dir, _ := split(path); r.movedDir && dir != "/"; dir, _ = split(dir) {
		if st, err := lstat(dir); err == nil && r.origins[st.id] != "" {
			return r.origins[st.id] + path[len(dir):]
		}
	}
	return path
}

// keep records what is at a place, if that is worth keeping, and with a database its journals.
// A failure is also noted for the report.
func (r *Recorder) keep(p sandbox.Place, k kind) error {
	if r.closed || len(r.origins) == 0 && !r.mayKeep(p.Path) { // This spares a build's files the stat.
		return nil
	}
	st, err := statAt(p.Dir, p.Name)
	if err != nil || !r.isOld(st) {
		return nil
	}
	_, again := r.copied[st.id]
	if err := r.keepOne(p.Path, st, k); err != nil || again || !st.isRegular() {
		return err
	}
	r.keepRestOfDatabase(p.Path, st.size)
	return nil
}

// keepRestOfDatabase keeps the other files of the database that path is part of, if it is part of one.
func (r *Recorder) keepRestOfDatabase(path string, size int64) {
	database := path
	if isJournal(path) {
		database = databaseOf(path)
	} else if !mayHaveJournal(path, size) {
		return
	}
	for _, other := range databaseFiles(database) {
		if st, err := lstat(other); err == nil && other != path && r.isOld(st) && !r.isLinked(st) {
			_ = r.keepOne(other, st, opened)
		}
	}
}

// isLinked reports whether the record has a link to the file, from a removal that failed.
func (r *Recorder) isLinked(st fileStat) bool {
	if st.links != 2 || r.call.ID == "" {
		return false
	}
	blob, err := statAt(r.dirFD, (&entry{fileStat: st}).blob())
	return err == nil && blob.id == st.id
}

// keepOne records the one file, symlink or directory at path.
func (r *Recorder) keepOne(path string, st fileStat, k kind) error {
	e := entry{kind: k, fileStat: st, path: r.origin(path, st.id)}
	unlinks := k == removed || k == replaced
	if !r.covers(e.path) {
		fits := st.size > 0 && r.doubtful+st.size <= maxDoubtful
		if !fits || !st.isRegular() || !r.scope.isDoubtful(e.path) {
			return nil
		}
		if _, again := r.copied[st.id]; !again {
			r.doubtful += onDisk(st.size)
		}
		e.flags |= routine
	}
	r.scope.beforeChange(e.path)
	if !r.everything && r.scope.isRoutine(e.path, k) {
		e.flags |= routine
	}
	if unlinks && st.links > 1 && !r.isLinked(st) {
		e.flags |= shared
	}
	var err error
	switch {
	case st.isRegular():
		err = r.keepFile(&e, path, unlinks)
	case isMask(path, st):
	case st.isSymlink() && unlinks:
		if e.to, err = os.Readlink(path); err == nil {
			err = r.append(&e)
		}
	case st.isDir() && unlinks:
		err = r.append(&e)
	}
	if unlinks && st.id.born == 0 && st.links == 1 { // The next new file may have the same ID.
		delete(r.copied, st.id)
		delete(r.origins, st.id)
	}
	if err != nil && !errors.Is(err, errOtherFile) && !e.has(routine) {
		r.noteMiss(miss{fileStat: st, path: path, cause: err})
	}
	return err
}

// isMask reports whether what the command sees at path, which st describes, only covers the real file.
func isMask(path string, st fileStat) bool {
	real, err := lstat(path)
	return err != nil || real.id != st.id
}

func (r *Recorder) noteMiss(m miss) {
	last := len(r.missed) - 1
	switch {
	case last >= 0 && r.missed[last].path == m.path:
	case len(r.missed) < maxMissed:
		r.missed = append(r.missed, m)
	default:
		r.moreMissed++
	}
}

// keepFile records a regular file, which is now at path.
func (r *Recorder) keepFile(e *entry, path string, unlinks bool) error {
	if v, isCopied := r.copied[e.id]; isCopied {
		if e.links == 1 && !unlinks {
			return nil
		}
		// This may be another name of the same file. Of two entries for one path, the first counts.
		e.size, e.mtime, e.ctime = v.size, v.mtime, v.ctime
		if v.secret {
			e.flags |= secret
		}
		return r.append(e)
	}
	if r.isLinked(e.fileStat) {
		if unlinks && !r.everything {
			return nil
		}
		// Either the content is about to change, or a killed undo has left the link without its entry.
		_ = unix.Unlinkat(r.dirFD, e.blob(), 0)
		e.links = 1
	}
	if !r.everything && (r.scope.isBuiltProgram(e.path, path, e.fileStat) || !unlinks && isSpareLog(e.path, path)) {
		return nil
	}
	if r.protected == nil {
		r.protected = NewProtected(r.options.Policy, r.options.Protected())
	}
	if r.protected.isSecret(path, e.id) || e.path != path && r.protected.holdsSecret(e.path) {
		e.flags |= secret
	}
	if err := cmp.Or(r.checkRoom(e.size), r.begin()); err != nil {
		return err
	}

	// A file that has another name could change after it was linked, and a link cannot cross file systems.
	canLink := unlinks && e.links == 1
	switch {
	case canLink && r.link(e, path) == nil:
		e.flags |= linked
	case e.size > r.store.MaxCopy():
		return fmt.Errorf("it is larger than %s", FormatSize(r.store.MaxCopy()))
	default:
		if err := r.copy(e, path); err != nil {
			return err
		}
	}
	if err := r.append(e); err != nil {
		r.call.removeBlob(e)
		return err
	}
	if !e.has(linked) && (!unlinks || e.links > 1) {
		r.copied[e.id] = version{size: e.size, mtime: e.mtime, ctime: e.ctime, secret: e.has(secret)}
	}
	r.held += onDisk(e.size)
	if e.isCompactable() && !r.queued {
		r.queued = true
		appendLine(r.store.queueFile(r.call.ID), nil)
	}
	return nil
}

// move records that what is at a place is about to be renamed.
func (r *Recorder) move(from sandbox.Place, to string, st fileStat) error {
	if r.closed {
		return nil
	}
	e := entry{kind: moved, fileStat: st, path: from.Path, from: from.Path, to: to}
	if r.isOld(st) {
		e.path = r.origin(from.Path, st.id)
	}
	if !r.isOld(st) || !r.covers(e.path) {
		if !st.isDir() || len(r.origins) == 0 || !r.covers(from.Path) {
			return nil
		}
		e.flags = carrier
		return r.append(&e)
	}
	if isMask(from.Path, st) {
		return nil
	}
	_, hasMoved := r.origins[st.id]
	hasOtherNames := st.isRegular() && st.links > 1
	if !hasMoved && hasOtherNames && !r.isLinked(st) {
		return r.keepOne(from.Path, st, removed) // Its ID does not tell this name from its others.
	}
	if !hasMoved && st.isRegular() {
		r.keepRestOfDatabase(from.Path, st.size)
	}
	r.scope.beforeChange(e.path)
	r.origins[st.id] = e.path
	r.movedDir = r.movedDir || st.isDir()
	return r.append(&e)
}

// append adds an entry to the journal.
func (r *Recorder) append(e *entry) error {
	if err := r.begin(); err != nil {
		return err
	}
	r.line = e.appendTo(r.line[:0])
	r.held += int64(len(r.line))
	return writeAll(r.journalFD, r.line)
}

func writeAll(fd int, data []byte) error {
	n, err := unix.Write(fd, data)
	if err == nil && n < len(data) {
		return unix.ENOSPC
	}
	return err
}

// begin makes the call's record, unless it has one.
func (r *Recorder) begin() error {
	if r.call.ID != "" {
		return nil
	}
	if err := os.MkdirAll(r.store.dir, 0o700); err != nil {
		return err
	}
	const maxCommand = 2000
	call := r.call
	call.Command = r.options.Command()
	call.Command = call.Command[:min(len(call.Command), maxCommand)]
	for now := time.Now().UnixMilli(); ; now++ {
		call.ID = strconv.FormatInt(now, 36)
		call.dir = filepath.Join(r.store.dir, call.ID)
		err := unix.Mkdir(call.dir, 0o700)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
	err := r.attach(call, call.appendHeader(nil))
	if err != nil {
		_ = call.Drop()
	}
	return err
}

// attach makes the recorder append to a call's record, starting with header.
func (r *Recorder) attach(call Call, header []byte) error {
	dir, err := fsys.Open(call.dir, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	journal, err := unix.Openat(dir, journalName, unix.O_RDWR|unix.O_CREAT|unix.O_APPEND|unix.O_CLOEXEC, 0o600)
	if err != nil {
		unix.Close(dir)
		return err
	}
	_ = unix.Flock(journal, unix.LOCK_SH) // Others hold it exclusively only for the moment of a test.
	if err := writeAll(journal, header); err != nil {
		unix.Close(dir)
		unix.Close(journal)
		return err
	}
	r.call, r.dirFD, r.journalFD = call, dir, journal
	r.held += recordOverhead
	return nil
}
