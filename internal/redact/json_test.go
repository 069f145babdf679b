package redact

import (
	"encoding/json"
	"strings"
	"testing"
)

func messageRedactor() *Redactor {
	return New([]Value{{Name: "KEY", Text: `pä"ss/w0rd-91x`}, {Name: "PIN", Text: "8412399571"}})
}

func TestMessages(t *testing.T) {
	r := messageRedactor()
	token := "ghp" + "_Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4"
	for _, tt := range []struct{ in, want string }{
		{in: `{"id": 1, "a": [null, true, 1.50, "\u00e9"]}`, want: `{"id": 1, "a": [null, true, 1.50, "\u00e9"]}`},
		{in: `{"error":{"message":"p\u00E4\"ss\/w0rd-91x"}}`, want: `{"error":{"message":"[guard-redacted:KEY]"}}`},
		{in: `{"pin":8412399571}` + "\r", want: `{"pin":"[guard-redacted:PIN]"}` + "\r"},
		{in: `{"8412399571":"pä"}`, want: `{"[guard-redacted:PIN]":"pä"}`},
		{in: `["a\n` + token + `"]`, want: `["a\n` + r.Text(token) + `"]`},
		{in: `started with 8412399571`, want: `started with [guard-redacted:PIN]`},
	} {
		in := tt.in + "\n" + tt.in + "\n"
		for cut := range in {
			var m Messages
			got := string(m.Write(r, []byte(in[:cut]))) + string(m.Write(r, []byte(in[cut:])))
			if got != tt.want+"\n"+tt.want+"\n" || m.Holding() {
				t.Fatalf("%s, cut at %d: got %s", tt.in, cut, got)
			}
		}
	}
}

func TestAnOverlongMessageIsStillRedacted(t *testing.T) {
	r, m := messageRedactor(), Messages{line: []byte(strings.Repeat(" ", maxMessage))}
	got := string(m.Write(r, []byte(`"84123`))) + string(m.Write(r, []byte("99571\"\n8412399571\n")))
	if got = strings.TrimLeft(got, " "); got != strings.Repeat("\"[guard-redacted:PIN]\"\n", 2) {
		t.Errorf("got %q", got)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add(`{"a":"x 8412399571\ud800","b":-8412399571.5e3}`)
	r := messageRedactor()
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ReplaceAll(line, "\n", " ") + "\n"
		got := new(Messages).Write(r, []byte(line))
		if json.Valid([]byte(line)) && !json.Valid(got) || strings.Contains(string(got), "8412399571") {
			t.Errorf("got %q", got)
		}
	})
}
