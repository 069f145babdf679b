package undo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// Settings are the user's limits on the store.
type Settings struct {
	Enabled bool
	MaxSize int64 // in bytes
	MaxAge  time.Duration
}

// DefaultSettings returns the settings of a user who has changed none.
func DefaultSettings() Settings {
	return Settings{Enabled: true, MaxSize: 2 << 30, MaxAge: 7 * 24 * time.Hour}
}

// MaxCopy returns the size of the largest file that is copied. A command has to wait while that is done.
func (s Settings) MaxCopy() int64 { return s.MaxSize / 4 }

// A Store holds the records of one user's calls. Any number of processes may use it at once.
type Store struct {
	Settings
	dir string
}

// NewStore returns the store in guard's state directory. It touches no file.
func NewStore(state string, settings Settings) *Store {
	return &Store{Settings: settings, dir: filepath.Join(state, "undo")}
}

// A Call is one command, edit or undo, for which there may be a record.
type Call struct {
	ID      string // empty until something has been kept
	Project string // the top of its project, without symlinks
	Dir     string // its working directory
	Session string
	Command string // without secrets
	Undoes  string // for a run of guard undo: the ID of the call that it brought back

	started int64 // files made since then are not kept
	dir     string
	store   *Store
}

// An ID is the time in milliseconds at which a record was begun, in base 36. IDs sort by age until the year 2059.
const idLength = 8

// IsID reports whether text has the form of a call's ID.
func IsID(text string) bool {
	return len(text) == idLength && strings.Trim(text, "0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

func timeOfID(id string) time.Time {
	milliseconds, _ := strconv.ParseInt(id, 36, 64)
	return time.UnixMilli(milliseconds)
}

// Time returns when the call first destroyed something.
func (c *Call) Time() time.Time { return timeOfID(c.ID) }

// Started returns when the call began.
func (c *Call) Started() time.Time { return time.Unix(0, c.started) }

// ids lists the records, newest first.
func (s *Store) ids() ([]string, error) {
	entries, err := fsys.List(s.dir, -1)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, e := range entries {
		if IsID(e.Name()) {
			ids = append(ids, e.Name())
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids, err
}

// Calls yields the calls that have a record, newest first. It passes over records that this version cannot read.
func (s *Store) Calls() (iter.Seq[*Call], error) {
	ids, err := s.ids()
	return func(yield func(*Call) bool) {
		for _, id := range ids {
			if c, err := s.Call(id); err == nil && !yield(c) {
				return
			}
		}
	}, err
}

// Call returns the call with an ID. If there is none, the error matches [fs.ErrNotExist].
func (s *Store) Call(id string) (*Call, error) {
	if !IsID(id) {
		return nil, fs.ErrNotExist
	}
	c := &Call{ID: id, dir: filepath.Join(s.dir, id), store: s}
	journal, err := os.Open(c.file(journalName))
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	if _, err := c.readJournal(journal); err != nil {
		return nil, fmt.Errorf("cannot read call %s: %w", id, err)
	}
	return c, nil
}

// file returns the path of a file in the call's record.
func (c *Call) file(name string) string { return c.dir + "/" + name }

// entries yields the lines of the call's journal, in order. A record that has been dropped has none.
func (c *Call) entries(yield func(entry) bool) {
	journal, err := os.Open(c.file(journalName))
	if err != nil {
		return
	}
	defer journal.Close()
	if entries, err := new(Call).readJournal(journal); err == nil {
		entries(func(e entry) bool {
			e.call = c
			return yield(e)
		})
	}
}

// Concerns reports whether the call ran in project, or destroyed something below dir.
func (c *Call) Concerns(project, dir string) bool { return c.Project == project || c.Reached(dir) }

// Reached reports whether the call destroyed or moved something at or below path.
func (c *Call) Reached(path string) bool {
	for e := range c.entries {
		if e.has(carrier) || e.hasBlob() && !c.hasContent(&e) {
			continue
		}
		if fsys.Within(e.path, path) || e.kind == moved && fsys.Within(path, e.path) {
			return true
		}
	}
	return false
}

// A Summary has the totals of a record.
type Summary struct {
	Files int   `json:"files"` // files and symlinks that were destroyed or moved, and moved directories
	Dirs  int   `json:"dirs"`  // directories that were removed
	Size  int64 `json:"size"`  // of the files that are kept
	// Examples are the first few of the files.
	Examples []string `json:"examples"`
	// Routine is set if the call changed only tools' own bookkeeping, as git commit does.
	Routine bool `json:"routine"`

	Held    int64     `json:"held"`    // the disk space that the record takes, without the chunks in the pool
	Chunked int64     `json:"chunked"` // its share of the pool, when it was compacted
	Server  serverRun `json:"server,omitzero"`
	Unique  bool      `json:"unique"` // git has no copy of some of the files
	// Ended is when the call's last process had gone, in nanoseconds since 1970, or 0 if that is not known.
	Ended int64 `json:"ended,omitempty"`
}

// Empty reports whether the call turned out to destroy nothing.
func (s Summary) Empty() bool { return s.Files+s.Dirs == 0 }

const summaryName = "summary"

// Summary returns the call's totals. For a call that is running or was killed, it works them out from the files.
func (c *Call) Summary() Summary {
	if s, settled := c.storedSummary(); settled {
		return s
	}
	return (&review{call: c}).run()
}

func (c *Call) storedSummary() (s Summary, ok bool) {
	text, err := fsys.Read(c.file(summaryName))
	ok = err == nil && json.Unmarshal([]byte(text), &s) == nil
	return s, ok
}

func (c *Call) writeSummary(s Summary) {
	text, _ := json.Marshal(s) // It holds only numbers and strings.
	// A summary that is missing is worked out again. A reader must not see half of one, or it would do that.
	partial := c.file(summaryName + "." + partialName)
	if os.WriteFile(partial, text, 0o600) == nil {
		_ = os.Rename(partial, c.file(summaryName))
	}
}

// Interrupted reports whether the call is a run of guard undo that has not come to its end.
func (c *Call) Interrupted() bool { return c.Undoes != "" && !fsys.IsFile(c.file(summaryName)) }

// hold keeps the record from being dropped to make room, until release is called.
func (c *Call) hold() (release func()) {
	fd, err := fsys.Open(c.file(journalName), unix.O_RDONLY)
	if err != nil {
		return func() {}
	}
	_ = unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) // Without locks, as on some NFS mounts, it is merely unprotected.
	return func() { unix.Close(fd) }
}

// inUse reports whether a process is writing the record in dir, or restoring from it.
func inUse(dir string) bool {
	fd, err := fsys.Open(filepath.Join(dir, journalName), unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return isLocked(fd)
}

// isLocked reports whether someone else has a lock on a file. Otherwise fd has an exclusive one until it is closed.
func isLocked(fd int) bool {
	return errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Drop removes the call's record. It needs no free space.
func (c *Call) Drop() error {
	_, err := c.store.drop(c.ID)
	return err
}

// drop removes a record, and returns the disk space that this has freed in the pool.
func (s *Store) drop(id string) (freed int64, err error) {
	dir := filepath.Join(s.dir, id)
	// Without its journal a record is invisible, so a kill cannot leave one that has lost some of its files.
	_ = os.Remove(filepath.Join(dir, journalName))
	_ = os.Remove(s.queueFile(id))
	blobs, _ := fsys.List(dir, -1)
	for _, blob := range blobs {
		if blob.IsDir() {
			freed += removeChunks(filepath.Join(dir, blob.Name()), s.pool())
		}
	}
	if os.RemoveAll(dir) == nil {
		return freed, nil
	}
	return freed, os.RemoveAll(dir) // A call that was still running may have added a file meanwhile.
}

// DropAll removes every record, and returns how many there were.
func (s *Store) DropAll() (int, error) {
	ids, err := s.ids()
	for _, id := range ids {
		_, dropErr := s.drop(id)
		err = errors.Join(err, dropErr)
	}
	_ = os.Remove(filepath.Join(s.dir, usageName))
	return len(ids), errors.Join(err, os.RemoveAll(s.pool()))
}

// FormatSize writes a number of bytes for a person.
func FormatSize(bytes int64) string {
	size, unit := float64(bytes), "B"
	for _, larger := range [...]string{"KB", "MB", "GB", "TB"} {
		if size < 1000 {
			break
		}
		size, unit = size/1024, larger
	}
	if size < 10 && unit != "B" {
		return fmt.Sprintf("%.1f %s", size, unit)
	}
	return fmt.Sprintf("%.0f %s", size, unit)
}
