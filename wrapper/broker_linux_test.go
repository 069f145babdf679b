package wrapper_test

import (
	"testing"

	"guard/internal/testenv"
)

// brokered runs a test under the broker alone.
func brokered(t *testing.T, test func(*world)) { on(t, machines[1:2], test) }

// likeTheKernel checks that a script prints the same without guard and under it.
func (w *world) likeTheKernel(script, pattern string) {
	w.t.Helper()
	w.expect(w.Run("bash", "-c", "mkdir plain; cd plain\n"+script), 0, pattern)
	w.expect(w.Confined("mkdir confined; cd confined\n"+script), 0, pattern)
}

func TestWriteThenRun(t *testing.T) {
	testenv.NeedPrograms(t, "seq")
	brokered(t, func(w *world) {
		w.likeTheKernel(`for i in $(seq 300); do : > s$i; done; chmod +x s*
for i in $(seq 300); do echo '#!/bin/true' > s$i; ./s$i; done; echo ran`, "^ran\n$")
	})
}
