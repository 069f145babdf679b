package term

import (
	"encoding/json"
	"strings"
	"testing"
)

const hostile = "é\x1b[2J\u009b\x7f\r\n\u202e\U000e0041<"

func TestSafe(t *testing.T) {
	if got, want := Safe(hostile+"\xff"), `é\x1b[2J\u009b\x7f\r\n\u202e\U000e0041<\xff`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSON(t *testing.T) {
	var out strings.Builder
	if err := JSON(&out, hostile, ""); err != nil {
		t.Fatal(err)
	}
	var back string
	err := json.Unmarshal([]byte(out.String()), &back)
	if err != nil || back != hostile || out.String() != SafeLines(out.String()) {
		t.Errorf("%q is read back as %q, %v", &out, back, err)
	}
}
