//go:build !simdarwin

package platform

import (
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestNotifierSeesEachWayToSave(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	check(t, os.WriteFile(dir+"/in place", nil, 0o600))
	check(t, os.WriteFile(elsewhere+"/new", nil, 0o600))
	n, err := NewNotifier([]string{dir})
	check(t, err)
	check(t, os.WriteFile(dir+"/in place", []byte("x"), 0o600))
	check(t, os.Rename(elsewhere+"/new", dir+"/renamed"))
	check(t, os.Symlink("target", dir+"/linked"))
	n.Wait()
	want := []string{dir + "/in place", dir + "/renamed", dir + "/linked"}
	if got, overflowed := n.Saved(); !slices.Equal(got, want) || overflowed {
		t.Errorf("got %q, %t", got, overflowed)
	}
}

func TestOnlyADescendantCountsAsAServer(t *testing.T) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close()
	if HasServer() {
		t.Error("this process's own socket counts")
	}
	socket, err := listener.File()
	check(t, err)
	defer socket.Close()
	child := exec.Command("sleep", "30")
	child.ExtraFiles = []*os.File{socket}
	check(t, child.Start())
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	if !HasServer() {
		t.Error("a child's socket does not count")
	}
}
