package announce

import (
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"guard/internal/fsys"
)

func TestAWriteIsMaskedFirstAndLearntAfter(t *testing.T) {
	state, path := t.TempDir(), filepath.Join(t.TempDir(), ".env")
	var events []string
	record := func(event, path string) {
		content, _ := fsys.Read(path)
		events = append(events, event+":"+content)
	}
	supervisor := Board{
		State: state,
		Mask:  func(_, temp string) error { record("mask", temp); return nil },
		Learn: func(path string) { record("learn", path) },
	}
	start := func() {
		done, err := supervisor.Starting()
		if err != nil {
			t.Fatal(err)
		}
		done()
	}
	start()
	writer, err := (&Board{State: state}).Writing()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer writer.Close()
		for range 100 { // Starting has every chance to go ahead too early.
			runtime.Gosched()
		}
		file := File{Name: path, Target: path, Content: []byte("new"), Perm: 0o600, Secret: true}
		if err := writer.Write(file); err != nil {
			t.Error(err)
		}
	}()
	start()
	if want := []string{"mask:", "learn:new"}; !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}
