package consent

import (
	"maps"
	"testing"
)

// guard scan --allow reads the user's list and writes it again, which must lose nothing.
func FuzzFindings(f *testing.F) {
	f.Add("\ufeff# mine\r\n0123456789AB  a test key\r\n\nba9876543210")
	f.Fuzz(func(t *testing.T, text string) {
		list, err := ParseFindings(text)
		if err != nil {
			return
		}
		if again, err := ParseFindings(list.String()); err != nil || !maps.Equal(again, list) {
			t.Errorf("%q is read back as %q: %v", list, again, err)
		}
	})
}
