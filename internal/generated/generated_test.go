package generated

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyNamesBelowTheRootCount(t *testing.T) {
	const root = "/home/me/build/app"
	for below, want := range map[string]bool{
		"dist/main.js": true, "src/__pycache__/a": true, "src/main.o": true, "notes.txt~": true,
		"src/main.c": false, "builder/a.js": false, "log": false, "src/o": false,
	} {
		if got := Below(root+"/"+below, root); got != want {
			t.Errorf("%s: got %t", below, got)
		}
	}
}

func TestAScriptIsNoBuiltProgram(t *testing.T) {
	self, err := os.Executable()
	script, link := filepath.Join(t.TempDir(), "run"), filepath.Join(t.TempDir(), "link")
	if err != nil || os.WriteFile(script, []byte("#!/bin/sh\n"), 0o755) != nil || os.Symlink(self, link) != nil {
		t.Fatal("cannot make the files", err)
	}
	for path, want := range map[string]bool{self: true, script: false, link: false} {
		if got := Program(path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}
