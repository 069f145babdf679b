package git

import (
	"bytes"
	"crypto/sha1"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func indexedRepository(t testing.TB, init, then string) string {
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", "git init -q "+init+`; mkdir -p build/deep src
		echo one > a; echo two > build/deep/b
		echo three > build/deeper; echo four > src/c; git add .
		echo new > later; git add -N later; echo x > untracked; `+then)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}

func TestReadIndex(t *testing.T) {
	for _, tt := range []struct{ init, then string }{
		{},
		{then: "git update-index --index-version 4"},
		{then: "git update-index --split-index"},
		{init: "--object-format=sha256"},
	} {
		dir := indexedRepository(t, tt.init, tt.then)
		index := ReadIndex(filepath.Join(dir, ".git"))
		for path, want := range map[string]bool{
			"a": true, "build": true, "build/deep": true, "build/deep/b": true, "build/deeper": true, "later": true,
			"src/c": true, "untracked": false, "buil": false, "deep": false,
		} {
			if index.Tracks(path) != want {
				t.Errorf("%+v: Tracks(%q) is not %v", tt, path, want)
			}
		}
		info, _ := os.Stat(filepath.Join(dir, "src/c"))
		if !index.HasVersion("src/c", info.ModTime(), 5) || index.HasVersion("src/c", info.ModTime(), 6) {
			t.Errorf("%+v: HasVersion is wrong", tt)
		}
		has := func(path, content string) bool {
			return index.HasContent(path, strings.NewReader(content), int64(len(content)))
		}
		if !has("a", "one\n") || !has("untracked", "two\n") || has("a", "other\n") {
			t.Errorf("%+v: HasContent is wrong", tt)
		}
	}
}

// No file makes the parser panic, or gives more entries than it has bytes to name them.
func FuzzIndex(f *testing.F) {
	for _, then := range []string{"", "git update-index --index-version 4"} {
		data, _ := os.ReadFile(filepath.Join(indexedRepository(f, "", then), ".git/index"))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		index := &Index{newHash: sha1.New}
		if index.parse(bytes.NewReader(data)); len(index.entries) > len(data) {
			t.Errorf("%d entries from %d bytes", len(index.entries), len(data))
		}
	})
}
