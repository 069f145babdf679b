package opens

import (
	"strings"
	"sync"
	"testing"

	"guard/internal/atopen"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/wrapper/call"
	"guard/wrapper/calltest"
	"guard/wrapper/sandboxes"
)

func newGate(c *call.Info) *Gate {
	return New(c, sandboxes.NewSet(c, nil, nil, nil), nil, new(sync.WaitGroup))
}

// refuse has a gate note that grep was refused a .env of the project.
func refuse(g *Gate, name string) {
	file := policy.ProjectFile(g.call.Dir+"/"+name, policy.Dotenv)
	g.note(atopen.Case{File: file, Opener: atopen.Opener{Name: "grep"}}, atopen.Refuse, "")
}

// ending ends a gate's call, and returns what its output would end with.
func ending(g *Gate) string {
	g.Settle(0)
	return strings.Join(g.Notes(""), "\n")
}

func TestRefusalsShareOneNote(t *testing.T) {
	g := newGate(calltest.New(t, "grep -r KEY ."))
	for _, name := range []string{".env", "api/.env", ".env"} {
		refuse(g, name)
	}
	const want = ".env, api/.env hold secrets, so grep could not read them"
	if got := ending(g); !strings.HasPrefix(got, want) || strings.Contains(got, "\n") {
		t.Errorf("got %q", got)
	}
}

func TestABackgroundJobsNoteReachesTheNextCallOnce(t *testing.T) {
	c := calltest.New(t, "grep -r KEY . &")
	calltest.Write(t, c, "~/.local/state/guard/keep", "")
	first := newGate(c)
	if got := ending(first); got != "" {
		t.Errorf("the call itself ends with %q", got)
	}
	refuse(first, ".env")
	if got := ending(newGate(c)); !strings.HasPrefix(got, "in the background, .env holds secrets") {
		t.Errorf("the next call ends with %q", got)
	}
	if got := ending(newGate(c)); got != "" {
		t.Errorf("the one after it ends with %q", got)
	}
}

func TestAViewIsWholeAndHoldsNoSecret(t *testing.T) {
	c := calltest.New(t, "true")
	setting := "PORT=1\nAPI_KEY=" + calltest.Secret + "\n"
	small := calltest.Write(t, c, ".env", setting)
	answer, _, possible := answerFor(atopen.MaskedView, small)
	view := answer.Content
	if !possible || !strings.HasPrefix(view, "PORT=1\n") || strings.Contains(view, calltest.Secret) {
		t.Errorf("got %q, %t", view, possible)
	}
	large := calltest.Write(t, c, "large.env", strings.Repeat(" ", fsys.MaxFile)+"\n"+setting)
	for _, path := range []string{large, c.Dir + "/gone.env"} {
		if _, _, possible := answerFor(atopen.MaskedView, path); possible {
			t.Errorf("there is a view of %s", path)
		}
	}
}
