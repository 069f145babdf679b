package consent

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"guard/internal/fsys"
)

// A Yes needs proof, because an agent may skip a question and run the call all the same.
// An approval therefore passes through three processes:
//
//	hook, before the call      Issue     makes a nonce, and puts it into the command's first line
//	hook, before the prompt    Shown     records that the agent is putting that very line to the user
//	guard exec, after a Yes    Redeem    lets the command run only if both have happened
//
// No event tells guard that the user said No. So only a hash of the nonce and the command is stored,
// and after a No nobody has the nonce.

// NoncePrefix starts every nonce, so that one of the agent's permission rules can match them all.
const NoncePrefix = "ask-"

// promptLifetime is how long a prompt may wait for its answer.
const promptLifetime = 7 * 24 * time.Hour

// grantMark starts an approval that gives a grant. It is needed because Landlock alone cannot keep
// a command from making empty files in guard's state. Other approvals are empty, and so fit on a full disk.
const grantMark = "approved\n"

// ErrNotAsked says that a command needed the user's Yes, and that there is no proof of a prompt.
var ErrNotAsked = errors.New("this command needs the user's Yes, but no prompt was shown for it, so it was not run\n" +
	"run the part that needs the Yes as a command of its own, or the user can run it in a terminal\n" +
	"if no prompt ever appears, the user should run guard install again")

// Approvals are one user's open and answered questions. The value is the directory of guard's state.
type Approvals string

func (a Approvals) dir() string { return filepath.Join(string(a), "approvals") }

func (a Approvals) path(stage string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return filepath.Join(a.dir(), stage+"-"+hex.EncodeToString(sum[:]))
}

// Issue returns a nonce with which command can run once, after [Approvals.Shown].
// grants says that a Yes also gives the command more than the default sandbox does,
// and lasting is what the prompt says that a Yes covers beyond this call.
func (a Approvals) Issue(command string, grants bool, lasting ...Agreement) (nonce string, err error) {
	if err := fsys.Prune(a.dir(), promptLifetime); err != nil {
		return "", err
	}
	var content []byte
	if grants {
		encoded, err := json.Marshal(lasting)
		if err != nil {
			return "", err
		}
		content = append([]byte(grantMark), encoded...)
	}
	nonce = NoncePrefix + rand.Text()
	return nonce, os.WriteFile(a.path("issued", nonce, command), content, 0o600)
}

// IsIssued reports whether nonce was issued for command, and the question has not been put yet.
func (a Approvals) IsIssued(nonce, command string) bool {
	return fsys.IsFile(a.path("issued", nonce, command))
}

// Shown records that the user is being asked about command. It fails unless the nonce was issued for it.
func (a Approvals) Shown(nonce, command string) error {
	return os.Rename(a.path("issued", nonce, command), a.path("shown", nonce, command))
}

// Redeem uses a nonce up, and reports whether it gives a grant. The agreements that it was issued with
// hold from then on. It returns [ErrNotAsked] unless the user was asked about command with that nonce.
func (a Approvals) Redeem(nonce, command string) (grants bool, err error) {
	path := a.path("shown", nonce, command)
	content, err := os.ReadFile(path)
	if err != nil {
		return false, ErrNotAsked
	}
	// The agent's own sandbox may make the state read-only. A grant that could be used again is not given.
	usedUp := os.Remove(path) == nil
	encoded, grants := strings.CutPrefix(string(content), grantMark)
	if !usedUp || !grants {
		return false, nil
	}
	var lasting []Agreement
	_ = json.Unmarshal([]byte(encoded), &lasting) // If this or storing fails, the user is only asked again.
	for _, agreement := range lasting {
		_ = agree(string(a), agreement)
	}
	return true, nil
}

// Another hook's rewrite can replace guard's, and the nonce is then lost with guard's line.
// So a session also has a note that a question is due, which holds back a command that arrives without that line.

// dueLifetime is how long other hooks may delay a call. It keeps the note of a call
// that the agent itself denied from holding back one that comes much later.
const dueLifetime = time.Minute

// SetDue notes that the session's next command needs a prompt.
func (a Approvals) SetDue(session string) error {
	return os.WriteFile(a.path("due", session), nil, 0o600)
}

// ClearDue removes the session's note, and reports whether a prompt was still due.
func (a Approvals) ClearDue(session string) bool {
	path := a.path("due", session)
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	_ = os.Remove(path) // If it stays, commands are held back until it is too old.
	return time.Since(info.ModTime()) < dueLifetime
}

// SetAttended notes whether somebody can answer a prompt in the session. Only the hook can tell,
// and guard exec must not promise a question that nobody would see.
func (a Approvals) SetAttended(session string, attended bool) {
	switch path := a.path("unattended", session); {
	case attended:
		_ = os.Remove(path)
	case !fsys.IsFile(path) && fsys.Prune(a.dir(), promptLifetime) == nil:
		_ = os.WriteFile(path, nil, 0o600) // Without the note, the agent learns it from its next call.
	}
}

// IsUnattended reports whether the hook has found that nobody can be asked in the session.
func (a Approvals) IsUnattended(session string) bool {
	return session != "" && fsys.IsFile(a.path("unattended", session))
}
