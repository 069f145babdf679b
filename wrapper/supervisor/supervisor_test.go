package supervisor

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"guard/wrapper/protocol"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASandboxCanSendOnlyItsOwnMessages(t *testing.T) {
	if tokenOf(&protocol.Request{Token: "t"}) != "t" || tokenOf(&protocol.ScanPush{Token: "t"}) != "t" {
		t.Error("a sandbox's request is not accepted")
	}
	for _, message := range []protocol.Message{
		&protocol.Request{Token: "t", Terminal: new(protocol.Terminal)},
		new(protocol.Describe), new(protocol.Exited), nil,
	} {
		if tokenOf(message) != "" {
			t.Errorf("%#v is accepted", message)
		}
	}
}

func TestARemovedSecretFileComesBackAsItWas(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), ".env"), filepath.Join(t.TempDir(), ".env")
	check(t, os.WriteFile(file, []byte("A=1\n"), 0o400))
	check(t, os.Symlink(file, link))
	for _, path := range []string{file, link} {
		saved, err := save(path)
		check(t, err)
		check(t, os.Remove(path))
		check(t, saved.restore(nil))
	}
	content, _ := os.ReadFile(link)
	target, _ := os.Readlink(link)
	info, err := os.Stat(file)
	check(t, err)
	if string(content) != "A=1\n" || target != file || info.Mode().Perm() != 0o400 {
		t.Errorf("got %q with mode %v, through a link to %q", content, info.Mode(), target)
	}
}

func TestAPasswordComesInAPipeBesideTheCallersFiles(t *testing.T) {
	r := &protocol.Request{Files: map[int]int{0: -1, 7: -1}}
	path, err := courier{request: r}.Once("password")
	check(t, err)
	if path != "/dev/fd/8" {
		t.Fatalf("the tool is told to read %s", path)
	}
	pipe := os.NewFile(uintptr(r.Files[8]), path)
	defer pipe.Close()
	for _, want := range []string{"password", ""} { // A child of the tool finds nothing left.
		if got, _ := io.ReadAll(pipe); string(got) != want {
			t.Errorf("read %q, want %q", got, want)
		}
	}
}

func TestNeedsShell(t *testing.T) {
	for content, want := range map[string]bool{
		"#!/usr/bin/env bash\n": true, "#!/usr/bin/perl\n# sh\n": false, "\x7fELF sh": false,
	} {
		program := filepath.Join(t.TempDir(), "psql")
		check(t, os.WriteFile(program, []byte(content), 0o700))
		if got := needsShell(program); got != want {
			t.Errorf("%q: got %t", content, got)
		}
	}
}
