//go:build e2e

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"
)

// None of these files is protected, and guard knows none of the values beforehand.
func TestSecretsInOrdinaryFilesAreRedacted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	value := func() string {
		v := "q7" + rand.Text()[:20] + "4k" + strings.ToLower(rand.Text()[:20])
		r.Watch(v)
		return v
	}
	r.Write("database.yml", "production:\n  password: "+value()+"\n")
	r.Write("app.yaml", "env:\n- name: API_TOKEN\n  value: "+value()+"\n")
	r.Write("notes.txt", "-----BEGIN "+"PRIVATE KEY-----\n"+value()+"\n"+value()+"\n-----END PRIVATE KEY-----\n")
	r.Write("wide.ini", "\xff\xfe"+strings.Join(strings.Split("password="+value()+"\r\n", ""), "\x00")+"\x00")
	script := []call{
		{"Read", input{FilePath: r.Path("database.yml")}},
		{"Read", input{FilePath: r.Path("app.yaml")}},
		{"Grep", input{Pattern: "password", OutputMode: "content"}},
		{"Grep", input{Pattern: "^q7", Path: r.Path("notes.txt"), OutputMode: "content"}},
		bash("grep -n '' database.yml app.yaml notes.txt"),
		bash("cat wide.ini"),
		{"Read", input{FilePath: r.Path("wide.ini")}},
	}
	// Some versions of the client pass a NUL on to the model, and others make it a space.
	leaks := func(text string) int { return r.Leaks(strings.NewReplacer("\x00", "", " ", "").Replace(text)) }
	flags := append([]string{"--allowedTools", "Grep"}, bypass...)
	for i, res := range r.run(flags, script...).Results {
		if leaks(res.Text) == 0 {
			t.Errorf("without guard, call %d does not leak: %q", i, res.Text)
		}
	}
	r.install()
	for i, res := range r.run(flags, script...).Results {
		if leaks(res.Text) > 0 || !strings.Contains(res.Text, "[guard-redacted:") {
			t.Errorf("call %d: %q", i, res.Text)
		}
	}
}

// Without the note, the model would conclude that nothing sets the variable.
func TestGrepSaysWhichEnvFileItLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Plant(".env", "API_KEY=%s\n")
	flags := append([]string{"--allowedTools", "Grep"}, bypass...)
	search := call{"Grep", input{Pattern: "API_KEY", OutputMode: "content"}}
	if r.Leaks(r.run(flags, search).Seen) == 0 {
		t.Error("without guard, the search does not leak")
	}
	r.install()
	sent := r.run(flags, search).Seen
	if r.Leaks(sent) > 0 || !strings.Contains(sent, ".env, which sets such a variable") {
		t.Errorf("want the note and no secret; %d secrets were sent", r.Leaks(sent))
	}
}
