package sshagent

import (
	"bufio"
	"maps"
	"os/exec"
	"testing"

	"guard/internal/policy"
	"guard/internal/testenv"
)

func TestHeld(t *testing.T) {
	testenv.NeedPrograms(t, "ssh-agent", "ssh-add", "ssh-keygen")
	t.Chdir(t.TempDir()) // The whole path could be too long for a socket.
	keys := []policy.Match{{Path: "added", Tool: "ssh"}, {Path: "other", Tool: "ssh"}, {Path: "missing", Tool: "ssh"}}
	if held := Held("socket", keys); len(held) > 0 {
		t.Errorf("without an agent, got %v", held)
	}

	agent := exec.Command(testenv.LookPath("ssh-agent"), "-D", "-a", "socket")
	greeting, _ := agent.StdoutPipe()
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	bufio.NewScanner(greeting).Scan() // It prints its address once it listens.
	add := exec.Command("sh", "-ec",
		`for key in added other; do ssh-keygen -qN '' -t ed25519 -f $key; done; ssh-add added`)
	add.Env = []string{"PATH=" + testenv.Path, "SSH_AUTH_SOCK=socket"}
	if out, err := add.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if held := Held("socket", keys); !maps.Equal(held, map[string]bool{"added": true}) {
		t.Errorf("got %v", held)
	}
}
