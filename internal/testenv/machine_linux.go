package testenv

import (
	"fmt"
	"os"
	"path/filepath"
)

// OwnMachine lets the test change /etc and /usr/local, as an administrator does. The changes stay in the world,
// and the machine's own policy and managed settings are out of sight.
// Like [World.Disk], it holds only for the calling goroutine.
func (w *World) OwnMachine() {
	w.t.Helper()
	// An overlay cannot keep its changes on another overlay, which is what a container's disk may be.
	layers := filepath.Join(w.Dir, "layers")
	w.check(os.Mkdir(layers, 0o755))
	w.mount("test", layers, "tmpfs", 0, "mode=0755")
	for _, dir := range [...]string{"/etc", "/usr/local"} {
		upper, work := layers+"/upper"+dir, layers+"/work"+dir
		w.check(os.MkdirAll(upper, 0o755))
		w.check(os.MkdirAll(work, 0o755))
		w.mount("test", dir, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", dir, upper, work))
	}
	for _, dir := range [...]string{"/etc/guard", "/etc/claude-code"} {
		w.check(os.MkdirAll(dir, 0o755))
		w.mount("test", dir, "tmpfs", 0, "mode=0755")
	}
}

// AsRoot runs a bash script as root, with the world's variables and a strict umask, as sudo may.
// It must follow [World.OwnMachine].
func (w *World) AsRoot(script string) Result {
	w.t.Helper()
	if !w.private {
		w.t.Fatal("root would change the real machine")
	}
	cmd := w.Command("bash", "-c", "umask 077; "+script)
	cmd.SysProcAttr.Credential = nil
	return w.Finish(cmd)
}
