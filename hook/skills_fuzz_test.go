package hook

import (
	"strings"
	"testing"
)

func FuzzDeclaredName(f *testing.F) {
	f.Add("---\r\nname: 'deploy' # short\r\n---\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if name := declaredName(text); !strings.Contains(text, name) || strings.Contains(name, "\n") {
			t.Errorf("%q is not a part of one line", name)
		}
	})
}
