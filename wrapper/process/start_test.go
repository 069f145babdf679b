package process

import (
	"errors"
	"os"
	"testing"

	"guard/wrapper/protocol"
)

func TestStatusesAreAShells(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(dir+"/no-shebang", []byte("exit 3"), 0o755),
		os.WriteFile(dir+"/killed", []byte("#!/bin/sh\nkill -KILL $$"), 0o755),
		os.WriteFile(dir+"/data", nil, 0o644))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"no-shebang": 3, "killed": 137, "missing": 127, dir + "/data": 126} {
		var got int
		p, err := Start(&protocol.Request{Argv: []string{name}, Env: []string{"PATH=" + dir}})
		if failure, ok := errors.AsType[*protocol.Failure](err); ok {
			got = failure.Status
		} else {
			got = (<-p.Events).Status
		}
		if got != want {
			t.Errorf("%s: got status %d, want %d", name, got, want)
		}
	}
}
