package doctor_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"guard/hook/claude"
	"guard/internal/doctor"
)

// The real guard passes the self-test in doctor.txtar. A guard that protects nothing, or runs nothing, must not.
func TestSelfTestFailsABrokenGuard(t *testing.T) {
	for _, tt := range []struct {
		name, script string
		passes       []string
	}{
		{
			name: "unconfined", script: `[ "$1" = exec ] && shift 2 && exec "$@"`,
			passes: []string{"terminal", "background job"},
		},
		{name: "refusing", script: "exit 125"},
	} {
		guard := filepath.Join(t.TempDir(), "guard")
		if err := os.WriteFile(guard, []byte("#!/bin/sh\n"+tt.script), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, c := range doctor.SelfTest(doctor.Setup{Agent: claude.Agent{}, Wired: doctor.Wired{Program: guard}}) {
			if (c.Status == doctor.OK) != slices.Contains(tt.passes, c.Name) {
				t.Errorf("%s: %+v", tt.name, c)
			}
		}
	}
}
