package consent

import (
	"strings"
	"testing"
)

func TestASharedListsID(t *testing.T) {
	const plain = "env make dev\nenv pnpm dev\nfinding 0123456789ab a test key\n"
	want, err := parseShared(plain)
	if err != nil || len(want.Commands) != 2 || want.Findings["0123456789ab"] != "a test key" {
		t.Fatalf("got %+v, %v", want, err)
	}
	for text, same := range map[string]bool{
		"\ufeff" + strings.ReplaceAll(plain, "\n", " \r\n"):             true,
		"# ours\nFinding 0123456789AB\n\n  env\tpnpm dev\nENV make dev": true,
		plain + "env sh\n":                                             false,
		plain + "finding 0123456789ac\n":                               false,
		"env make dev\nenv pnpm dev\nenv 0123456789ab\n":               false,
		"env make dev env pnpm dev\nfinding 0123456789ab a test key\n": false,
	} {
		if got, err := parseShared(text); err != nil || (got.ID == want.ID) != same {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, line := range []string{"env", "finding", "finding 0123", "finding # later", "pnpm dev"} {
		if _, err := parseShared(plain + line); err == nil || !strings.HasPrefix(err.Error(), "4: ") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func FuzzParseShared(f *testing.F) {
	f.Add("env a b\r\n# c\nfinding 0123456789ab d")
	f.Fuzz(func(t *testing.T, text string) {
		list, err := parseShared(text)
		twice, _ := parseShared(text + "\n" + strings.TrimPrefix(text, "\ufeff"))
		if err == nil && twice.ID != list.ID {
			t.Errorf("repeating the lines changes the ID from %q to %q", list.ID, twice.ID)
		}
	})
}
