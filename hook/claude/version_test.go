package claude

import "testing"

func TestCheckVersion(t *testing.T) {
	for output, tooOld := range map[string]bool{
		"2.1.119 (Claude Code)\n": true,
		"2.1.138 (Claude Code)\n": true,
		"2.1.20 (Claude Code)":    true,
		"1.9.200-beta.1":          true,
		"2.1.139 (Claude Code)\n": false,
		"2.10.0 (Claude Code)\n":  false,
		"3.0.0":                   false,
		"":                        false,
		"command not found":       false,
	} {
		if err := CheckVersion(versionIn(output)); (err != nil) != tooOld {
			t.Errorf("%q: got %v", output, err)
		}
	}
}
