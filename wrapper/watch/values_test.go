package watch

import (
	"testing"

	"guard/internal/redact"
)

func TestInvalidateDuringAReadIsKept(t *testing.T) {
	var v values
	reads := 0
	for range 3 {
		v.refresh(func() []redact.Value {
			reads++
			if reads == 1 {
				v.invalidate() // A file is saved just after it was read.
			}
			return nil
		})
	}
	if reads != 2 {
		t.Errorf("the files were read %d times, want 2", reads)
	}
}
