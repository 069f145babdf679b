package scan

import (
	"strings"
	"testing"

	"guard/internal/policy"
	"guard/internal/redact"
)

// Whatever an earlier commit holds, a token in the next one is found.
func FuzzPatch(f *testing.F) {
	f.Add("diff --git a/a b/a\nnew file mode 100644\nindex 0..1\n+++ b/.env\n@@ -0,0 +1 @@\n+A=1\n\\ No newline")
	f.Add("commit 1\nauthor A <a@example.com> 1 +0000\n\n    title\n\ndiff --cc \"a\\n\"\n@@@ -1 -1 +1 @@@\n++x")
	const next = "\ncommit 2\n\ndiff --git a/k.js b/k.js\n+++ b/k.js\n@@ -0,0 +1 @@\n" +
		"+ghp" + "_Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4\n"
	dirs, err := policy.FindDirs(func(string) string { return "/nonexistent" })
	if err != nil {
		f.Fatal(err)
	}
	options := Options{Policy: policy.New(dirs, policy.Extra{}), Known: redact.New(nil)}
	f.Fuzz(func(t *testing.T, earlier string) {
		s := New(options)
		if err := s.newPatchReader().read(strings.NewReader(earlier + next)); err != nil {
			t.Fatal(err)
		}
		if len(s.found) == 0 {
			t.Errorf("after %q, nothing is found", earlier)
		}
	})
}
