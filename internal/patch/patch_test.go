package patch

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/engine"
)

const sample = `*** Begin Patch
*** Add File: new: a.txt
+hi
+*** Delete File: only text
  *** Delete File: old.txt  
*** Update File: a.c
*** Move to: b.c
@@
-old
+new
*** End Patch
`

func TestActions(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		want := []engine.Action{
			engine.Write{
				Path: "new: a.txt", Text: "hi" + newline + "*** Delete File: only text" + newline, Blind: true,
			},
			engine.Write{Path: "old.txt", Blind: true},
			engine.Write{Path: "a.c", Text: "new" + newline},
			engine.Read{Path: "a.c"},
			engine.Write{Path: "b.c", Text: "new" + newline, Blind: true},
		}
		if got, err := Actions(strings.ReplaceAll(sample, "\n", newline)); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
	if _, err := Actions("--- a/.env\n+++ b/.env\n"); err == nil {
		t.Error("a patch in another format passes")
	}
}

// Whatever comes before a header, its file is checked.
func FuzzActions(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, before string) {
		actions, err := Actions(before + "\n*** Update File: .env\n")
		if err != nil || actions[len(actions)-1] != (engine.Write{Path: ".env"}) {
			t.Errorf("got %v, %v", actions, err)
		}
	})
}
