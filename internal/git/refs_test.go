package git

import (
	"maps"
	"strings"
	"testing"
)

const packedRefsSample = "# pack-refs with: peeled sorted \na1 refs/heads/main\r\nb2 refs/tags/v1\n^c3\n"

func TestReadPackedRefs(t *testing.T) {
	got, err := ReadPackedRefs(strings.NewReader(packedRefsSample))
	if want := (Refs{"refs/heads/main": "a1", "refs/tags/v1": "b2"}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func FuzzReadPackedRefs(f *testing.F) {
	f.Add(packedRefsSample)
	f.Fuzz(func(t *testing.T, text string) {
		refs, _ := ReadPackedRefs(strings.NewReader(text))
		for name, object := range refs {
			if !strings.HasPrefix(name, "refs/") || !strings.Contains(text, object+" "+name) {
				t.Errorf("made up %q for %q", object, name)
			}
		}
	})
}
