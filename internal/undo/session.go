package undo

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// For each session the store has a file whose lines are `FROM TO "PATH"`. Each says that the files made
// between two times are the agent's: any file for a command, and the one at PATH for an edit.
const (
	sessionsName = "by-session"
	// unobservedName exists if the latest supervisor could not observe its command's system calls.
	unobservedName = "unobserved"
)

func (s *Store) sessionFile(session string) string {
	h := fnv.New64a()
	h.Write([]byte(session))
	return fmt.Sprintf("%s/%s/%x", s.dir, sessionsName, h.Sum64())
}

// appendLine adds a line to a file, which it makes if need be. What is noted this way only saves prompts and space,
// so a failure is ignored.
func appendLine(path string, line []byte) {
	const flags = unix.O_WRONLY | unix.O_CREAT | unix.O_APPEND | unix.O_CLOEXEC
	fd, err := unix.Open(path, flags, 0o600)
	if errors.Is(err, unix.ENOENT) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		fd, err = unix.Open(path, flags, 0o600)
	}
	if err == nil {
		_ = writeAll(fd, append([]byte{'\n'}, line...))
		unix.Close(fd)
	}
}

// Writable reports whether this process can add to the store. In an agent's own sandbox it usually cannot.
func (s *Store) Writable() bool { return unix.Access(filepath.Dir(s.dir), unix.W_OK) == nil }

// NoteCall notes that the recorder's command has run until now, and whether its system calls were observed.
func (r *Recorder) NoteCall(observed bool) {
	if marker := filepath.Join(r.store.dir, unobservedName); observed {
		_ = unix.Unlink(marker)
	} else if !exists(marker) {
		appendLine(marker, nil)
	}
	if session := r.options.Session; session != "" {
		span := []int64{r.options.Started.UnixNano(), time.Now().UnixNano()}
		appendLine(r.store.sessionFile(session), appendFields(nil, span, ""))
	}
}

// Observed reports whether commands on this machine have their system calls observed, as far as is known.
func (s *Store) Observed() bool { return canObserve && !exists(filepath.Join(s.dir, unobservedName)) }

// KeepEdited keeps the file that one of the agent's own tools is about to write. path has no symlinks.
func (r *Recorder) KeepEdited(path string) {
	if session := r.options.Session; session != "" && (!exists(path) || r.store.authorship(session).made(path)) {
		span := []int64{time.Now().UnixNano(), math.MaxInt64}
		appendLine(r.store.sessionFile(session), appendFields(nil, span, path))
	}
	r.Writing(At(path), true)
}

// Leave ends the work of a recorder that will not see its call end. [Store.Settle] with the same owner settles
// the record. Without an owner, or if that never comes, it is settled in an hour.
func (r *Recorder) Leave(owner string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.call.ID == "" {
		return
	}
	if owner != "" {
		appendLine(r.store.pendingFile(owner), []byte(r.call.ID))
	}
	r.store.account(r.held) // The record is still in use, so this cannot drop it.
	r.detach()
}

func (s *Store) pendingFile(owner string) string { return s.sessionFile(owner) + ".pending" }

// HasPending reports whether [Store.Settle] would have anything to do.
func (s *Store) HasPending(owner string) bool { return exists(s.pendingFile(owner)) }

// Settle settles the records that were left for an owner, whose calls have ended.
// It returns what [Recorder.Close] would have.
func (s *Store) Settle(owner string, o Options) (lines []string) {
	ids, _ := fsys.Read(s.pendingFile(owner))
	_ = os.Remove(s.pendingFile(owner))
	for id := range strings.FieldsSeq(ids) {
		c, err := s.Call(id)
		if err != nil {
			continue
		}
		o.Project = c.Project
		r := s.Record(o)
		r.lock()
		err = r.attach(*c, nil)
		r.held = sizeOfTree(c.dir)
		r.mu.Unlock()
		if err == nil {
			s.account(-r.held) // Close adds what is left.
			lines = append(lines, r.Close()...)
		}
	}
	return lines
}

// An authorship tells the files that an agent has made in a session from the user's.
type authorship struct {
	store   *Store
	session string
	spans   []span
	// replaced has the paths at which the session has replaced a file of the user's, as sed -i does.
	// It is nil until it is needed.
	replaced map[string]bool
}

type span struct {
	from, to int64
	path     string
}

func (s *Store) authorship(session string) *authorship {
	a := &authorship{store: s, session: session}
	if session == "" {
		return a
	}
	text, _ := fsys.ReadUpTo(s.sessionFile(session), math.MaxInt64)
	for line := range strings.SplitSeq(text, "\n") {
		var times [2]int64
		var path string
		if parseFields(line, times[:], &path) {
			a.spans = append(a.spans, span{from: times[0], to: times[1], path: path})
		}
	}
	return a
}

// during reports whether the agent could have made or changed the file at path at that time.
func (a *authorship) during(path string, when int64) bool {
	const tick = int64(10 * time.Millisecond) // A file's times come from a clock that can be this far behind.
	return slices.ContainsFunc(a.spans, func(s span) bool {
		coversPath := s.path == "" || s.path == path
		return coversPath && s.from-tick <= when && when <= s.to
	})
}

// made reports whether the agent made the file at path, and nobody else has changed it since.
func (a *authorship) made(path string) bool {
	st, err := lstat(path)
	if err != nil || !a.during(path, st.created) || !a.during(path, st.mtime) {
		return false
	}
	if a.replaced == nil {
		a.findReplaced()
	}
	return !a.replaced[path]
}

func (a *authorship) findReplaced() {
	a.replaced = map[string]bool{}
	calls, _ := a.store.Calls()
	for c := range calls {
		if c.Time().UnixNano() < a.spans[0].from-int64(time.Second) {
			return
		}
		for e := range c.entries {
			// What the user wrote has a time outside the agent's calls, whichever file then held it.
			if !e.isDir() && !a.during(e.path, e.mtime) {
				a.replaced[e.path] = true
				if e.kind == moved {
					a.replaced[e.to] = true
				}
			}
		}
	}
}
