//go:build linux

package observe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/sandbox"
	"guard/internal/testenv"
	"guard/landlock/seccomp"
	"guard/landlock/thread"
)

// A recorder notes each report about a file in dir, with what that file holds at the time.
type recorder struct {
	dir     string
	mu      sync.Mutex
	reports []string
}

func (r *recorder) note(what string, p sandbox.Place) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if name, inDir := strings.CutPrefix(p.Path, r.dir+"/"); inDir {
		content, _ := os.ReadFile(p.Path)
		r.reports = append(r.reports, fmt.Sprintf("%s %s: %s", what, name, content))
	}
}

func (r *recorder) Removing(p sandbox.Place)                           { r.note("remove", p) }
func (r *recorder) Renaming(_, to sandbox.Place, _ sandbox.RenameMode) { r.note("rename onto", to) }
func (r *recorder) Writing(p sandbox.Place, truncates bool) {
	r.note(map[bool]string{true: "truncate", false: "write"}[truncates], p)
}

func TestEachDestructionIsReportedBeforeItHappens(t *testing.T) {
	testenv.Need(t, Possible(), "a seccomp listener")
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	r := &recorder{dir: dir}
	cmd := exec.Command("sh", "-ec", `printf one > a; ln -s a link; cat a; printf two >> a
		: <> link; printf three > link; printf four > b; perl -e 'rename "a", "b"'; cd /; rm "$0/b"`, dir)
	cmd.Dir = dir
	err := <-thread.Go(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		if err := Start(r, seccomp.AllFeatures, func(int) {}); err != nil {
			return err
		}
		return cmd.Run()
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	// A new file, a read and an append destroy nothing.
	want := []string{"write a: onetwo", "truncate a: onetwo", "rename onto b: four", "remove b: three"}
	if err != nil || !slices.Equal(r.reports, want) {
		t.Errorf("got %q and %v, want %q", r.reports, err, want)
	}
}

func TestMayOverwrite(t *testing.T) {
	for flags, want := range map[int]bool{
		unix.O_RDONLY:                              false,
		unix.O_RDONLY | unix.O_TRUNC:               true,
		unix.O_WRONLY:                              true,
		unix.O_WRONLY | unix.O_APPEND:              false,
		unix.O_RDWR | unix.O_APPEND:                true,
		unix.O_WRONLY | unix.O_CREAT | unix.O_EXCL: false,
		unix.O_RDWR | unix.O_TMPFILE:               false,
	} {
		if got := MayOverwrite(flags); got != want {
			t.Errorf("%#o: got %t", flags, got)
		}
	}
}
