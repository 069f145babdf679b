package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/install"
	"guard/internal/policy"
)

// apply plans an edit and makes it, and reports whether it changed anything.
func apply(t *testing.T, dirs policy.Dirs, edit func(*install.Plan) error) bool {
	t.Helper()
	p, err := install.Open(dirs)
	if err == nil {
		err = edit(p)
	}
	if err == nil {
		err = p.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	return p.Changes()
}

// Installing adds all of the wiring and keeps all the rest. Uninstalling gives back the same bytes.
func roundTrip(t *testing.T, original string) {
	dir := t.TempDir()
	path, dirs := filepath.Join(dir, "settings.json"), policy.Dirs{State: dir + "/state", Self: "/my tools/guard"}
	before, err := decode(path, []byte(original))
	if _, wired := before.Wiring(dirs.Self); err != nil || wired {
		return
	}
	if err := os.WriteFile(path, []byte(original), 0o640); err != nil {
		t.Fatal(err)
	}
	w := Wiring{Program: dirs.Self, AllowWrite: []string{"~/a"}, DenyRead: []string{"~/b"}}
	for _, w := range []Wiring{{Program: "/old/guard"}, {Program: dirs.Self, StaticOnly: true}, w} {
		apply(t, dirs, func(p *install.Plan) error { return Install(p, path, w) })
	}
	installed, _ := os.ReadFile(path)
	after, err := Read(path)
	if err != nil || len(after.Missing(w)) > 0 || strings.Contains(string(installed), "/old/") ||
		!slices.Equal(after.Permissions.Deny[:len(before.Permissions.Deny)], before.Permissions.Deny) ||
		len(after.Hooks["PreToolUse"]) != len(before.Hooks["PreToolUse"])+1 {
		t.Fatalf("%q becomes\n%s\n%v", original, installed, err)
	}
	if strings.Contains(original, "\r\n") && strings.Contains(strings.ReplaceAll(string(installed), "\r\n", ""), "\n") != strings.Contains(strings.ReplaceAll(original, "\r\n", ""), "\n") {
		t.Errorf("line endings are mixed in %q", installed)
	}
	if apply(t, dirs, func(p *install.Plan) error { return Install(p, path, w) }) {
		t.Errorf("%q: the second install changes something", original)
	}
	apply(t, dirs, func(p *install.Plan) error { return Uninstall(p, path) })
	info, _ := os.Stat(path)
	if got, _ := os.ReadFile(path); string(got) != original || info.Mode() != 0o640 {
		t.Errorf("%q comes back as %q, mode %v", original, got, info.Mode())
	}
}

func FuzzInstallThenUninstall(f *testing.F) {
	const usual = `{
  "model": "opus",
  "permissions": {
    "deny": ["Bash(rm:*)", "Edit(~/.netrc)"],
    "allow": [
      "Bash(exit)"
    ]
  },
  "hooks": {
    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "other <&> \u00e9"}]}],
    "Stop": []
  },
  "zeta": 1.50
}
`
	for _, original := range []string{
		usual, strings.ReplaceAll(usual, "\n", "\r\n"), "\ufeff" + usual, strings.ReplaceAll(usual, "  ", "\t"), strings.Join(strings.Fields(usual), " "),
		"", "\n", "{}", "{ }\n", "null", `{"hooks":{}}`, `{"hooks":null,"permissions":{"allow":[ ]}}`, `{"hooks":{"PreToolUse":[{"hooks":[]}]}}`,
		`{"sandbox":{"enabled":true,"filesystem":{"denyRead":["~/b"]}}}`, `{"sandbox":{}}`,
		`{"permissions":{"allow":["a"]},"permissions":{"deny":["b"]}}`,
	} {
		f.Add(original)
	}
	f.Fuzz(roundTrip)
}
