package audit

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestParallelWritersAcrossRotation(t *testing.T) {
	const writers, each = 8, 40
	path := filepath.Join(t.TempDir(), "new", "log")
	detail := strings.Repeat("x", maxSize*3/2/(writers*each))
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				if err := Append(path, Entry{Rule: "r", Session: strconv.Itoa(w*each + i), Detail: detail}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	r := NewReader(path)
	defer r.Close()
	entries, err := r.Read()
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
	r := NewReader(path)
	defer r.Close()
	for _, batch := range [][]string{nil, {"a"}, {strings.Repeat("b", maxSize), "c"}, nil} {
		for _, rule := range batch {
			if err := Append(path, Entry{Rule: rule}); err != nil {
				t.Fatal(err)
			}
		}
		if entries, err := r.Read(); err != nil || len(entries) != len(batch) {
			t.Fatalf("read %d entries, want %d: %v", len(entries), len(batch), err)
		}
	}
}
