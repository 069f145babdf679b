package gitshim

import (
	"slices"
	"strings"
	"testing"

	"guard/internal/git"
)

func TestParseRevisions(t *testing.T) {
	sends, has := parseRevisions("a\n^b\n--shallow x\n--not\nc\n^d\n--not\ne\n\n")
	if !slices.Equal(sends, []string{"a", "d", "e"}) || !slices.Equal(has, []string{"b", "c"}) {
		t.Errorf("sends %q, has %q", sends, has)
	}
}

func TestPacksForRemote(t *testing.T) {
	for _, tt := range []struct {
		args, parent string
		want         bool
	}{
		{args: "pack-objects --revs --stdout", parent: "push", want: true},
		{args: "pack-objects --thin --stdout", parent: "an-alias", want: true},
		{args: "pack-objects --revs --stdout", parent: "bundle"},
		{args: "pack-objects --revs pack", parent: "repack"},
	} {
		if got := packsForRemote(git.Parse("", strings.Fields(tt.args)), tt.parent); got != tt.want {
			t.Errorf("%s under %s: got %t", tt.args, tt.parent, got)
		}
	}
}
