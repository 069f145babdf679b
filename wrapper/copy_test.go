package wrapper_test

import (
	"strings"
	"testing"
)

func TestACopyIsHiddenFromItsOwnCall(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("sub/README", "")
		w.Write("peek.sh", "cat .env.local sub/new.env")
		const script = "guard env copy .env .env.local && guard env copy .env sub/new.env && sh peek.sh"
		out := w.unfiltered(script, confined...)
		if w.Leaks(out) > 0 || strings.Count(out, "copied") != 2 {
			w.t.Errorf("the call got %d secrets:\n%s", w.Leaks(out), out)
		}
		if w.Leaks(w.Sh("cat sub/new.env")) == 0 {
			w.t.Error("the copy holds no secret")
		}
	})
}

func TestACopyFromAScriptIsHiddenOrRefused(t *testing.T) {
	everywhere(t, func(w *world) {
		w.PlantUsual()
		w.Write("my sub/README", "")
		w.Write("setup.sh", "guard env copy .env 'my sub/new.env' && cat 'my sub/new.env'")
		out := w.unfiltered("sh setup.sh", confined...)
		_, hint, refused := strings.Cut(out, "not from a script: ")
		if w.Leaks(out) > 0 || refused == w.showsViews() {
			w.t.Fatalf("the call got %d secrets:\n%s", w.Leaks(out), out)
		}
		if refused {
			hint, _, _ = strings.Cut(hint, "\n")
			w.expect(w.call(hint), 0, "copied")
		}
		if w.Read("my sub/new.env") != w.Read(".env") {
			w.t.Error("the copy was not made")
		}
	})
}
