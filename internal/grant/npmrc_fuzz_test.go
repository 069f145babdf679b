package grant

import (
	"strings"
	"testing"
)

// Whatever stands around a login's line, the login is not in what a sandbox is shown.
func FuzzRC(f *testing.F) {
	f.Add("registry=https://example.com/\r\n", "\n@corp:registry=https://registry.npmjs.org/")
	f.Add("\ufeff; ${A", " # ${B}")
	const token = "s3kq7xw" + "2mz9d7Q" + "1HB4NVY" + "8RTC6LP"
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, token) {
			return
		}
		for _, login := range []string{"//example.com/:_authToken=" + token, "npmAuthToken: " + token} {
			content := before + "\n" + login + "\n" + after
			if shown := RC(content, false); strings.Contains(shown, token) {
				t.Errorf("%q is shown as %q", content, shown)
			}
			RCVariables(content)
		}
	})
}
