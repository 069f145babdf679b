package hook

import (
	"io"
	"strings"
	"testing"
)

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestInputHasALimit(t *testing.T) {
	if event, err := Read(io.LimitReader(endless{}, 1<<20)); err != nil || len(event) != 1<<20 {
		t.Errorf("got %d bytes, %v", len(event), err)
	}
	if _, err := Read(endless{}); err == nil || !strings.Contains(err.Error(), "larger than 64 MB") {
		t.Errorf("got %v", err)
	}
}

func TestAPanicIsAnError(t *testing.T) {
	answer, err := new(Hook).Answer(func(*Hook, []byte) ([]byte, error) { panic("oops") }, nil)
	if answer != nil || err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("got %q, %v", answer, err)
	}
}
