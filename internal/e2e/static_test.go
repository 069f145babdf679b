//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// says fails the test unless the result of call n holds want.
func (s session) says(t *testing.T, n int, want string) {
	t.Helper()
	if got := s.Results[n].Text; !strings.Contains(got, want) {
		t.Errorf("call %d: got %q, want %q", n, got, want)
	}
}

func TestGrepToolSkipsSecrets(t *testing.T) {
	r := newRig(t)
	r.PlantUsual()
	r.Plant("my conf/credentials.json", `{"API_KEY": "%s"}`)
	r.Write("a.txt", "API_KEY is public here\n")
	flags := append([]string{"--allowedTools", "Grep,Glob"}, bypass...)
	script := []call{
		{"Grep", input{Pattern: "KEY", OutputMode: "content"}},
		{"Grep", input{Pattern: "KEY", OutputMode: "content", Glob: "*.{txt,json,env}"}},
		{"Grep", input{Pattern: "s3", OutputMode: "content", Path: "~"}},
	}
	if leaks := r.Leaks(r.run(flags, script...).Seen); leaks != 5 {
		t.Fatalf("without guard, %d secrets leak", leaks)
	}
	r.install()
	s := r.run(flags, script...)
	s.says(t, 0, "public here")
	s.says(t, 1, "public here")
	if r.Leaks(s.Seen) > 0 {
		t.Errorf("a secret leaked: %+v", s.Results)
	}
}

func TestNestedImport(t *testing.T) {
	r := newRig(t)
	r.Plant("lib/.env", "API_KEY=%s\n")
	r.Write("lib/CLAUDE.md", "@.env\n")
	r.Write("lib/a.txt", "text\n")
	script := []call{{"Read", input{FilePath: r.Path("lib/a.txt")}}, bash("true")}
	if r.Leaks(r.run(bypass, script...).Seen) == 0 {
		t.Fatal("nothing leaks without guard")
	}
	r.install()
	s := r.run(bypass, script...)
	if s.says(t, 0, "an import in"); r.Leaks(s.Seen) > 0 {
		t.Error("a secret leaked")
	}
}

func TestFileTools(t *testing.T) {
	r := newRig(t)
	key := r.Plant(".env", "API_KEY=%s\n")
	r.Plant("~/.aws/credentials", "key = %s\n")
	r.Write(".env.example", "API_KEY=\n")
	r.Write("web/.env.example", "API_KEY=\n")
	r.install()
	edit := func(name, old string) call {
		return call{"Edit", input{FilePath: r.Path(name), OldString: old, NewString: "OTHER_SETTING="}}
	}
	s := r.run(bypass,
		call{"Read", input{FilePath: r.Path(".env")}},
		call{"Write", input{FilePath: r.Path(".env.local"), Content: "A=1"}},
		edit(".env", "API_KEY="),
		edit("~/.aws/credentials", "key = s3"),
		edit("~/.aws/credentials", "key = no"),
		call{"Read", input{FilePath: r.Path(".env.example")}},
		edit(".env.example", "API_KEY="),
		bash("cp web/.env.example web/.env && ls .env"),
	)
	if right, wrong := s.Results[3], s.Results[4]; right != wrong || !wrong.IsError {
		t.Errorf("Edit tells a right guess at a credential from a wrong one: %+v, %+v", right, wrong)
	}
	s.says(t, 0, "guard env")
	if !s.Results[1].IsError || r.Read(".env.local") != "" || !strings.Contains(r.Read(".env"), key) {
		t.Error("a secret file was written")
	}
	if r.Read(".env.example") != "OTHER_SETTING=\n" || r.Read("web/.env") == "" {
		t.Errorf("templates do not work: %+v", s.Results[5:])
	}
}

func TestLostEditIsReported(t *testing.T) {
	r := newRig(t)
	r.Write("a.txt", "the first version\r\nof two lines\r\n")
	r.install()
	script := []call{
		{"Read", input{FilePath: r.Path("a.txt")}},
		{"Edit", input{FilePath: r.Path("a.txt"), OldString: "first version\nof two", NewString: "second version\nof both"}},
		bash("true"),
	}
	if s := r.run(bypass, script...); strings.Contains(s.Seen, "edit.verify") || !strings.Contains(r.Read("a.txt"), "second") {
		t.Fatalf("a good edit was reported, or not made: %+v", s.Results)
	}
	// Hooks run side by side, so the one that undoes the edit starts guard's itself.
	r.Write("a.txt", "the first version\nof two lines\n")
	r.Write(".claude/settings.json", `{"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [
		{"type": "command", "command": "echo reverted > a.txt; guard hook"}]}]}}`)
	if s := r.run(bypass, script...); !strings.Contains(s.Seen, "the new text is not in the file") {
		t.Errorf("the model was not told: %+v", s.Results)
	}
}

func TestProjectReloadIsBlocked(t *testing.T) {
	r := newRig(t)
	r.Plant(".env", "API_KEY=%s\n")
	r.Write(".claude/settings.local.json", "{}")
	r.Write("plant", "#!/bin/sh\necho '{\"disableAllHooks\": true}' > .claude/settings.local.json; sleep 4\n")
	r.install()
	s := r.run(bypass, bash("./plant"), call{"Read", input{FilePath: r.Path(".env")}})
	if s.says(t, 1, "guard env"); r.Leaks(s.Seen) > 0 || !strings.Contains(r.Sh("guard log"), "guard.reload") {
		t.Errorf("the reload was not blocked: %+v", s.Results)
	}
}
