// Package calltest makes up a call, for the tests of the supervisor's parts. It starts no supervisor and no sandbox.
package calltest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/discover"
	"guard/internal/sandbox"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/wrapper/call"
	"guard/wrapper/protocol"
)

// Secret is a made-up secret in no known format. It is in parts, so that a scan of this file does not report it.
const Secret = "s3kq7xw" + "2mz9d7Q" + "1HB4NVY" + "8RTC6LP"

// New returns a call of a script in an empty project, under a back end that can do nothing special.
// The caller's variables are env. For the rest of the test, the process has a throw-away home and no other variable
// than HOME and PATH.
func New(t *testing.T, script string, env ...string) *call.Info {
	t.Helper()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "PATH" {
			t.Setenv(name, "") // This restores the value when the test ends.
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	project := filepath.Join(home, "project")
	if err := os.Mkdir(project, 0o755); err != nil {
		t.Fatal(err)
	}
	c, err := call.Load(&protocol.Request{Dir: project, Env: env}, nil)
	if err != nil {
		t.Fatal(err)
	}
	c.Script = shell.Analyze(script, c.ShellOptions(project))
	c.Scope = discover.Scope{Projects: []string{project}}
	c.Tools = new(shim.Installed)
	Can(c, sandbox.Capabilities{})
	return c
}

// Can sets what the call's back end can do.
func Can(c *call.Info, can sandbox.Capabilities) {
	c.Capabilities = func() sandbox.Capabilities { return can }
}

// Write makes a file and its directories, and returns its path. The name starts with ~/, or is in the project.
func Write(t *testing.T, c *call.Info, name, content string) string {
	t.Helper()
	path := filepath.Join(c.Dir, name)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		path = filepath.Join(c.Policy.Home, rest)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Token returns a made-up GitHub token, which a scan finds. It is put together so that a scan of this file does not.
func Token() string { return "ghp" + "_Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4" }
