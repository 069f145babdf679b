package wrapper_test

import (
	"strings"
	"testing"
)

// The shim reads git's options as git does: clustered, abbreviated and negated.
func TestShimReadsOptionsAsGitDoes(t *testing.T) {
	w := usual(t)
	w.Write(".env", "PORT=1\n")
	w.Sh("git init -q && git add .env && git -c user.name=a -c user.email=a@example.org commit -qm first")
	secret := w.Plant(".env", "API_KEY=%s\n")
	w.Plant("app/.env", "API_KEY=%s\n")
	w.Write("notes.txt", "kept")
	w.expect(w.Confined("git commit -s -a -m next"), 1, "git commit leaves out .env")
	for _, command := range []string{
		"git reset --har",
		"git --namespace x reset --hard",
		"git clean -fdq",
		"git clean -fd --no-dry-run",
		"git clean -n -fd --no-dry-run",
	} {
		w.expect(w.Confined(command), 1, "was not started")
	}
	if !strings.Contains(w.Read(".env"), secret) || w.Read("notes.txt") != "kept" {
		t.Error("a command that was not started has changed the work tree")
	}
}

// stageSecret makes a repository in which a secret has been added to a tracked .env and staged, beside a change to a.txt.
// git opens a file that is as new as the index, to see if it has changed since, and otherwise trusts the index.
func stageSecret(w *world, indexTime string) {
	w.Write(".env", "DEBUG=true\n")
	w.Write("a.txt", "before\n")
	w.Sh("git init -q && git add -A && git commit -qm first")
	w.Plant(".env", "DEBUG=true\nAPI_KEY=%s\n")
	w.Write("a.txt", "after\n")
	w.Sh("git add -A && touch -t 202001010000 .env && git update-index -q --refresh && touch -t " + indexTime + " .git/index")
}

var indexTimes = map[string]string{"index as old as the file": "202001010000", "newer index": "202101010000"}

func TestAStagedSecretFileCanBeUnstaged(t *testing.T) {
	for name, indexTime := range indexTimes {
		for _, command := range []string{"git reset -q .env", "git reset -q HEAD -- .env", "git restore --staged .env"} {
			t.Run(name+"/"+command, func(t *testing.T) {
				everywhere(t, func(w *world) {
					stageSecret(w, indexTime)
					w.expect(w.Confined(command+" && git diff --cached --name-only"), 0, `^a.txt\n`)
				})
			})
		}
	}
}

func TestAStagedSecretFileIsNotShownAsEmptied(t *testing.T) {
	for name, indexTime := range indexTimes {
		for _, command := range []string{"git diff --cached", "git diff --staged HEAD -- ."} {
			t.Run(name+"/"+command, func(t *testing.T) {
				everywhere(t, func(w *world) {
					stageSecret(w, indexTime)
					result := w.Confined(command)
					w.expect(result, 0, `(?s)leaves out .env.*\+after`)
					if strings.Contains(result.Out, "DEBUG") {
						t.Errorf("a part of .env is shown:\n%s", result.Out)
					}
				})
			})
		}
	}
}
