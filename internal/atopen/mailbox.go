package atopen

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/grant"
)

// A Mailbox is what calls share about their notes. It lives in guard's state.
type Mailbox struct{ dir string }

// mailboxLife is how long a mailbox's files are kept.
const mailboxLife = 7 * 24 * time.Hour

// OpenMailbox returns the mailbox in guard's state directory. It touches no file.
func OpenMailbox(stateDir string) Mailbox { return Mailbox{dir: filepath.Join(stateDir, "notes")} }

// path returns the file for a key, which may be any text.
func (m Mailbox) path(key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(m.dir, hex.EncodeToString(sum[:8]))
}

// FirstMention reports whether no call of a session has mentioned a subject yet, and records that one now has.
func (m Mailbox) FirstMention(session, subject string) bool {
	_ = fsys.Prune(m.dir, mailboxLife)
	marker, err := os.OpenFile(m.path(session+"\x00"+subject), os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		marker.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

// A Note is a message from one call to a later one.
type Note struct {
	Text string
	// Trigger is set for a note about a stop. It tells the command that was stopped; see [grant.Planner.Retries].
	Trigger string
	// Quote is a part of the stop's own message. An agent that has seen it needs no note.
	Quote string
	// Time is when the note was left. [Mailbox.Leave] sets it, unless it is set.
	Time time.Time
}

// notesSuffix tells the files of notes from the other files of a mailbox.
const notesSuffix = ".notes"

// Leave keeps a note for the end of the next call that collects those with the key.
func (m Mailbox) Leave(key string, note Note) {
	_ = fsys.Prune(m.dir, mailboxLife)
	if note.Time.IsZero() {
		note.Time = time.Now()
	}
	appendNote(m.path(key)+notesSuffix, note)
}

func appendNote(path string, note Note) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_ = json.NewEncoder(file).Encode(note) // That is one write, so the notes of two calls do not mix.
		file.Close()
	}
}

// DropHeard removes the notes about stops whose own message is in an event of an agent's, such as a tool's result.
func (m Mailbox) DropHeard(event []byte) {
	if !bytes.Contains(event, []byte(grant.StoppedAs)) {
		return
	}
	entries, _ := fsys.List(m.dir, -1)
	for _, entry := range entries {
		path := filepath.Join(m.dir, entry.Name())
		if !strings.HasSuffix(path, notesSuffix) {
			continue
		}
		for _, note := range takeNotes(path) {
			if note.Quote == "" || !bytes.Contains(event, []byte(note.Quote)) {
				appendNote(path, note)
			}
		}
	}
}

// Collect returns the notes that have been left with a key, and removes them.
func (m Mailbox) Collect(key string) []Note { return takeNotes(m.path(key) + notesSuffix) }

func takeNotes(path string) (notes []Note) {
	taken := path + "-taken-" + strconv.Itoa(os.Getpid())
	if unix.Rename(path, taken) != nil {
		return nil
	}
	defer os.Remove(taken)
	text, _ := fsys.Read(taken)
	for line := range strings.Lines(text) {
		var note Note
		if json.Unmarshal([]byte(line), &note) == nil {
			notes = append(notes, note)
		}
	}
	return notes
}
