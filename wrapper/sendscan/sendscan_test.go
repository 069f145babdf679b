package sendscan

import (
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/redact"
	"guard/wrapper/calltest"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

func newScanner(t *testing.T) Scanner {
	c := calltest.New(t, "gh")
	known := redact.New([]redact.Value{{Name: "API_KEY", Text: calltest.Secret}})
	return Scanner{
		Call:      c,
		Sandboxes: sandboxes.NewSet(c, nil, nil, nil),
		Known:     func() *redact.Redactor { return known },
	}
}

// comment returns a request for gh to post a comment.
func (s Scanner) comment(flag, value string) *protocol.Request {
	return &protocol.Request{Argv: []string{"gh", "issue", "comment", "1", flag, value}, Dir: s.Call.Dir}
}

func TestPost(t *testing.T) {
	s := newScanner(t)
	calltest.Write(t, s.Call, "clean.md", "all is well\n")
	calltest.Write(t, s.Call, "debug.log", "started\n"+calltest.Token()+"\n")
	for _, tt := range []struct{ flag, value, refusal string }{
		{flag: "--body", value: "all is well"},
		{flag: "--body", value: "use " + calltest.Secret, refusal: "your own API_KEY"},
		{flag: "--body-file", value: "clean.md"},
		{flag: "--body-file", value: "debug.log", refusal: "debug.log:2: GitHub token"},
	} {
		_, err := s.Post(s.comment(tt.flag, tt.value))
		if (err != nil) != (tt.refusal != "") || err != nil && !strings.Contains(err.Error(), tt.refusal) {
			t.Errorf("%s %s: got %v, want %q", tt.flag, tt.value, err, tt.refusal)
		}
	}
}

func TestAHiddenFileIsReadOnlyIfTheCommandCouldReadIt(t *testing.T) {
	s := newScanner(t)
	dotenv := calltest.Write(t, s.Call, ".env", "API_KEY="+calltest.Secret+"\n")
	s.Sandboxes.AddFound([]policy.Match{policy.ProjectFile(dotenv, policy.Dotenv)})
	if _, err := s.Post(s.comment("--body-file", ".env")); err != nil {
		t.Errorf("the command learns of a file that it cannot read: %v", err)
	}
	s.Grant = grant.Grant{Paths: []string{dotenv}}
	if _, err := s.Post(s.comment("--body-file", ".env")); err == nil {
		t.Error("with a grant, the file is posted")
	}
}

func TestAScannedPipeIsPassedOnWhole(t *testing.T) {
	s := newScanner(t)
	reader, writer, err := platform.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	_, _ = unix.Write(writer, []byte("all is well\n"))
	unix.Close(writer)
	r := s.comment("--body-file", "-")
	r.Files = map[int]int{0: reader}
	if replaced, err := s.Post(r); !replaced || err != nil {
		t.Fatalf("got %t, %v", replaced, err)
	}
	input := os.NewFile(uintptr(r.Files[0]), "input")
	defer input.Close()
	if got, _ := io.ReadAll(input); string(got) != "all is well\n" {
		t.Errorf("gh would read %q", got)
	}
}
