package consent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// DefaultWith is what a script or command is trusted with if the user names nothing.
const DefaultWith = ".env"

const version = 1

// A TrustList is the file trust.json in guard's state.
type TrustList struct {
	Version int          `json:"version"`
	Entries []TrustEntry `json:"entries"`
}

// An TrustEntry holds in one repository and its worktrees. Relative paths start at a work tree's top.
type TrustEntry struct {
	Repository string   `json:"repository"` // its main work tree, or a plain directory
	Script     string   `json:"script,omitempty"`
	SHA256     string   `json:"sha256,omitempty"`
	Command    []string `json:"command,omitempty"` // a command's first words
	With       []string `json:"with"`              // as for guard exec --with
}

// Subject is the script or command as a person would type it.
func (e TrustEntry) Subject() string {
	quoted := make([]string, len(e.Command))
	for i, word := range e.Command {
		quoted[i] = shell.Quote(word)
	}
	return cmp.Or(e.Script, strings.Join(quoted, " "))
}

// Flags are the flags of guard trust that give what the entry does.
func (e TrustEntry) Flags() (flags string) {
	for _, with := range e.With {
		flags += " --with " + shell.QuotePath(with)
	}
	return flags
}

func trustPath(state string) string { return filepath.Join(state, "trust.json") }

// LoadTrust reads the list. Where the state cannot be read, as in a sandbox, nothing is trusted.
func LoadTrust(state string) (*TrustList, error) {
	list := &TrustList{Version: version}
	data, err := fsys.ReadUpTo(trustPath(state), math.MaxInt64)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.ENOTDIR) {
		return list, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(data), list)
	}
	if err == nil && list.Version != version {
		err = errors.New("a newer guard wrote it")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w\nupgrade guard, or remove the file and trust again", trustPath(state), err)
	}
	return list, nil
}

// UpdateTrust takes the entry for the same subject out of the list, adds e if it has a With,
// and reports whether one was there.
func UpdateTrust(state string, e TrustEntry) (replaced bool, err error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return false, err
	}
	unlock, err := fsys.Lock(state)
	if err != nil {
		return false, err
	}
	defer unlock()
	list, err := LoadTrust(state)
	if err != nil {
		return false, err
	}
	list.Entries = slices.DeleteFunc(list.Entries, func(old TrustEntry) bool {
		same := old.Repository == e.Repository && old.Script == e.Script && slices.Equal(old.Command, e.Command)
		replaced = replaced || same
		return same
	})
	if len(e.With) > 0 {
		list.Entries = append(list.Entries, e)
	}
	data, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return false, err
	}
	return replaced, fsys.Write(trustPath(state), append(data, '\n'), 0o600)
}

// topFor returns the top of the entry's work tree that holds dir.
func (e TrustEntry) topFor(dir string) (string, bool) {
	top, repository := git.Locate(dir)
	if repository == e.Repository {
		return top, true
	}
	return e.Repository, git.WorkTree(top) == "" && fsys.Within(top, e.Repository)
}

// A TrustedScript is a trusted script's content at the moment of the check.
type TrustedScript struct{ Top, Path, Content string }

// ScriptSum is how a script's content is pinned.
func ScriptSum(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

// Script finds the entry for the script at path. The script is nil if it has changed since.
func (l *TrustList) Script(path string) (TrustEntry, *TrustedScript, bool) {
	path, _ = fsys.Resolve(path)
	for _, e := range l.Entries {
		if e.Script == "" || filepath.Base(e.Script) != filepath.Base(path) {
			continue
		}
		if top, ok := e.topFor(filepath.Dir(path)); ok && filepath.Join(top, e.Script) == path {
			if content, _ := fsys.Read(path); ScriptSum(content) == e.SHA256 {
				return e, &TrustedScript{top, path, content}, true
			}
			return e, nil, true
		}
	}
	return TrustEntry{}, nil, false
}

// Command finds an entry whose words start argv, and the top of the work tree around dir.
func (l *TrustList) Command(argv []string, dir string) (TrustEntry, string, bool) {
	for _, e := range l.Entries {
		if n := len(e.Command); n > 0 && n <= len(argv) && slices.Equal(e.Command, argv[:n]) {
			if top, ok := e.topFor(dir); ok {
				return e, top, true
			}
		}
	}
	return TrustEntry{}, "", false
}
