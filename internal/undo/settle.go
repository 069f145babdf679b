package undo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guard/internal/fsys"
	"guard/internal/generated"
	"guard/internal/term"
)

// A file is kept before anyone knows whether it will change. This file compares a record with the files as they are
// afterwards, drops the copies that were not needed, and finds what the agent has to be told.

// maxExamples is how many files a message names.
const maxExamples = 3

// A review goes through a record once. Its memory does not grow with the number of removed files.
type review struct {
	call    *Call
	scope   *scope // if it is nil, git is taken to have nothing, and no loss is reported
	discard bool   // the call has ended, so the copies of unchanged files can go
	// hasMoves is set if an equal file at an entry's path may have to make way for a directory that comes back.
	hasMoves bool

	summary   Summary
	lost      loss
	server    serverRun
	serverRan bool
	discarded int64 // the disk space that was freed
	hashed    int64 // how much content has been compared with git's

	counted        map[string]bool   // the paths that can have further entries, and whether their content is counted
	repositories   map[string]bool   // whether each work tree still has its history
	repacks        map[string]repack // by the top of the work tree
	packedRefs     map[string]bool   // the answers of [Call.onlyPackedRefs], by the same
	lastDir        string
	lastServerData string
}

// A loss is the work that a call removed or emptied, and of which git has no copy.
type loss struct {
	files    int
	examples []string
	size     int64 // of all removed files that are still held, whether or not git has them
}

func (v *review) run() Summary {
	v.summary = Summary{Routine: true, Unique: v.scope == nil}
	v.counted, v.repositories = map[string]bool{}, map[string]bool{}
	v.repacks, v.packedRefs = map[string]repack{}, map[string]bool{}
	defer v.closeRepacks()
	var unchanged []entry // only those that have a blob
	needed := map[string]bool{}
	for e := range v.call.entries {
		if e.has(carrier) {
			continue
		}
		now, err := lstat(e.path)
		exists := err == nil
		switch {
		case exists && v.isUnchanged(&e, now), v.isRepacked(&e):
			if e.hasBlob() && v.discard {
				unchanged = append(unchanged, e)
			}
		case e.has(linked):
			v.count(&e, now)
		case !e.hasBlob() || v.call.hasContent(&e):
			v.count(&e, now)
			if e.hasBlob() && v.discard && len(needed) < maxShared {
				needed[e.blob()] = true
			}
		}
	}
	for _, e := range unchanged {
		v.discardBlob(&e, needed)
	}
	if v.serverRan {
		v.summary.Server = v.server
	}
	return v.summary
}

// maxShared bounds the blobs that a review remembers. Beyond it, no copy is discarded.
const maxShared = 50_000

// discardBlob removes the blob of an entry that did not change, unless another name of the file needs it.
func (v *review) discardBlob(e *entry, needed map[string]bool) {
	if needed[e.blob()] || len(needed) >= maxShared && !e.has(linked) {
		return
	}
	v.discarded += v.call.removeBlob(e)
}

// isUnchanged reports whether the entry's path, which now describes, is as it was before the call.
func (v *review) isUnchanged(e *entry, now fileStat) bool {
	sameFile := now.id == e.id
	switch {
	case e.kind == moved:
		return sameFile
	case now.mode != e.mode || v.hasMoves && !sameFile:
		return false
	case e.isDir():
		return true
	case e.isSymlink():
		target, _ := os.Readlink(e.path)
		return target == e.to
	case v.journalChanged(e):
		return false
	case sameFile && (e.has(linked) || now.ctime == e.ctime && settledBefore(e.ctime, v.call.started)):
		return true
	}
	return v.call.sameContent(e, e.path, now)
}

// journalChanged reports whether the entry is part of a database, of which another part has been written or removed.
func (v *review) journalChanged(e *entry) bool {
	if !e.kind.inPlace() {
		return false
	}
	database := databaseOf(e.path)
	if database == "" {
		database = e.path
	}
	for _, path := range databaseFiles(database) {
		st, err := lstat(path)
		if path == e.path || strings.HasSuffix(path, "-shm") { // Readers write to that index too.
			continue
		}
		// The change time also shows a database that was emptied, or replaced by one with an earlier date.
		isReplaced := path == database && (err != nil || st.ctime >= v.call.started)
		wasWritten := err == nil && st.size > 0 && st.mtime >= v.call.started
		if isReplaced || wasWritten {
			return true
		}
	}
	return false
}

// count adds an entry that changed to the totals. now is the zero value if nothing is at its path.
func (v *review) count(e *entry, now fileStat) {
	s := &v.summary
	if v.scope != nil && v.scope.isProgramState(e.path) {
		e.flags |= routine
	}
	s.Routine = s.Routine && e.has(routine)
	hadContent, seen := v.counted[e.path]
	v.countServerRun(e, now, !seen)
	if e.isDir() && e.kind != moved {
		s.Dirs++
		return
	}
	inGit := strings.Contains(e.path, "/.git/")
	if e.kind != removed && e.kind != replaced {
		v.counted[e.path] = hadContent || e.hasBlob()
	}
	if !seen {
		s.Files++
		if len(s.Examples) < maxExamples && !inGit {
			s.Examples = append(s.Examples, e.path)
		}
	}
	if hadContent || !e.hasBlob() {
		return
	}
	s.Size += e.size
	if v.scope == nil || e.has(routine) {
		return
	}
	gone := now.mode == 0
	if gone {
		v.lost.size += e.size
	}
	isLoss := v.isLoss(e, now, inGit)
	if !isLoss && s.Unique || !inGit && v.gitHas(e) {
		return
	}
	s.Unique = true
	if isLoss {
		v.lost.files++
		if len(v.lost.examples) < maxExamples && !inGit {
			v.lost.examples = append(v.lost.examples, e.path)
		}
	}
}

// isLoss reports whether the agent should hear of an entry, unless git has a copy. An ordinary edit is no loss.
func (v *review) isLoss(e *entry, now fileStat, inGit bool) bool {
	dir, name := split(e.path)
	if inGit { // git removes files of its own all the time.
		top, _, _ := strings.Cut(e.path, "/.git/")
		return now.mode == 0 && !v.hasRepository(top)
	}
	isToolState := dir != v.scope.home && v.scope.inToolDir(e.path) && e.kind != removed
	isMadeAgain := name == ".git" || generated.LockFile(name)
	// A secret file can go only if the user has agreed, or if there is another copy.
	if e.size == 0 || e.has(secret|shared) || isJournal(e.path) || isToolState || isMadeAgain {
		return false
	}
	// git reset --hard removes a file and writes another in its place. So does a generator, for an untracked file.
	isGone := now.size == 0 || e.kind == removed && v.scope.tracks(v.scope.dir(dir), e.path)
	return isGone && v.serverData(dir) == "" // A server removes files of its own on every start.
}

// hasRepository reports whether the work tree at top still has its history.
func (v *review) hasRepository(top string) bool {
	has, known := v.repositories[top]
	if !known {
		// A linked worktree that has been removed leaves its history in the main one.
		has = fsys.IsDir(top+"/.git/objects/pack") || v.scope.index(top).HasObjects()
		if st, err := lstat(top + "/.git/objects"); err == nil && st.created > v.call.started {
			has = false // The call has made another repository in its place.
		}
		v.repositories[top] = has
	}
	return has
}

// gitHas reports whether the repository around an entry has its content.
func (v *review) gitHas(e *entry) bool {
	const maxHashed = 8 << 20 // The call waits for this. Beyond it, a file counts as one that git does not have.
	dir, _ := split(e.path)
	top := v.scope.dir(dir).top
	if top == "" || !v.hasRepository(top) {
		return false
	}
	index, path := v.scope.index(top), e.path[len(top)+1:]
	if index.HasVersion(path, time.Unix(0, e.mtime), e.size) {
		return true
	}
	const costOfFile = 16 << 10
	if v.hashed+e.size > maxHashed {
		return false
	}
	v.hashed += e.size + costOfFile
	content, size, err := v.call.content(e)
	if err != nil {
		return false
	}
	defer content.Close()
	return index.HasContent(path, content, size)
}

// store writes the summary of a call that has ended, or drops its record if it destroyed nothing.
// It returns the disk space that the record takes.
func (v *review) store(held int64) int64 {
	c := v.call
	if v.summary.Routine { // git status rewrites the index, which is large and is no loss.
		for e := range c.entries {
			if strings.Contains(e.path, "/.git/") && e.hasBlob() && c.hasContent(&e) {
				v.summary.Files--
				v.discarded += c.removeBlob(&e)
			}
		}
	}
	if v.summary.Files <= 0 && v.summary.Dirs == 0 {
		_ = c.Drop()
		return 0
	}
	v.summary.Held = max(held-v.discarded, recordOverhead)
	c.writeSummary(v.summary)
	return v.summary.Held
}

// settleLate settles a record that nobody closed: one that the hook made, or one whose supervisor was killed.
func (c *Call) settleLate() Summary {
	v := &review{call: c, discard: true}
	for e := range c.entries {
		v.hasMoves = v.hasMoves || e.kind == moved
	}
	v.run()
	v.summary.Held = v.store(sizeOfTree(c.dir))
	return v.summary
}

// Report returns what the agent has to be told of the call so far: no line for an ordinary edit or build.
func (r *Recorder) Report() []string { return r.review(false) }

// Close ends the record, and returns the same as [Recorder.Report]. No process of the call may be left.
func (r *Recorder) Close() []string { return r.review(true) }

func (r *Recorder) review(final bool) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines []string
	var added int64
	if r.call.ID != "" && !r.closed {
		v := &review{call: &r.call, scope: r.scope, discard: final, hasMoves: len(r.origins) > 0}
		v.run()
		lines = r.describeLoss(v.lost)
		if final {
			v.summary.Ended = time.Now().UnixNano()
			added = v.store(r.held)
			r.detach()
		}
	}
	if final {
		r.closed = true
		r.store.account(added)
	}
	if line := r.describeMisses(); line != "" {
		lines = append(lines, line)
	}
	return lines
}

func (r *Recorder) describeLoss(l loss) (lines []string) {
	const worthMentioning = 200 << 20
	if l.files > 0 {
		it := "them"
		if l.files == 1 {
			it = "it"
		}
		lines = append(lines, fmt.Sprintf("this call removed or emptied %s, of which git has no copy; "+
			"to bring %s back: "+
			"guard undo %s", r.nameFiles(l.examples, l.files), it, r.call.ID))
	}
	if l.size >= worthMentioning {
		lines = append(lines, fmt.Sprintf("guard still holds %s of what this call removed; "+
			"to free it: guard undo --drop %s",
			FormatSize(l.size), r.call.ID))
	}
	return lines
}

// describeMisses names the files that could not be kept, and that have changed.
func (r *Recorder) describeMisses() string {
	var examples []string
	var cause error
	count := 0
	for _, m := range r.missed {
		now, err := lstat(m.path)
		unchanged := err == nil && now.id == m.id && now.mtime == m.mtime && now.size == m.size
		if unchanged || m.isDir() {
			continue
		}
		count++
		if count <= maxExamples {
			examples, cause = append(examples, m.path), m.cause
		}
	}
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("no copy was kept of %s, which this call changed or removed: %v",
		r.nameFiles(examples, count+r.moreMissed), rootCause(cause))
}

// rootCause leaves out the paths in the store that an error names.
func rootCause(err error) error {
	for {
		switch wrapped := err.(type) { //nolint:errorlint // This takes the chain apart one link at a time.
		case interface{ Unwrap() error }:
			err = wrapped.Unwrap()
		case interface{ Unwrap() []error }:
			err = wrapped.Unwrap()[0]
		default:
			return err
		}
	}
}

func (r *Recorder) nameFiles(examples []string, count int) string {
	short := func(path string) string { return Short(path, r.call.Dir, r.options.Policy.Home) }
	return NameFiles(examples, count, short)
}

// NameFiles writes "a", "a, b" or "a, b, c and 4 more files" for the first few of count files.
func NameFiles(examples []string, count int, short func(string) string) string {
	var names []string
	for _, path := range examples {
		names = append(names, short(path))
	}
	text, more := strings.Join(names, ", "), count-len(names)
	switch {
	case len(names) == 0:
		return Count(count, "file") + " in .git"
	case more > 0:
		return text + " and " + Count(more, "more file")
	}
	return text
}

// Count writes "1 file" or "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Short writes a path for a person who is in dir. The result is safe to print.
func Short(path, dir, home string) string {
	switch {
	case path != dir && dir != "/" && fsys.Within(path, dir):
		path = path[len(dir)+1:]
	case home != "/" && fsys.Within(path, home):
		path = filepath.Join("~", path[len(home):])
	}
	return term.Safe(path)
}
