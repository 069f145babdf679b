package discover

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/shell"
)

// A project is a directory in a home directory of its own.
type project struct {
	t    *testing.T
	dirs policy.Dirs
	top  string
}

func newProject(t *testing.T) *project {
	home, _ := fsys.Resolve(t.TempDir())
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": home}[name] })
	if err != nil {
		t.Fatal(err)
	}
	return &project{t: t, dirs: dirs, top: home + "/project"}
}

func (p *project) write(name, content string) {
	p.t.Helper()
	path := filepath.Join(p.top, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		p.t.Fatal(err)
	}
}

// search returns the secret files that are found before a command line runs, from the project's top.
func (p *project) search(line string) (names []string) {
	p.t.Helper()
	scope := ScopeOf(p.top, nil, shell.Analyze(line, shell.Options{Dir: p.top}))
	found, err := Secrets(policy.New(p.dirs, policy.Extra{}), scope, nil)
	if err != nil {
		p.t.Fatal(err)
	}
	for _, m := range found {
		names = append(names, strings.TrimPrefix(m.Path, p.top+"/"))
	}
	return names
}

const secretLine = "API_KEY=hunter2\n"

func TestQuickSearch(t *testing.T) {
	p := newProject(t)
	for i := range nearDirs {
		p.write(fmt.Sprint("src/", i, "/file"), "")
	}
	expect := func(line, want string) {
		t.Helper()
		if got := strings.Join(p.search(line), " "); got != want {
			t.Fatalf("before %q it found %q, want %q", line, got, want)
		}
	}
	p.write("src/1/deep/.env", secretLine)
	p.write("src/2/deep/.env", "PORT=3000\n")
	expect("ls", "src/1/deep/.env") // The first search is a full one.

	p.write(".env", secretLine)
	p.write("src/2/deep/.env.local", secretLine)
	p.write("src/3/deep/.env", secretLine)
	const known = ".env src/1/deep/.env src/2/deep/.env.local"
	expect("ls", known)
	for _, line := range []string{"cat src/3/deep/.env", "cat src/3/*/.e*", "cat < src/3/deep/.env"} {
		expect(line, known+" src/3/deep/.env")
	}
	for i, line := range []string{"git diff", "make", "cat $(./pick)", "grep -r KEY ."} {
		name := fmt.Sprint("src/9", i, "/deep/.env")
		p.write(name, secretLine)
		if !slices.Contains(p.search(line), name) || !slices.Contains(p.search("ls"), name) {
			t.Errorf("%s was not found for %q and afterwards", name, line)
		}
	}
}

// Whatever has changed since the last search, the next finds what a walk of the tree finds.
func TestSearchAfterRandomChanges(t *testing.T) {
	p := newProject(t)
	p.write("file", "")
	random := rand.New(rand.NewPCG(1, 2))
	somewhere := func() (path string) {
		for range 1 + random.IntN(3) {
			path = filepath.Join(path, fmt.Sprint(random.IntN(4)))
		}
		return path
	}
	for step := range 150 {
		switch random.IntN(4) {
		case 0:
			p.write(somewhere()+"/.env", secretLine)
		case 1:
			p.write(somewhere()+"/file", "")
		case 2:
			_ = os.Rename(filepath.Join(p.top, somewhere()), filepath.Join(p.top, somewhere())) // Many have to fail.
		case 3:
			os.Remove(filepath.Join(p.top, somewhere(), ".env"))
		}
		var want []string
		_ = filepath.WalkDir(p.top, func(path string, _ os.DirEntry, _ error) error {
			if filepath.Base(path) == ".env" {
				want = append(want, strings.TrimPrefix(path, p.top+"/"))
			}
			return nil
		})
		slices.Sort(want)
		if got := p.search("make"); !slices.Equal(got, want) {
			t.Fatalf("step %d: found %q, want %q", step, got, want)
		}
	}
}

func FuzzDecodeListing(f *testing.F) {
	f.Add(string(encodeListing("key", []*dir{{path: "/a", stamp: 7, subdirs: "b/c"}, {path: "/a/b", files: ".env"}})))
	f.Fuzz(func(t *testing.T, content string) {
		var dirs []*dir
		l := decodeListing("key", content)
		for i := range l.saved {
			dirs = append(dirs, &l.saved[i])
		}
		if len(dirs) > 0 && !strings.HasPrefix(content, string(encodeListing("key", dirs))) {
			t.Errorf("%q was read as %+v", content, l.saved)
		}
	})
}
