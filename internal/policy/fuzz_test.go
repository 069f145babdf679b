package policy

import (
	"strings"
	"testing"
)

// A project may hold a file of any name and content, and judging it must not end the hook.
func FuzzNameAndContent(f *testing.F) {
	f.Add("Copy of API_Keys.json~", `{"key": "a"}`)
	f.Add("İ.env (1) copy", "A=\"\n")
	f.Add("config", "BUNDLE_A__B: \"me:pw\"\r\n")
	p := New(Dirs{}, Extra{})
	f.Fuzz(func(t *testing.T, name, content string) {
		p.Classify(name).HoldsSecret(content)
		for _, login := range BundlerLogins(content) {
			if !strings.Contains(content, login) {
				t.Errorf("%q holds no %q", content, login)
			}
		}
	})
}
