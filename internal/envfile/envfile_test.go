package envfile

import (
	"os"
	"strings"
	"testing"

	"guard/internal/announce"
	"guard/internal/cmdline"
	"guard/internal/fsys"
	"guard/internal/policy"
)

func TestEditor(t *testing.T) {
	dir, _ := fsys.Resolve(t.TempDir())
	dirs, err := policy.FindDirs(func(name string) string { return map[string]string{"HOME": dir + "/home"}[name] })
	if err != nil {
		t.Fatal(err)
	}
	writer, err := (&announce.Board{State: t.TempDir()}).Writing()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if err := os.WriteFile(dir+"/.env", []byte("API_KEY=hunter2\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	editor := Editor{Policy: policy.New(dirs, policy.Extra{}), Dir: dir, Writer: writer}
	for _, step := range []struct{ args, want string }{
		{"set PORT=1", "set PORT in .env"},
		{`set PORT=2 DIR=a\`, "final backslash"},
		{"set A=guard-masked", "placeholder"},
		{"copy .env notes.txt", "not a .env"},
		{"copy .env .env.local", "copied"},
		{".env.local", "API_KEY=<guard-masked>\nPORT=1\n"},
		{"--json", `{"API_KEY":null,"PORT":"1"}`},
	} {
		e, _ := cmdline.ParseEnv(strings.Fields(step.args))
		got, _, err := editor.Do(e)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, step.want) {
			t.Errorf("%s: got %q, want %q", step.args, got, step.want)
		}
	}
}
