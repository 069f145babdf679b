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

// trustVersion is the format of trust.json that this guard reads and writes.
const trustVersion = 1

// A TrustList is the file trust.json in guard's state.
type TrustList struct {
	Version int          `json:"version"`
	Entries []TrustEntry `json:"entries"`
}

// A TrustEntry lets a script, a command or a whole project use some secrets, in one repository and its worktrees.
// One of Script, Command and Project is set. Relative paths start at the top of a work tree.
type TrustEntry struct {
	Repository string   `json:"repository"`        // its main work tree, or a plain directory
	Script     string   `json:"script,omitempty"`  // a relative path
	SHA256     string   `json:"sha256,omitempty"`  // the script's [ScriptSum] when it was trusted
	Command    []string `json:"command,omitempty"` // a command's first words
	// Program is set if Command names a program and no more. The entry then holds however that program is called.
	// It is a path that starts with "./" or "/", or a name such as "pnpm dev".
	Program string   `json:"program,omitempty"`
	Project bool     `json:"project,omitempty"` // it is for every program
	With    []string `json:"with"`              // as for guard exec --with
	// EnvFiles adds all the env files that the project has at the time of a call.
	EnvFiles bool `json:"env_files,omitempty"`
	// List is the ID of the [SharedList] that the entry came from, if any. It holds only where that is the list.
	List string `json:"list,omitempty"`
}

// Subject is the script or command as a person would type it.
func (e TrustEntry) Subject() string {
	if e.Project {
		return "every program"
	}
	quoted := make([]string, len(e.Command))
	for i, word := range e.Command {
		quoted[i] = shell.Quote(word)
	}
	return cmp.Or(e.Script, strings.Join(quoted, " "))
}

// Flags returns the flags of guard trust that give what the entry does. Each starts with a space.
func (e TrustEntry) Flags() (flags string) {
	for _, with := range e.With {
		flags += " --with " + shell.QuotePath(with)
	}
	return flags
}

func trustPath(state string) string { return filepath.Join(state, "trust.json") }

// LoadTrust reads the list from the state directory. If the file is missing or hidden, as it is in a sandbox,
// the list is empty. A file that is damaged, or of another version, is an error.
func LoadTrust(state string) (*TrustList, error) {
	list := &TrustList{Version: trustVersion}
	data, err := fsys.ReadUpTo(trustPath(state), math.MaxInt64)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.ENOTDIR) {
		return list, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(data), list)
	}
	if err == nil && list.Version != trustVersion {
		err = errors.New("a newer guard wrote it")
	}
	if err != nil {
		const hint = "upgrade guard, or remove the file and trust again"
		return nil, fmt.Errorf("cannot read %s: %w\n%s", trustPath(state), err, hint)
	}
	return list, nil
}

// UpdateTrust stores e in place of the entry for the same script or command, and reports whether there was one.
// If e gives nothing, it only removes that entry. Several processes may call it at once.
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
	replaced = slices.ContainsFunc(list.Entries, e.sameSubject)
	list.Entries = slices.DeleteFunc(list.Entries, e.sameSubject)
	if len(e.With) > 0 || e.EnvFiles {
		e.With = append([]string{}, e.With...) // The file has a list there, never null.
		list.Entries = append(list.Entries, e)
	}
	data, err := json.MarshalIndent(list, "", "  ")
	if err != nil {
		return false, err
	}
	return replaced, fsys.Write(trustPath(state), append(data, '\n'), 0o600)
}

func (e TrustEntry) sameSubject(other TrustEntry) bool {
	if e.Repository != other.Repository || e.Project != other.Project || e.List != other.List {
		return false
	}
	sameProgram := e.Program != "" && e.Program == other.Program
	return sameProgram || e.Script == other.Script && slices.Equal(e.Command, other.Command)
}

// topFor reports whether the entry holds in dir, and returns the directory that its paths start at there.
func (e TrustEntry) topFor(dir string) (string, bool) {
	top, repository := git.Locate(dir)
	if repository == e.Repository {
		return top, e.isListed(top)
	}
	// An entry for a plain directory holds below it, but not inside a repository there.
	return e.Repository, git.WorkTree(top) == "" && fsys.Within(top, e.Repository) && e.isListed(e.Repository)
}

// A TrustedScript is a trusted script as it was when its hash was checked. The file may change after that.
type TrustedScript struct {
	Top     string // the directory that the entry's paths start at
	Path    string // absolute, with symlinks resolved
	Content string
}

// ScriptSum returns the hash of a script's content that a [TrustEntry] stores.
func ScriptSum(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

// Script finds the entry for the script at path. script is nil if the file has changed since it was trusted.
func (l *TrustList) Script(path string) (entry TrustEntry, script *TrustedScript, found bool) {
	path, _ = fsys.Resolve(path)
	for _, e := range l.Entries {
		if e.Script == "" || filepath.Base(e.Script) != filepath.Base(path) {
			continue
		}
		if top, ok := e.topFor(filepath.Dir(path)); ok && filepath.Join(top, e.Script) == path {
			if content, _ := fsys.Read(path); ScriptSum(content) == e.SHA256 {
				return e, &TrustedScript{Top: top, Path: path, Content: content}, true
			}
			entry, found = e, true // A shared list may have another entry for the same script.
		}
	}
	return entry, nil, found
}

// Command finds an entry that holds in dir and whose words start argv. top is where the entry's paths start.
func (l *TrustList) Command(argv []string, dir string) (entry TrustEntry, top string, found bool) {
	return l.find(dir, func(e TrustEntry) bool {
		n := len(e.Command)
		return n > 0 && n <= len(argv) && slices.Equal(e.Command, argv[:n])
	})
}

// Program is like [TrustList.Command], for the entry whose Program is key.
func (l *TrustList) Program(key, dir string) (entry TrustEntry, top string, found bool) {
	return l.find(dir, func(e TrustEntry) bool { return key != "" && e.Program == key })
}

// Project reports whether the whole project around dir is trusted.
func (l *TrustList) Project(dir string) bool {
	_, _, found := l.find(dir, func(e TrustEntry) bool { return e.Project })
	return found
}

func (l *TrustList) find(dir string, matches func(TrustEntry) bool) (entry TrustEntry, top string, found bool) {
	for _, e := range l.Entries {
		if !matches(e) {
			continue
		}
		if top, ok := e.topFor(dir); ok {
			return e, top, true
		}
	}
	return TrustEntry{}, "", false
}
