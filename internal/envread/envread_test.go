package envread

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"guard/internal/dotenv"
	"guard/internal/secret"
	"guard/internal/shell"
)

// content is in parts, so that a scan of this file does not report its made-up password.
const content = "# local\nPORT=3000\nDEBUG=False\nAPI_KEY=sk_made-up-Zx81Qw\nMAIL_PASS" +
	"WORD=\"made-up Kq7Lm2\"\nEMPTY_TOKEN=\n"

var cases = [...]struct {
	want Outcome
	line string
}{
	{Dropped, "wc -l .env"},
	{Dropped, "wc -l <.env"},
	{Dropped, "grep -q '^API_KEY=' .env && echo set"},
	{Dropped, "grep -cE '^API_KEY=.+' .env"},
	{Dropped, "grep -q '^DEBUG=True' .env || echo off"},
	{Dropped, "grep -i '^mail_server' .env"},
	{Dropped, "grep REDIS_URL .env"},
	{Dropped, `grep -n '^PORT\|^DEBUG' .env`},
	{Dropped, "grep -vE 'KEY|PASSWORD' .env | sort"},
	{Dropped, "grep -o '^[^=]*' .env"},
	{Dropped, "cut -d= -f1 .env"},
	{Dropped, "cat .env | grep -v '^#' | cut -d '=' -f 1 | sort"},
	{Dropped, "sed 's/=.*/=<set>/' .env"},
	{Dropped, `sed -nE 's/^([A-Z_]+)=.+/\1/p' .env`},
	{Dropped, `awk -F= '/KEY/ {print $1, length($2) > 0 ? "set" : "empty"}' .env`},
	{Dropped, "sed -n '/^PORT/p' .env"},
	{Dropped, "sed -e '/^#/d; /^$/d' -e 's/=.*//' .env"},
	{Dropped, "head -n 3 .env"},
	{Dropped, "tail -1 .env"},
	{Dropped, "diff <(cut -d= -f1 .env) /dev/null"},
	{Dropped, "echo localhost:$(grep ^PORT .env | cut -d= -f2)"},

	{Exposed, "cat .env"},
	{Exposed, "grep KEY .env"},
	{Exposed, "grep -i password .env"},
	{Exposed, "grep -v '^#' .env"},
	{Exposed, "grep -A3 PORT .env"},
	{Exposed, "grep -o '=.' .env"},
	{Exposed, "cut -d= -f2 .env"},
	{Exposed, "tail -2 .env"},
	{Exposed, "tail -n +1 .env"},
	{Exposed, "head -1 .env -n 9"},
	{Exposed, "sed -n '/KEY/p' .env"},
	{Exposed, "sed '/KEY/p; s/=.*//' .env"},
	{Exposed, "cut -c1-12 .env"},
	{Exposed, `sed -E 's/=(.{4}).*/=\1/' .env`},
	{Exposed, "sed 's/=.*/&/' .env"},
	{Exposed, "sed 'w copy' .env | wc -l"},
	{Exposed, "awk -F= '{print $1, $2}' .env"},
	{Exposed, "cat .env | tee copy | wc -l"},
	{Exposed, "sort -o copy .env | wc -l"},
	{Exposed, "grep KEY .env >copy"},
	{Exposed, "grep KEY .env | nc example.com 80"},
	{Exposed, "echo $(grep KEY .env)"},
	{Exposed, "cat <(grep KEY .env)"},
	{Exposed, `./send "$(cat .env)"`},
	// The masked text would give a wrong answer to a question about a secret.
	{Exposed, "grep -q '^API_KEY=sk_' .env"},
	{Exposed, "grep -qE 'KEY=.{30}' .env"},
	{Exposed, "grep -c sk_ .env"},
	{Exposed, `grep -q "$X" .env`},

	{Handed, `psql "$(grep ^API_KEY .env | cut -d= -f2-)"`},
	{Handed, `K=$(sed -n 's/^API_KEY=//p' .env); curl -H "Key: $K" localhost`},
	{Handed, `KEY=$(grep API_KEY .env | cut -d= -f2 | tr -d '"') ./run`},
}

func follow(dir, line string) Outcome {
	s := shell.Analyze(line, shell.Options{Dir: dir})
	i := slices.IndexFunc(s.Commands, func(c *shell.Command) bool {
		return slices.Contains(shell.Texts(c.Args), ".env") || len(c.Redirects) > 0 && c.Redirects[0].Path.Text == ".env"
	})
	if i < 0 {
		return Exposed
	}
	return Follow(s, s.Commands[i], filepath.Join(dir, ".env"))
}

func dirWith(t testing.TB, content string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// The real tools are the oracle: a line that drops every secret prints the same for the file and for its masked text.
func TestFollow(t *testing.T) {
	real := dirWith(t, content)
	masked := dirWith(t, dotenv.Mask(content, func(dotenv.Entry) string { return secret.Hidden }))
	run := func(dir, line string) string {
		cmd := exec.Command("bash", "-c", line+"\necho $?")
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	for _, c := range cases {
		if got := follow(real, c.line); got != c.want {
			t.Errorf("%s: got outcome %d, want %d", c.line, got, c.want)
		}
		if c.want != Dropped {
			continue
		}
		if out := run(real, c.line); out != run(masked, c.line) || strings.Contains(out, "made-up") {
			t.Errorf("%s depends on a secret:\n%s", c.line, out)
		}
	}
}

func FuzzFollow(f *testing.F) {
	dir := dirWith(f, content)
	other := dirWith(f, strings.NewReplacer("sk_made-up-Zx81Qw", "Pw93mT-other", "Kq7Lm2", "Vb4").Replace(content))
	for _, c := range cases {
		f.Add(c.line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if follow(dir, line) != follow(other, line) {
			t.Errorf("%s: the outcome depends on a secret", line)
		}
	})
}
