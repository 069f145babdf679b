package claude

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"guard/hook"
	"guard/internal/fsys"
)

// A journal records which files the client's tools have used in one session, so that guard knows what the client
// tracks (see tracked.go). Hooks run side by side, so each only appends a line of JSON.
//
// A second file, which exists only while there are any, lists the files whose modification time is set back.
type journal struct{ path string }

// A journalEntry is one line of either file.
type journalEntry struct {
	Path     string `json:"path,omitempty"`
	Subagent string `json:"subagent,omitempty"` // each has a memory of its own
	Written  int64  `json:"written,omitempty"`  // the file's time after a tool wrote it, in nanoseconds; 0 for a Read
	Actual   int64  `json:"actual,omitempty"`   // the time that a held file really has
	Resumed  bool   `json:"resumed,omitempty"`  // the client has rebuilt its memory from the transcript
}

// journalLifetime is well above the 30 days for which the client keeps a session by default.
const journalLifetime = 90 * 24 * time.Hour

func (c *handler) journal() journal {
	return journal{filepath.Join(c.Dirs.State, "sessions", fileName(c.project)+"-"+fileName(c.event.Session))}
}

// fileName returns a short name that stands for any text.
func fileName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

func (j journal) heldPath() string { return j.path + ".held" }

func (j journal) makeDir() error { return fsys.Prune(filepath.Dir(j.path), journalLifetime) }

func (j journal) append(path string, entry journalEntry) error {
	line, err := hook.Marshal(entry)
	if err != nil {
		return err
	}
	if !fsys.IsFile(path) {
		if err := j.makeDir(); err != nil {
			return err
		}
	}
	return appendFile(path, line)
}

// appendFile adds data to a private file in one write, and never waits on a FIFO.
func appendFile(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

func readEntries(path string) (entries []journalEntry) {
	text, _ := fsys.ReadUpTo(path, math.MaxInt64) // A session that has used no file has no journal.
	for line := range strings.Lines(text) {
		var entry journalEntry
		if json.Unmarshal([]byte(line), &entry) == nil { // A full disk can cut a line short.
			entries = append(entries, entry)
		}
	}
	return entries
}

// noteUse records that a tool has read or written a file.
func (j journal) noteUse(subagent, path string, wrote bool) {
	entry := journalEntry{Path: filepath.Clean(path), Subagent: subagent}
	if info, err := os.Stat(path); err == nil && wrote {
		entry.Written = info.ModTime().UnixNano()
	}
	_ = j.append(j.path, entry) // The tool has run, so there is no call left to block.
}

// noteResumed records that the client tracks again every file that the conversation ever wrote.
func (j journal) noteResumed() error {
	if !fsys.IsFile(j.path) { // A fork has a new id, and the client does not say which session it came from.
		for _, entry := range j.writtenInProject() {
			if err := j.append(j.path, entry); err != nil {
				return err
			}
		}
	}
	return j.append(j.path, journalEntry{Resumed: true})
}

// writtenInProject returns the writes of all the project's sessions, oldest first.
func (j journal) writtenInProject() (written []journalEntry) {
	dir, name := filepath.Split(j.path)
	project, _, _ := strings.Cut(name, "-")
	files, _ := fsys.List(dir, -1)
	for _, f := range files {
		if strings.HasPrefix(f.Name(), project) && filepath.Ext(f.Name()) == "" {
			written = append(written, readEntries(dir+f.Name())...)
		}
	}
	written = slices.DeleteFunc(written, func(e journalEntry) bool { return e.Written == 0 })
	// Of a file's writes, only the earliest is surely no later than the time that the client remembers.
	slices.SortFunc(written, func(a, b journalEntry) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Written, b.Written))
	})
	return slices.CompactFunc(written, func(a, b journalEntry) bool { return a.Path == b.Path })
}

// tracked returns the last write of each file that has not been read since.
func (j journal) tracked() []journalEntry {
	type memory struct{ subagent, path string }
	tracked, everWritten := map[memory]journalEntry{}, map[memory]journalEntry{}
	for _, entry := range readEntries(j.path) {
		key := memory{entry.Subagent, entry.Path}
		switch {
		case entry.Resumed:
			tracked = maps.Clone(everWritten)
		case entry.Written != 0:
			tracked[key], everWritten[key] = entry, entry
		default:
			delete(tracked, key)
		}
	}
	return slices.Collect(maps.Values(tracked))
}

// used returns the paths of all the files that a tool has read or written.
func (j journal) used() (paths []string) {
	for _, entry := range readEntries(j.path) {
		if entry.Path != "" {
			paths = append(paths, entry.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// hold sets a file's modification time back to that of the tool's write, until [journal.release].
func (j journal) hold(file journalEntry, actual time.Time) error {
	file.Actual = actual.UnixNano()
	if err := j.append(j.heldPath(), file); err != nil {
		return err
	}
	return os.Chtimes(file.Path, time.Time{}, time.Unix(0, file.Written))
}

func (j journal) held() []journalEntry { return readEntries(j.heldPath()) }

// release gives the held files their real times again, on which build tools depend.
func (j journal) release() {
	held := j.held()
	for _, file := range slices.Backward(held) {
		// A file that was saved in the meantime has its right time already.
		if info, err := os.Stat(file.Path); err == nil && info.ModTime().UnixNano() == file.Written {
			_ = os.Chtimes(file.Path, time.Time{}, time.Unix(0, file.Actual)) // The same call worked in hold.
		}
	}
	if len(held) > 0 {
		_ = os.Remove(j.heldPath()) // If it stays, the times no longer match, and nothing is done twice.
	}
}
