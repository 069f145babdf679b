package config

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"2GB": 2 << 30, " 500 mb": 500 << 20, "1.5GB": 3 << 29, "64KB": 64 << 10,
		"2": 0, "GB": 0, "NaNGB": 0, "1e30TB": 0, "two GB": 0,
	} {
		if got := parseSize(text); got != want {
			t.Errorf("parseSize(%q) = %d, want %d", text, got, want)
		}
	}
}
