package toolshim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/wrapper/protocol"
)

// A version manager's shim runs the next program of its name on the PATH, which may be guard's shim again.
func TestASecondPassTakesTheNextProgram(t *testing.T) {
	managers, systems := filepath.Join(t.TempDir(), "tool"), filepath.Join(t.TempDir(), "tool")
	for _, program := range []string{managers, systems} {
		if err := os.WriteFile(program, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", filepath.Dir(managers)+":"+filepath.Dir(systems))
	t.Setenv(passesVariable, "tool:1:+") // The passes of another process do not count.
	for pass, want := range []string{managers, systems, ""} {
		if got, err := realProgram("tool"); got != want || (err != nil) != (want == "") {
			t.Errorf("pass %d: got %q and %v, want %q", pass, got, err, want)
		}
	}
}

func TestAToolsChildDoesNotRunWithoutASupervisor(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(protocol.Variable, protocol.Address{Socket: protocol.NoSocket, Token: "t", InTool: true}.String())
	if _, err := Run([]string{"/shims/ssh"}, nil); err == nil || !strings.Contains(err.Error(), "would inherit") {
		t.Errorf("got %v", err)
	}
}
