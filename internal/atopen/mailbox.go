package atopen

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"guard/internal/fsys"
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

// Leave keeps a note for the end of the next call in a project. It is for a background job, whose own call is over.
func (m Mailbox) Leave(project, note string) {
	_ = fsys.Prune(m.dir, mailboxLife)
	file, err := os.OpenFile(m.path(project), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = file.WriteString(note + "\x00")
		file.Close()
	}
}

// Collect returns the notes that have been left for a project, and removes them.
func (m Mailbox) Collect(project string) []string {
	taken := m.path(project) + "-taken-" + strconv.Itoa(os.Getpid())
	if os.Rename(m.path(project), taken) != nil {
		return nil
	}
	defer os.Remove(taken)
	text, _ := fsys.Read(taken)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
