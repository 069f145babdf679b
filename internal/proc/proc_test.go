package proc

import (
	"os"
	"slices"
	"testing"
)

const zshArgs = "\x04\x00\x00\x00/bin/zsh\x00\x00\x00\x00zsh\x00-c\x00\x00echo 'a b'\x00HOME=/Users/dev\x00"

func TestParseProcArgs(t *testing.T) {
	got, err := parseProcArgs([]byte(zshArgs))
	if err != nil || got.program != "/bin/zsh" || got.env[0] != "HOME=/Users/dev" {
		t.Errorf("got %q, %v", got, err)
	}
	if !slices.Equal(got.args, []string{"zsh", "-c", "", "echo 'a b'"}) {
		t.Errorf("got the arguments %q", got.args)
	}
	if _, err := parseProcArgs([]byte(zshArgs[:28])); err == nil {
		t.Error("a script that is cut short would run")
	}
}

func FuzzParseProcArgs(f *testing.F) {
	f.Add([]byte(zshArgs))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := parseProcArgs(data); err == nil && len(got.args)%256 != int(data[0]) {
			t.Errorf("got %d arguments", len(got.args))
		}
	})
}

func TestArgs(t *testing.T) {
	if args, err := Args(os.Getpid()); err != nil || !slices.Equal(args, os.Args) {
		t.Errorf("got %q, %v", args, err)
	}
}

func TestLeftBehind(t *testing.T) {
	const self, launchd, terminal = 20, 1, 10
	table := []process{
		{pid: terminal, parent: launchd, session: terminal, started: 1},
		{pid: 11, parent: launchd, session: terminal, started: 2}, // an older orphan
		{pid: self, parent: terminal, session: terminal, started: 3},
		{pid: 21, parent: self, session: terminal, started: 4},     // a command that still runs
		{pid: 22, parent: 21, session: 22, started: 4},             // its child, in a new session
		{pid: 23, parent: terminal, session: terminal, started: 5}, // the user's next command
		{pid: 24, parent: launchd, session: terminal, started: 5},  // a background job
		{pid: 25, parent: 24, session: terminal, started: 5},       // its child
		{pid: 26, parent: launchd, session: 26, started: 6},        // a daemon that a command started
		{pid: 27, parent: launchd, session: 27, started: 6},        // somebody else's daemon
	}
	marked := func(pid int) bool { return slices.Contains([]int{21, 22, 25, 26}, pid) }
	if got := leftBehind(table, self, marked); !slices.Equal(got, []int{24, 26}) {
		t.Errorf("got %v", got)
	}
}
