package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"guard/hook/claude"
	"guard/internal/shell"
	"guard/internal/testenv"
)

// examples returns the fenced blocks of one language, for each page of the manual that has any.
func examples(t *testing.T, language string) map[string][]string {
	pages, _ := filepath.Glob("../../docs/*.md")
	fenced := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```$")
	found := map[string][]string{}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range fenced.FindAllSubmatch(text, -1) {
			found[filepath.Base(page)] = append(found[filepath.Base(page)], string(m[1]))
		}
	}
	if len(found) == 0 {
		t.Fatalf("the manual has no %s example", language)
	}
	return found
}

func TestSettingsExamplesLoad(t *testing.T) {
	w := testenv.NewWorld(t, testenv.Ordinary)
	for page, blocks := range examples(t, "toml") {
		for _, block := range blocks {
			w.Write("~/.config/guard/config.toml", block)
			if r := w.Run("guard", "check", "--rules"); r.Status != 0 {
				t.Errorf("%s: %s", page, r.Out)
			}
		}
	}
}

// scenes brings a repository, with one pushed commit and a .env, to where each page's transcripts start.
var scenes = map[string]string{
	"README.md":  `echo 'open(".env")' > seed.py; echo plan > notes.md; echo 'rm -f *.md' > clean.sh`,
	"rules.md":   `for f in a b c d; do echo 2 > src/$f.js; done`,
	"secrets.md": `git worktree add -q ../worktree; mkdir scripts; cp ~/my-api.sh scripts/`,
	"configuration.md": `echo 2 > src/a.js
		printf '{"hook_event_name": "PreToolUse", "session_id": "4a7d848d-1", "cwd": "%s", "tool_name": "Bash",
		"tool_input": {"command": "git reset --hard"}}' "$PWD" | guard hook`,
	"scanning.md": `printf '\nkey = "%s_%s"\n' ghp Zx81kd9Qp02mmAa7slK29Dk1l0sPq83jdTt4 > k.js`,
}

// Each transcript is what the commands print. "..." stands for any lines, and times and hashes may differ.
func TestTranscriptsAreReal(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	testenv.Need(t, runtime.GOOS == "linux", "Linux, whose errors the pages show")
	script, err := os.ReadFile("../../docs/examples/my-api.sh")
	if err != nil {
		t.Fatal(err)
	}
	varying := regexp.MustCompile(`\d{4}-\d\d-\d\d [\d:]{8}|\b[0-9a-f]{10,12}\b|(undo|from) [0-9a-z]{8}\b`)
	for page, blocks := range examples(t, "console") {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			w := testenv.NewWorld(t, testenv.Ordinary)
			w.Plant(".env", "PORT=3000\nAPI_KEY=%s\n")
			w.Write("~/my-api.sh", string(script))
			w.Sh(`set -e; git init -qb main; git init -q --bare ~/remote.git; git remote add origin ~/remote.git
				echo .env > .gitignore; mkdir src; touch src/{a,b,c}.js
				git add -A; git commit -qm one; git push -qu origin main; ` + scenes[page])
			for _, step := range strings.Split("\n"+strings.Join(blocks, ""), "\n$ ")[1:] {
				command, want, _ := strings.Cut(strings.TrimSpace(step), "\n")
				argv := []string{"bash", "-c", command}
				if !strings.HasPrefix(command, "guard ") { // It is the agent's.
					argv[2] = "eval " + shell.Quote(claude.Line(testenv.Guard)+"\n"+command)
				}
				got := w.Run(argv...).Out
				literal := regexp.QuoteMeta(varying.ReplaceAllString(want, "#"))
				pattern := strings.ReplaceAll(literal, `\.\.\.`, "(?s:.*)")
				if !regexp.MustCompile("^" + pattern + "\n$").MatchString(varying.ReplaceAllString(got, "#")) {
					t.Errorf("$ %s\n%s\nbut the page has:\n%s", command, got, want)
				}
			}
		})
	}
}

// The page about messages quotes each in bold, with "…" for what varies. guard's source has to hold the rest.
func TestQuotedMessagesExist(t *testing.T) {
	var source strings.Builder
	err := filepath.WalkDir("../..", func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".cache" {
			return filepath.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		source.Write(text)
		return err
	})
	page, readErr := os.ReadFile("../../docs/messages.md")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	joined := regexp.MustCompile(`" ?\+\n\s*"`).ReplaceAllString(source.String(), "")
	quotes := regexp.MustCompile(`\*\*"(.*?)"\*\*`).FindAllStringSubmatch(string(page), -1)
	if len(quotes) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, quote := range quotes {
		for part := range strings.SplitSeq(quote[1], "…") {
			if !strings.Contains(joined, strings.TrimSpace(part)) {
				t.Errorf("no message has %q", part)
			}
		}
	}
}
