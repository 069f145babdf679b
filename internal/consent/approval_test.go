package consent

import (
	"errors"
	"os"
	"testing"
	"time"
)

func TestAnApprovalNeedsItsPrompt(t *testing.T) {
	a := Approvals(t.TempDir())
	for _, grants := range []bool{false, true} {
		nonce, err := a.Issue("make deploy", grants)
		if err != nil {
			t.Fatal(err)
		}
		refused := func(when, nonce, command string) {
			t.Helper()
			if got, err := a.Redeem(nonce, command); got || !errors.Is(err, ErrNotAsked) {
				t.Errorf("%s: got %t, %v", when, got, err)
			}
		}
		refused("before the prompt", nonce, "make deploy")
		if a.Shown(nonce, "make other") == nil {
			t.Error("a prompt for another command counts")
		}
		if err := a.Shown(nonce, "make deploy"); err != nil {
			t.Fatal(err)
		}
		refused("another command", nonce, "make other")
		refused("another nonce", nonce+"X", "make deploy")
		if got, err := a.Redeem(nonce, "make deploy"); got != grants || err != nil {
			t.Errorf("after the prompt: got %t, %v; want %t", got, err, grants)
		}
		refused("a second time", nonce, "make deploy")
	}
}

func TestADuePromptHoldsBackOneCommandOfItsSession(t *testing.T) {
	a := Approvals(t.TempDir())
	_, err := a.Issue("make deploy", false)
	if err = errors.Join(err, a.SetDue("one"), a.SetDue("old")); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(a.path("due", "old"), time.Time{}, time.Now().Add(-2*dueLifetime)); err != nil {
		t.Fatal(err)
	}
	if a.ClearDue("other") || a.ClearDue("old") {
		t.Error("another session's note, or an old one, counts")
	}
	if first, second := a.ClearDue("one"), a.ClearDue("one"); !first || second {
		t.Errorf("got %t, and then %t", first, second)
	}
}
