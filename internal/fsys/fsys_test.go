package fsys

import (
	"errors"
	"os"
	"testing"
)

func TestAbs(t *testing.T) {
	for path, want := range map[string]string{
		"": "/d", "~": "/h", "~/a": "/h/a", "~a": "/d/~a", "a/../b": "/d/a/../b", "/a/..": "/a/..",
	} {
		if got := Abs(path, "/h", "/d"); got != want {
			t.Errorf("Abs(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestWriteSecret(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile(".env", []byte("old"), 0o400), os.Link(".env", "link")); err != nil {
		t.Fatal(err)
	}
	expect := func(want string) {
		t.Helper()
		content, _ := Read(".env")
		linked, _ := Read("link")
		entries, _ := List(".", -1)
		info, _ := os.Stat(".env")
		if content != want || linked != "old" || len(entries) != 2 || info.Mode() != 0o400 {
			t.Errorf("the file holds %q with mode %v, its link %q, among %v", content, info.Mode(), linked, entries)
		}
	}
	refusal := errors.New("cannot hide")
	refuse := func(string) error { return refusal }
	if err := WriteSecret(".env", []byte("new"), 0o600, refuse); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	expect("old")
	err := WriteSecret(".env", []byte("new"), 0o600, func(temp string) error {
		if content, err := Read(temp); content != "" || err != nil || !IsTemp(temp) {
			t.Errorf("before it is hidden, %s holds %q: %v", temp, content, err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	expect("new")
}
