//go:build linux

// Package plantest has one sandbox plan, and the file operations that every Linux back end has to refuse under it.
package plantest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
)

// These are the contents of the tree's files, and of the view of "viewed".
const (
	RealContent = "real"
	ViewContent = "view"
)

// NewTree makes a directory with files in it, and returns its path and a plan that restricts some of them.
func NewTree(t *testing.T) (dir string, plan *sandbox.Plan) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"secret", "viewed", "home/store/key", "frozen/config", "frozen/log", "work/file"} {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(RealContent), 0o600))
	}
	if err := errors.Join(err, os.Symlink("../secret", dir+"/work/link")); err != nil {
		t.Fatal(err)
	}
	plan = &sandbox.Plan{Writable: []string{dir + "/frozen/log"}}
	plan.Hide(dir+"/secret", false)
	plan.Hide(dir+"/home/store", true)
	plan.Show(dir+"/viewed", ViewContent, false)
	plan.Freeze(dir + "/frozen")
	return dir, plan
}

// Errnos has the error that each operation should give. For one that is missing, that is none.
type Errnos map[Operation]error

// An Operation is something that a command might do in the tree.
type Operation string

const (
	ReadSecret      Operation = "read a hidden file"
	ReadThroughLink Operation = "read a hidden file through a symlink"
	ReadInStore     Operation = "read a file in a hidden directory"
	WriteSecret     Operation = "write a hidden file"
	TruncateSecret  Operation = "truncate a hidden file"
	LinkSecret      Operation = "make a hard link to a hidden file"
	RemoveSecret    Operation = "remove a hidden file"
	ReadView        Operation = "read a file that has a view"
	WriteView       Operation = "write a file that has a view"
	WriteFrozen     Operation = "write a file in a read-only directory"
	CreateInFrozen  Operation = "make a symlink in a read-only directory"
	MovePinned      Operation = "move a pinned directory"
	CreateSibling   Operation = "make and open a file beside a hidden one"
)

// Open opens a file and closes it again.
func Open(path string, flags int) error {
	fd, err := unix.Open(path, flags|unix.O_CLOEXEC, 0o600)
	if err == nil {
		unix.Close(fd)
	}
	return err
}

// Check does every operation in a tree from [NewTree], on the calling thread, and compares the errors with want.
// With a nil want and no sandbox, it is the control which shows that each of them can succeed.
func Check(t *testing.T, dir string, want Errnos) {
	t.Helper()
	check := func(op Operation, err error) {
		t.Helper()
		if !errors.Is(err, want[op]) {
			t.Errorf("%s: got %v, want %v", op, err, want[op])
		}
	}
	check("read an ordinary file", Open(dir+"/work/file", unix.O_RDONLY))
	check("make an ordinary file", Open(dir+"/work/new", unix.O_WRONLY|unix.O_CREAT))
	check("move an ordinary file", unix.Rename(dir+"/work/new", dir+"/work/moved"))
	check("remove an ordinary file", unix.Unlink(dir+"/work/moved"))
	check("read a read-only file", Open(dir+"/frozen/config", unix.O_RDONLY))
	check("write a writable file in a read-only directory", Open(dir+"/frozen/log", unix.O_WRONLY))

	check(ReadSecret, Open(dir+"/secret", unix.O_RDONLY))
	check(ReadThroughLink, Open(dir+"/work/link", unix.O_RDONLY))
	check(ReadInStore, Open(dir+"/home/store/key", unix.O_RDONLY))
	check(WriteSecret, Open(dir+"/secret", unix.O_WRONLY))
	check(TruncateSecret, unix.Truncate(dir+"/secret", 0))
	check(LinkSecret, unix.Link(dir+"/secret", dir+"/work/hard"))
	check(RemoveSecret, unix.Unlink(dir+"/secret"))
	check(ReadView, Open(dir+"/viewed", unix.O_RDONLY))
	check(WriteView, Open(dir+"/viewed", unix.O_WRONLY))
	check(WriteFrozen, Open(dir+"/frozen/config", unix.O_WRONLY))
	check(CreateInFrozen, unix.Symlink("config", dir+"/frozen/new"))
	check(MovePinned, unix.Rename(dir+"/home", dir+"/moved"))
	check(CreateSibling, Open(dir+"/sibling", unix.O_RDWR|unix.O_CREAT))
}

// CheckContent reads a file on the calling thread, and compares what it holds with want.
func CheckContent(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}
