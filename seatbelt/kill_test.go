package seatbelt

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/internal/sandbox"
)

func TestKillRuleSparesWalkers(t *testing.T) {
	text, err := Profile(&sandbox.Plan{Files: []string{"/app/.env", "/app/key"}, Fatal: []string{"/app/.env"}})
	before, rule, found := strings.Cut(text, "(deny file-read-data (with send-signal SIGKILL)\n")
	rule, _, _ = strings.Cut(rule, "\n")
	if err != nil || !found || !strings.Contains(before, `(literal "/app/.env")`) {
		t.Fatalf("no kill rule follows the plain deny: %v\n%s", err, text)
	}
	if !strings.Contains(rule, `"/app/.env"`) || strings.Contains(rule, "/app/key") {
		t.Errorf("the rule names the wrong files: %s", rule)
	}
	exceptions := regexp.MustCompile(`process-path-regex #"([^"]{1,1000})"`).FindAllStringSubmatch(rule, -1)
	for path, spared := range map[string]bool{
		"/usr/bin/grep": true, "/opt/turbo": true, "/bin/cat": false, "/x/org": false,
	} {
		matches := func(exception []string) bool { return regexp.MustCompile(exception[1]).MatchString(path) }
		if slices.ContainsFunc(exceptions, matches) != spared {
			t.Errorf("%s: spared is not %t", path, spared)
		}
	}
}

// Scripts stand in for a sandbox-exec that enforces the rule, and for some that get it wrong.
func TestCanKill(t *testing.T) {
	defer func(real string) { program = real }(program)
	for script, want := range map[string]bool{
		`case "$*" in *"cat "*/fatal) kill -9 $$;; *"grep x"*) exit 2;; esac`: true,
		`case "$*" in */fatal) kill -9 $$;; esac`:                             false,
		`case "$*" in */fatal) exit 1;; esac`:                                 false,
		`exit 65`:                                                             false,
	} {
		cache := t.TempDir()
		program = filepath.Join(cache, "sandbox-exec")
		if err := os.WriteFile(program, []byte("#!/bin/sh\nshift 3\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
		probed := new(Backend).CanKill(cache)
		os.Remove(program)
		if cached := new(Backend).CanKill(cache); probed != want || cached != want {
			t.Errorf("%s: got %t, and then %t", script, probed, cached)
		}
	}
}
