package git

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// packedRepository has two packs: one with all that is staged, and in "other" one with an object that git has lost.
func packedRepository(t testing.TB, init string) (dir string, packs *Packs) {
	dir = indexedRepository(t, init, `git ls-files -s | cut -d' ' -f2 | git pack-objects -q .git/objects/pack/pack
		git hash-object a > has; git hash-object -w untracked > lacks
		mkdir other; cat has lacks | git pack-objects -q other/more; git pack-objects -q other/less < has`)
	packs = OpenPacks(filepath.Join(dir, ".git/objects"))
	t.Cleanup(packs.Close)
	return dir, packs
}

func readOne(t testing.TB, dir, pattern string) []byte {
	paths, _ := filepath.Glob(filepath.Join(dir, pattern))
	content, err := os.ReadFile(strings.Join(paths, ""))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestPacks(t *testing.T) {
	for _, init := range []string{"", "--object-format=sha256"} {
		dir, packs := packedRepository(t, init)
		var size int
		for file, want := range map[string]bool{"has": true, "lacks": false} {
			name, _ := hex.DecodeString(strings.TrimSpace(string(readOne(t, dir, file))))
			size = len(name)
			if packs.Has(name) != want {
				t.Errorf("%s: Has(%x) is not %v", init, name, want)
			}
		}
		for file, want := range map[string]bool{"other/less-*.idx": true, "other/more-*.idx": false, "a": false} {
			if packs.HasAll(bytes.NewReader(readOne(t, dir, file)), size) != want {
				t.Errorf("%s: HasAll(%s) is not %v", init, file, want)
			}
		}
	}
}

// A damaged index, on either side, causes no panic.
func FuzzPacks(f *testing.F) {
	dir, _ := packedRepository(f, "")
	f.Add(readOne(f, dir, "other/more-*.idx"))
	f.Fuzz(func(t *testing.T, index []byte) {
		objects := t.TempDir()
		_ = os.Mkdir(objects+"/pack", 0o700)
		for _, name := range []string{"/pack/a.idx", "/pack/a.pack"} {
			if err := os.WriteFile(objects+name, index, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		packs := OpenPacks(objects)
		defer packs.Close()
		packs.HasAll(bytes.NewReader(index), 20)
	})
}
