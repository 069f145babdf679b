package wrapper

import (
	"testing"

	"guard/internal/redact"
)

func TestForgetDuringAReadIsKept(t *testing.T) {
	s := new(supervisor)
	reads := 0
	for range 3 {
		s.refreshValues(func() []redact.Value {
			reads++
			if reads == 1 {
				s.forget() // A file is saved just after it was read.
			}
			return nil
		})
	}
	if reads != 2 {
		t.Errorf("the files were read %d times, want 2", reads)
	}
}
