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

// A Mailbox is what the calls of one session share about their notes. It lives in guard's state.
type Mailbox struct {
	dir     string
	session string // a hash, which is safe in a file's name
}

// mailboxLife is how long the files of a session are kept.
const mailboxLife = 7 * 24 * time.Hour

// OpenMailbox returns the mailbox of a session. Calls outside any agent's session share the one for "".
func OpenMailbox(stateDir, session string) Mailbox {
	return Mailbox{dir: filepath.Join(stateDir, "notes"), session: digest(session)}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// FirstMention reports whether no call of the session has mentioned a subject yet, and records that one now has.
func (m Mailbox) FirstMention(subject string) bool {
	_ = fsys.Prune(m.dir, mailboxLife)
	marker, err := os.OpenFile(filepath.Join(m.dir, m.session+"-"+digest(subject)), os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		marker.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

func (m Mailbox) pendingPath() string { return filepath.Join(m.dir, m.session) }

// Leave keeps a note for the end of the session's next call. It is for a background job, whose own call is over.
func (m Mailbox) Leave(note string) {
	_ = fsys.Prune(m.dir, mailboxLife)
	file, err := os.OpenFile(m.pendingPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = file.WriteString(note + "\x00")
		file.Close()
	}
}

// Collect returns the notes that have been left, and removes them.
func (m Mailbox) Collect() []string {
	taken := m.pendingPath() + "-taken-" + strconv.Itoa(os.Getpid())
	if os.Rename(m.pendingPath(), taken) != nil {
		return nil
	}
	defer os.Remove(taken)
	text, _ := fsys.Read(taken)
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}
