package undo_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/testenv"
)

var seeds = flag.Int("seeds", 12, "how many random scripts TestRandomScripts runs under each back end")

// scriptVariable makes the test program run a script of its own, named "build:SEED" or "destroy:SEED".
const scriptVariable = "UNDO_TEST_SCRIPT"

func TestRandomScripts(t *testing.T) {
	testenv.Slow(t)
	on(t, observing, func(t *testing.T, w *world) {
		self, _ := os.Executable()
		program := filepath.Join(w.Dir, "script")
		data, err := os.ReadFile(self)
		if err != nil || os.WriteFile(program, data, 0o755) != nil {
			t.Fatal("cannot copy the test program", err)
		}
		for seed := range *seeds {
			dir := "tree" + strconv.Itoa(seed)
			run := func(verb string) string {
				return fmt.Sprintf("cd %s && %s=%s:%d %s", dir, scriptVariable, verb, seed, program)
			}
			w.Sh("mkdir " + dir + " && " + run("build"))
			before := w.tree(dir)
			steps := w.ok(run("destroy"))
			after := w.tree(dir)
			if len(after.missing(before)) == 0 {
				continue
			}
			out := w.ok("guard undo")
			restored := w.tree(dir)
			if differences := restored.missing(before); len(differences) > 0 {
				t.Fatalf("seed %d, after undo:\n%s\n%s%s", seed, strings.Join(differences, "\n"), steps, out)
			}
			if len(restored.missing(after)) == 0 {
				continue // The undo replaced nothing.
			}
			out += w.Run(testenv.Guard, "undo").Out
			if differences := w.tree(dir).missing(after); len(differences) > 0 {
				t.Fatalf("seed %d, after a second undo:\n%s\n%s%s", seed, strings.Join(differences, "\n"), steps, out)
			}
		}
	})
}

// A randomScript acts on the working directory. It has few names, so that its steps collide. Many of them fail.
type randomScript struct{ *rand.Rand }

func runScript(name string) {
	verb, number, _ := strings.Cut(name, ":")
	seed, _ := strconv.ParseUint(number, 10, 64)
	s := randomScript{Rand: rand.New(rand.NewPCG(seed, uint64(len(verb))))}
	if verb == "build" {
		for range 40 {
			s.create(s.newPath())
		}
		return
	}
	for range 1 + s.IntN(40) {
		s.step()
	}
}

// oldPath returns a path that exists. It leads through no symlink, and no symlink leads out of the tree.
func (s randomScript) oldPath(dirsOnly bool) string {
	var paths []string
	_ = filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && (dirsOnly && d.IsDir() || !dirsOnly && path != ".") {
			paths = append(paths, path)
		}
		return nil
	})
	if len(paths) == 0 {
		return "a"
	}
	return paths[s.IntN(len(paths))]
}

func (s randomScript) name() string {
	names := [...]string{"a", "b", "c", "with space", "new\nline", "\xff\"é"}
	return names[s.IntN(len(names))]
}

func (s randomScript) newPath() string { return filepath.Join(s.oldPath(true), s.name()) }

func (s randomScript) content() []byte {
	sizes := [...]int{0, 10, 10, 10, 5000, 5000, 300_000}
	data := make([]byte, sizes[s.IntN(len(sizes))])
	for i := range data {
		data[i] = byte(s.Uint32())
	}
	return data
}

func (s randomScript) create(path string) {
	switch s.IntN(8) {
	case 0, 1, 2:
		_ = os.Mkdir(path, [...]fs.FileMode{0o755, 0o700, 0o750}[s.IntN(3)])
	case 3:
		_ = os.Symlink(s.name(), path)
	default:
		_ = os.WriteFile(path, s.content(), [...]fs.FileMode{0o644, 0o600, 0o755, 0o444}[s.IntN(4)])
	}
}

func (s randomScript) step() {
	path, other := s.oldPath(false), s.newPath()
	var what string
	var err error
	switch s.IntN(12) {
	case 0:
		what, err = "remove", os.Remove(path)
	case 1:
		what, err = "remove all", os.RemoveAll(path)
	case 2, 3, 4:
		what, err = "rename", unix.Rename(path, other)
	case 5:
		other = s.oldPath(false)
		what, err = "exchange", exchange(path, other)
	case 6:
		what, err = "overwrite", os.WriteFile(path, s.content(), 0o644)
	case 7:
		what, err = "truncate", os.Truncate(path, s.Int64N(20))
	case 8:
		what, err = "mmap", s.writeMapped(path)
	case 9:
		_ = os.WriteFile("saving", s.content(), 0o644)
		what, err = "save", unix.Rename("saving", path)
	case 10:
		what, err = "ftruncate", truncateAppending(path)
	default:
		what = "create"
		s.create(other)
	}
	fmt.Printf("%s %q %q: %v\n", what, path, other, err)
}

func (s randomScript) writeMapped(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, _ := file.Stat()
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return err
	}
	data[s.IntN(len(data))]++
	return unix.Munmap(data)
}

func truncateAppending(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Truncate(1)
}
