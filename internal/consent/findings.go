package consent

import (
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

// AllowFlag is the first argument of the guard scan that waves findings through.
const AllowFlag = "--allow"

const idLength = 12

// FindingID names a finding by what was found.
func FindingID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:idLength]
}

// A Findings maps the ID of a finding to a description of it.
type Findings map[string]string

// ParseFindings reads lines that start with an ID. Blank lines and those that start with # are passed over.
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

func (l Findings) String() string {
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(l)) {
		b.WriteString(id + " " + l[id] + "\n")
	}
	return b.String()
}

// A FindingStore is one user's lists.
type FindingStore policy.Dirs

func (s FindingStore) allowed() string { return filepath.Join(s.Config, "allowed-findings") }
func (s FindingStore) stopped() string { return filepath.Join(s.State, "stopped-findings") }

func read(path string) (Findings, error) {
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

// add adds found to the list that load reads from path.
func add(path string, found Findings, load func(string) (Findings, error)) error {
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

// Allowed returns the findings that the user has waved through.
func (s FindingStore) Allowed() (Findings, error) { return read(s.allowed()) }

// Stopped remembers what a push was stopped for, so that the user can be told what an ID stands for.
func (s FindingStore) Stopped(found Findings) error {
	const keep = 1000
	return add(s.stopped(), found, func(path string) (Findings, error) {
		if list, err := read(path); err == nil && len(list) <= keep {
			return list, nil
		}
		return Findings{}, nil
	})
}

// Describe returns what is known of each of the IDs.
func (s FindingStore) Describe(ids []string) (Findings, error) {
	list, err := ParseFindings(strings.Join(ids, "\n"))
	if err != nil || len(list) == 0 {
		return nil, fmt.Errorf("give the IDs from the report, which are %d hex digits each", idLength)
	}
	stopped, _ := read(s.stopped())
	for id := range list {
		if list[id] = stopped[id]; list[id] == "" {
			list[id] = "finding " + id
		}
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

// Allow waves findings through from now on.
func (s FindingStore) Allow(found Findings) error { return add(s.allowed(), found, read) }
