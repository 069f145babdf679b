package hints

import "testing"

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{
		"cat: app/.env: Permission denied": true,
		"cannot read .env.":                true,
		"cat: .env.local: denied":          false,
		"process.env is undefined":         false,
		".envrc and then .env":             true,
	} {
		if got := mentions(text, ".env"); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestSaysNoPrivileges(t *testing.T) {
	for line, want := range map[string]bool{
		"error: cannot re-exec process to join the existing user namespace": true,
		"using rootless single mapping into the namespace":                  false,
	} {
		if saysNoPrivileges(line) != want {
			t.Errorf("%q: got %t", line, !want)
		}
	}
}
