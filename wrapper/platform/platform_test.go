package platform

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadyOnAPipeAndOnATerminal(t *testing.T) {
	reader, writer, err := Pipe()
	check(t, err)
	defer unix.Close(reader)
	defer unix.Close(writer)
	master, slave, err := pty.Open()
	check(t, err)
	defer master.Close()
	defer slave.Close()
	for from, to := range map[int]int{reader: writer, int(master.Fd()): int(slave.Fd())} {
		before, _ := Ready(from, Readable, 0)
		_, err := unix.Write(to, []byte("x"))
		check(t, err)
		after := false
		for !after { // A signal may cut the wait short.
			after, _ = Ready(from, Readable, Forever)
		}
		if isTerminal := IsTerminal(to); before || isTerminal == (to == writer) {
			t.Errorf("ready before the write is %t, and a terminal is %t", before, isTerminal)
		}
	}
}

func TestDeletedDir(t *testing.T) {
	parent, _ := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(parent, "gone")
	check(t, os.Mkdir(dir, 0o700))
	t.Chdir(dir)
	check(t, os.Remove(dir))
	if got := DeletedDir(); got != dir {
		t.Errorf("got %q, want %q", got, dir)
	}
}
