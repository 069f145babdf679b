package proc

import (
	"slices"
	"testing"
)

func TestParseProcArgs(t *testing.T) {
	const data = "\x04\x00\x00\x00/bin/zsh\x00\x00\x00\x00zsh\x00-c\x00\x00echo 'a b'\x00HOME=/Users/dev\x00"
	program, args, err := parseProcArgs([]byte(data))
	if program != "/bin/zsh" || !slices.Equal(args, []string{"zsh", "-c", "", "echo 'a b'"}) || err != nil {
		t.Errorf("got %q, %q, %v", program, args, err)
	}
	if _, _, err := parseProcArgs([]byte(data[:28])); err == nil {
		t.Error("a script that is cut short would run")
	}
}
