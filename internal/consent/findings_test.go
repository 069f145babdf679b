package consent

import (
	"errors"
	"maps"
	"strings"
	"testing"
)

func TestFindingIDIsStable(t *testing.T) {
	// printf 'a\0b' | sha256sum
	if got := FindingID("a", "b"); got != "59b271ae1bbc" {
		t.Errorf("got %s", got)
	}
}

func TestParseFindings(t *testing.T) {
	list, err := ParseFindings("\ufeff# reviewed\r\n\r\n  ABCDEF012345  a test key\r\n0123456789ab\r\n")
	want := Findings{"abcdef012345": "a test key", "0123456789ab": ""}
	if err != nil || !maps.Equal(list, want) {
		t.Errorf("got %v and %v", list, err)
	}
	if _, err := ParseFindings("abcdef012345\nabc short\n"); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a short ID gave %v", err)
	}
}

func TestAllowFindings(t *testing.T) {
	store := FindingStore{Config: t.TempDir(), State: t.TempDir()}
	const stopped, other = "abcdef012345", "0123456789ab"
	write(t, store.stoppedPath(), "damaged\n")
	if err := store.Stopped(Findings{stopped: "a key in a.txt"}); err != nil {
		t.Fatal(err)
	}
	if got := store.Summary([]string{stopped, other}); got != "2 findings (a key in a.txt; finding "+other+")" {
		t.Errorf("the summary is %q", got)
	}
	for _, id := range []string{stopped, other} {
		found, err := store.Describe([]string{id})
		if err = errors.Join(err, store.Allow(found)); err != nil {
			t.Fatal(err)
		}
	}
	want := Findings{stopped: "a key in a.txt", other: "finding " + other}
	if got, err := store.Allowed(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
}
