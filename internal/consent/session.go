package consent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"guard/internal/fsys"
)

// An Agreement is a Yes that outlasts its call. For the rest of one session, it lets one program
// load all of a project's env files, and the other files that it lists.
type Agreement struct {
	Session    string   `json:"session"`
	Repository string   `json:"repository"`      // as in [TrustEntry]
	Program    string   `json:"program"`         // as in [TrustEntry]
	Files      []string `json:"files,omitempty"` // a relative path starts at the top of a work tree
}

// A Stop records that a call was stopped because it opened secret files. It grants nothing:
// it only lets guard ask before the next such call, in any session.
type Stop struct {
	// Trigger identifies the calls to ask about: a program, or the hash of a whole command line.
	Trigger string `json:"trigger"`
	// Program needed the files, and Command is how one types it. It is the Trigger itself,
	// or a hook that git runs. It is empty if no single program could be told.
	Program string   `json:"program,omitempty"`
	Command []string `json:"command,omitempty"`
	Files   []string `json:"files"` // as in [Agreement]
	// InCheck says that the call ran tests or a linter, so placeholders have proved not to be enough for those.
	InCheck bool `json:"in_check,omitempty"`
}

const (
	// recordLifetime is how long a session's agreements, or a project's stops, are kept after the latest one.
	recordLifetime = 30 * 24 * time.Hour
	// maxRecords bounds a list, which every call reads. The oldest records give way, and are asked about again.
	maxRecords = 200
)

// Agreements returns what the user has agreed to in a session.
func Agreements(state, session string) []Agreement {
	if session == "" {
		return nil
	}
	return readRecords[Agreement](recordPath(state, "agreements", session))
}

// agree stores an agreement. Only [Approvals.Redeem] may call it, once it has proof of the prompt.
func agree(state string, a Agreement) error {
	return addRecord(recordPath(state, "agreements", a.Session), a)
}

// Stops returns the stops of a repository, the oldest first.
func Stops(state, repository string) []Stop {
	return readRecords[Stop](recordPath(state, "stops", repository))
}

// AddStop stores a stop of a repository. Several processes may call it at once.
func AddStop(state, repository string, s Stop) error {
	return addRecord(recordPath(state, "stops", repository), s)
}

func recordPath(state, kind, key string) string {
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(state, kind, hex.EncodeToString(sum[:]))
}

// readRecords takes a missing or damaged list for an empty one. All that follows is that the user is asked again.
func readRecords[T Agreement | Stop](path string) (list []T) {
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &list) != nil {
		return nil
	}
	return list
}

// addRecord puts record at the end of the list at path, in place of an equal one.
func addRecord[T Agreement | Stop](path string, record T) error {
	dir := filepath.Dir(path)
	if err := fsys.Prune(dir, recordLifetime); err != nil {
		return err
	}
	unlock, err := fsys.Lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	list := slices.DeleteFunc(readRecords[T](path), func(old T) bool { return reflect.DeepEqual(old, record) })
	list = append(list[max(0, len(list)+1-maxRecords):], record)
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return fsys.WriteCache(path, data)
}
