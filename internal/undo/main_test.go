package undo_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestMain(m *testing.M) {
	if script := os.Getenv(scriptVariable); script != "" {
		runScript(script)
		return
	}
	testenv.Main(m)
}

// A machine is a kind of computer, made by taking features from this one.
type machine struct {
	name    string
	user    testenv.User
	without []testenv.Feature
}

// observing are the machines on which guard sees each system call that destroys.
var observing = []machine{
	{name: "mounts", user: testenv.Ordinary},
	{name: "broker", user: testenv.Ordinary, without: []testenv.Feature{testenv.Namespaces}},
}

// blind are those on which it has to take a snapshot.
var blind = []machine{
	{name: "landlock", user: testenv.Ordinary, without: []testenv.Feature{testenv.Namespaces, testenv.Listener}},
	{name: "mounts-without-listener", user: testenv.Superuser, without: []testenv.Feature{testenv.Listener}},
}

type world struct {
	*testenv.World
	t *testing.T
}

func newWorld(t *testing.T, m machine) *world {
	t.Helper()
	if runtime.GOOS != "linux" || testenv.SimDarwin {
		t.Skip("these machines are made with Linux's seccomp filters")
	}
	w := &world{World: testenv.NewWorld(t, m.user), t: t}
	w.Prefix = testenv.Without(m.without...)
	return w
}

// on runs a test on each of the machines.
func on(t *testing.T, machines []machine, test func(*testing.T, *world)) {
	t.Parallel()
	for _, m := range machines {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, m))
		})
	}
}

// ok runs a confined script that has to succeed, and returns its output.
func (w *world) ok(script string) string {
	w.t.Helper()
	r := w.Confined(script)
	if r.Status != 0 {
		w.t.Fatalf("%s: status %d\n%s", script, r.Status, r.Out)
	}
	return r.Out
}

func (w *world) want(text, pattern string) {
	w.t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		w.t.Fatalf("want a match for %s, got:\n%s", pattern, text)
	}
}

// A tree describes each path below a directory by its mode and content.
type tree map[string]string

func (w *world) tree(name string) tree {
	w.t.Helper()
	found, root := tree{}, w.Path(name)
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if d.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			content = fmt.Sprintf("%d bytes %.6x", len(data), sha256.Sum256(data))
		}
		found[strings.TrimPrefix(path, root)] = info.Mode().String() + " " + content
		return nil
	})
	if err != nil && !os.IsNotExist(err) {
		w.t.Fatal(err)
	}
	return found
}

// missing lists the paths of want that t does not have as they were.
func (t tree) missing(want tree) (differences []string) {
	for path, description := range want {
		if t[path] != description {
			differences = append(differences, fmt.Sprintf("%s is %q, want %q", path, t[path], description))
		}
	}
	return differences
}

// hasAgain fails unless every path of want is below a directory as it was.
func (w *world) hasAgain(name string, want tree) {
	w.t.Helper()
	if differences := w.tree(name).missing(want); len(differences) > 0 {
		w.t.Fatal(strings.Join(differences, "\n"))
	}
}

// repository makes the project a repository with a commit, a changed file, an untracked one and an ignored one.
func (w *world) repository() {
	w.Sh(`git init -q . && mkdir src && echo one > src/a.txt && echo two > b.txt && printf 'dev.db*\ndist\n' > .gitignore
		git add . && git -c user.name=t -c user.email=t@example.com commit -qm first
		printf 'changed\nlines\n' >> src/a.txt && echo notes > notes.txt && echo rows > dev.db`)
}
