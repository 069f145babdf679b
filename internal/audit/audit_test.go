package audit

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestParallelWritersAcrossRotation(t *testing.T) {
	const writers, each = 8, 40
	path := filepath.Join(t.TempDir(), "new", "log")
	detail := strings.Repeat("x", maxSize*3/2/(writers*each))
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				entry := Entry{Rule: "r", Session: strconv.Itoa(w*each + i), Detail: detail}
				if err := Append(path, entry); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	r := NewReader(path, time.Time{})
	defer r.Close()
	entries, err := readAll(r)
	seen := map[string]bool{}
	for _, e := range entries {
		seen[e.Session] = true
	}
	if err != nil || r.Damaged != 0 || len(entries) != writers*each || len(seen) != len(entries) {
		t.Errorf("read %d entries, %d distinct, %d damaged, %v", len(entries), len(seen), r.Damaged, err)
	}
	if info, err := os.Stat(path); err != nil || info.Size() >= maxSize || info.Mode().Perm() != 0o600 {
		t.Errorf("the log did not rotate into a private file: %v, %v", info, err)
	}
}

func TestReaderFollowsRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	r := NewReader(path, time.Time{})
	defer r.Close()
	full := strings.Repeat("b", maxSize)
	for _, batch := range [][]string{nil, {"a"}, {full, "c"}, {full, full, full, "d"}, nil, {full}, {"e"}} {
		for _, rule := range batch {
			if err := Append(path, Entry{Rule: rule}); err != nil {
				t.Fatal(err)
			}
		}
		if entries, err := readAll(r); err != nil || len(entries) != len(batch) {
			t.Fatalf("read %d entries, want %d: %v", len(entries), len(batch), err)
		}
	}
}

func readAll(r *Reader) (entries []Entry, err error) {
	err = r.Read(func(e Entry) error {
		entries = append(entries, e)
		return nil
	})
	return entries, err
}

// sessions returns the session of each entry from since on.
func sessions(t *testing.T, path string, since time.Time) (got string) {
	t.Helper()
	r := NewReader(path, since)
	defer r.Close()
	entries, err := readAll(r)
	if err != nil || r.Damaged > 0 {
		t.Fatalf("%d damaged, %v", r.Damaged, err)
	}
	for _, e := range entries {
		got += e.Session
	}
	return got
}

func TestOnlyAgeRemovesAnEntry(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	const day = 24 * time.Hour
	// Each entry fills its file, so the next one rotates it. Numbers reach two digits.
	for i, days := range []time.Duration{200, 91, 89, 80, 70, 60, 50, 40, 30, 20, 10, 0} {
		when := time.Now().Add(-days * day)
		err := Append(path, Entry{Time: when, Rule: "r", Session: string(rune('a' + i))})
		if err != nil {
			t.Fatal(err)
		}
		if days == 0 {
			break
		}
		// The hole has no line ending, so it is not an entry.
		if err := errors.Join(os.Truncate(path, maxSize), os.Chtimes(path, when, when)); err != nil {
			t.Fatal(err)
		}
	}
	if got := sessions(t, path, time.Time{}); got != "cdefghijkl" {
		t.Errorf("the log has %q", got)
	}
	if got := sessions(t, path, time.Now().Add(-25*day)); got != "jkl" {
		t.Errorf("the last 25 days have %q", got)
	}
}
