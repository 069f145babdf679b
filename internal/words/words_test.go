package words

import (
	"slices"
	"strings"
	"testing"
)

func TestList(t *testing.T) {
	const l List = "rmdir rm --force"
	for word, want := range map[string]bool{
		"rm": true, "rmdir": true, "--force": true, "dir": false, "-force": false, "": false, "rm --force": false,
	} {
		if got := l.Has(word); got != want {
			t.Errorf("Has(%q) = %v", word, got)
		}
	}
	if w, _ := l.Find("alarm", strings.HasSuffix); w != "rm" {
		t.Errorf("Find gave %q", w)
	}
}

func TestWith(t *testing.T) {
	if got := List("").With("a").With("b"); got != "a b" || !slices.Equal(got.Slice(), []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}
