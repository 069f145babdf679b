package consent

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// SharedFile is the name of a [SharedList], at the top of a work tree.
const SharedFile = ".guard-trust"

// A SharedList is what a repository proposes that its users allow. Anyone can write it, the agent too,
// so it gives nothing until the user has accepted exactly this content.
//
// Each line of the file is "env COMMAND", "finding ID DESCRIPTION", or a comment that starts with #.
type SharedList struct {
	Commands []string // those that need the env files, as guard trust takes them
	Findings Findings // the scanner's false alarms
	// ID is a hash of the commands and the findings' IDs, whatever their order. It is empty if there are none.
	ID string
}

// ReadShared reads the list of the work tree at top. A missing file is an empty list.
func ReadShared(top string) (SharedList, error) {
	path := filepath.Join(top, SharedFile)
	text, err := fsys.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return SharedList{}, nil
	} else if err != nil {
		return SharedList{}, err
	}
	if len(text) > fsys.MaxFile {
		return SharedList{}, fmt.Errorf("%s is larger than %d MB", path, fsys.MaxFile>>20)
	}
	list, err := parseShared(text)
	if err != nil {
		return SharedList{}, fmt.Errorf("%s:%w", path, err)
	}
	return list, nil
}

// parseShared returns an error that starts with a line's number. It never quotes the line,
// because the file may be a symlink to a secret.
func parseShared(text string) (SharedList, error) {
	list := SharedList{Findings: Findings{}}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		rest := strings.TrimSpace(strings.TrimSpace(line)[len(fields[0]):])
		finding, _ := ParseFindings(rest)
		switch {
		case strings.EqualFold(fields[0], "env") && rest != "":
			list.Commands = append(list.Commands, rest)
		case strings.EqualFold(fields[0], "finding") && len(finding) == 1:
			maps.Copy(list.Findings, finding)
		default:
			return list, fmt.Errorf(`%d: write "env COMMAND", or "finding ID" with the %d hex digits from a report`,
				i+1, idLength)
		}
	}
	slices.Sort(list.Commands)
	list.Commands = slices.Compact(list.Commands)
	if len(list.Commands)+len(list.Findings) > 0 {
		const digits = 32 // Nobody can find a second list with the same 128 bits.
		lines := slices.Concat(list.Commands, []string{""}, slices.Sorted(maps.Keys(list.Findings)))
		list.ID = ScriptSum(strings.Join(lines, "\n"))[:digits]
	}
	return list, nil
}

// AcceptCommand returns the command with which the user accepts the list as it is now.
func (l SharedList) AcceptCommand() string { return "guard trust --accept " + l.ID }

// AcceptHint takes the place of the command that allows one thing, where the repository's list would have allowed it.
const AcceptHint = "guard trust (" + SharedFile + " lists it, but is not accepted as it is now)"

// Acceptances are the shared lists that one user has accepted, in each repository. They are kept beside the allowed
// findings, where a confined guard scan can read them and no command can change them.
// A repository may have several, since its branches and worktrees differ.
type Acceptances policy.Dirs

func (a Acceptances) dir(repository string) string {
	return filepath.Join(a.Config, "accepted-lists", ScriptSum(repository))
}

// Has reports whether the user has accepted a list in a repository.
func (a Acceptances) Has(repository string, l SharedList) bool {
	return l.ID != "" && fsys.IsFile(filepath.Join(a.dir(repository), l.ID))
}

// Add records that the user accepts a list. entries are what its commands stand for.
// Each holds only in a work tree whose list is this one.
func (a Acceptances) Add(repository string, l SharedList, entries []TrustEntry) error {
	for _, e := range entries {
		e.List = l.ID
		if _, err := UpdateTrust(a.State, e); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(a.dir(repository), 0o700); err != nil {
		return err
	}
	return fsys.Write(filepath.Join(a.dir(repository), l.ID), []byte(repository+"\n"), 0o600)
}

// Remove takes back every list that the user has accepted in a repository.
func (a Acceptances) Remove(repository string) error {
	trusted, err := LoadTrust(a.State)
	if err != nil {
		return err
	}
	for _, e := range trusted.Entries {
		if e.List == "" || e.Repository != repository {
			continue
		}
		e.With, e.EnvFiles = nil, false
		if _, err := UpdateTrust(a.State, e); err != nil {
			return err
		}
	}
	return os.RemoveAll(a.dir(repository))
}

// isListed reports whether an entry is the user's own, or comes from the list that the work tree at top has now.
func (e TrustEntry) isListed(top string) bool {
	if e.List == "" {
		return true
	}
	list, _ := ReadShared(top) // A broken list has no ID.
	return list.ID == e.List
}
