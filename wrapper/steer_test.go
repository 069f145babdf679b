package wrapper_test

import (
	"strings"
	"testing"
)

// The shim reads git's options as git does: clustered, abbreviated and negated.
func TestShimReadsOptionsAsGitDoes(t *testing.T) {
	w := usual(t)
	w.Write(".env", "PORT=1\n")
	w.Sh("git init -q && git add .env && git -c user.name=a -c user.email=a@example.org commit -qm first")
	secret := w.Plant(".env", "API_KEY=%s\n")
	w.Plant("app/.env", "API_KEY=%s\n")
	w.Write("notes.txt", "kept")
	w.expect(w.Confined("git commit -s -a -m next"), 1, "git commit leaves out .env")
	for _, command := range []string{
		"git reset --har",
		"git --namespace x reset --hard",
		"git clean -fdq",
		"git clean -fd --no-dry-run",
		"git clean -n -fd --no-dry-run",
	} {
		w.expect(w.Confined(command), 1, "was not started")
	}
	if !strings.Contains(w.Read(".env"), secret) || w.Read("notes.txt") != "kept" {
		t.Error("a command that was not started has changed the work tree")
	}
}
