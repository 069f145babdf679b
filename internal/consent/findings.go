package consent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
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

// AllowFlag is the first argument of the guard scan that allows findings to be pushed.
const AllowFlag = "--allow"

// idLength is the number of hex digits in a finding's ID.
const idLength = 12

// FindingID returns a hash of the parts that identify a finding. Users store it, so it must never change.
func FindingID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:idLength]
}

// Findings maps the ID of a finding to a description of it.
type Findings map[string]string

// ParseFindings reads lines that start with an ID. Blank lines and those that start with # are skipped.
func ParseFindings(text string) (Findings, error) {
	list := Findings{}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0][0] == '#' {
			continue
		}
		id := strings.ToLower(fields[0])
		if _, err := hex.DecodeString(id); err != nil || len(id) != idLength {
			return nil, fmt.Errorf("line %d does not start with a finding's ID, which is %d hex digits", i+1, idLength)
		}
		list[id] = strings.Join(fields[1:], " ")
	}
	return list, nil
}

// String returns the findings in the form that [ParseFindings] reads, sorted by ID.
func (l Findings) String() string {
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(l)) {
		b.WriteString(id + " " + l[id] + "\n")
	}
	return b.String()
}

// A FindingStore keeps two lists for one user: the findings that are allowed, and those that have stopped a push.
type FindingStore policy.Dirs

func (s FindingStore) allowedPath() string { return filepath.Join(s.Config, "allowed-findings") }
func (s FindingStore) stoppedPath() string { return filepath.Join(s.State, "stopped-findings") }

// readFindings reads a list. A missing file is an empty list.
func readFindings(path string) (Findings, error) {
	const largest = 64 << 20
	text, err := fsys.ReadUpTo(path, largest)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list, err := ParseFindings(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return list, nil
}

// addFindings adds found to the list at path, which load reads, under a lock.
func addFindings(path string, found Findings, load func(string) (Findings, error)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := fsys.Lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	list, err := load(path)
	if err != nil {
		return err
	}
	maps.Copy(list, found)
	return fsys.Write(path, []byte(list.String()), 0o600)
}

// Allowed returns the findings that the user has allowed to be pushed.
func (s FindingStore) Allowed() (Findings, error) { return readFindings(s.allowedPath()) }

// Stopped remembers what a push was stopped for, so that the user can be told what an ID stands for.
func (s FindingStore) Stopped(found Findings) error {
	// The list only supplies descriptions, so one that is damaged or too long is started afresh.
	const keep = 1000
	return addFindings(s.stoppedPath(), found, func(path string) (Findings, error) {
		if list, err := readFindings(path); err == nil && len(list) <= keep {
			return list, nil
		}
		return Findings{}, nil
	})
}

// Describe returns each of the IDs with the description that it had when it stopped a push, if it did.
// It fails if there is no ID, or if one is malformed.
func (s FindingStore) Describe(ids []string) (Findings, error) {
	list, err := ParseFindings(strings.Join(ids, "\n"))
	if err != nil || len(list) == 0 {
		return nil, fmt.Errorf("give the IDs from the report, which are %d hex digits each", idLength)
	}
	stopped, _ := readFindings(s.stoppedPath())
	for id := range list {
		list[id] = cmp.Or(stopped[id], "finding "+id)
	}
	return list, nil
}

// Summary says on one line what the IDs stand for. The count comes first, in case the line is cut.
func (s FindingStore) Summary(ids []string) string {
	list, _ := s.Describe(ids)
	summary := strings.Join(slices.Sorted(maps.Values(list)), "; ")
	if len(list) != 1 {
		return fmt.Sprintf("%d findings (%s)", len(list), summary)
	}
	return summary
}

// Allow lets the findings be pushed from now on.
func (s FindingStore) Allow(found Findings) error {
	return addFindings(s.allowedPath(), found, readFindings)
}
