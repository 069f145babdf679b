package outgoing

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/shell"
	"guard/internal/words"
)

func project(t *testing.T) string {
	dir := t.TempDir() + "/[a]"
	for name := range strings.FieldsSeq("a.log b.log a.tgz dist/a.whl pkg/dist/b.whl") {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPostOf(t *testing.T) {
	dir := project(t)
	for args, want := range map[string]string{
		"gist create --public a.log":         "[a.log] []",
		"gist create *.log":                  "[a.log b.log] []",
		"gist create -d text -f name.txt":    "[] [0]",
		"gist create -":                      "[] [0]",
		"issue create --body-file=a.log":     "[a.log] []",
		"pr comment 1 -Fa.log":               "[a.log] []",
		"pr create -F /dev/fd/63":            "[] [63]",
		"pr create --fill":                   "[] []",
		"api view list -F body=@a.log":       "[a.log] []",
		"api x -F body=@-":                   "[] [0]",
		"release upload v1 a.tgz#label":      "[a.tgz] []",
		"release download v1 -O a.log":       "[] []",
		"-R a/b workflow run ci.yml --json":  "[] [0]",
		"secret set A --env-file a.log":      "[] []",
		"variable set A -e prod":             "[] [0]",
		"variable set A -b 1":                "[] []",
		"variable set A 1":                   "[] []",
		"variable set A --env-file a.log":    "[a.log] []",
		"snippet create -t title --filename": "[] [0]",
	} {
		if p := PostOf(strings.Fields(args), dir); fmt.Sprint(p.Files, p.Descriptors) != want {
			t.Errorf("%s: got %v %v, want %s", args, p.Files, p.Descriptors, want)
		}
	}
}

func TestPublishOf(t *testing.T) {
	dir := project(t)
	for command, want := range map[string]string{
		"npm publish --tag next -w a":       "[] [npm pack --pack-destination OUT -w a] .",
		"npm publish --access public ./pkg": "[] [npm pack --pack-destination OUT] pkg",
		"npm publish a.tgz":                 "[a.tgz] [] ",
		"pnpm -r publish": "[] [pnpm -r exec pnpm pack --config.ignore-scripts=true " +
			"--pack-destination OUT] .",
		"yarn npm publish": "[] [yarn pack --filename OUT/package.tgz] .",
		"cargo publish -p a --token t": "[] [cargo package --no-verify --allow-dirty " +
			"--target-dir OUT -p a] .",
		"poetry publish":                         "[dist/a.whl] [] ",
		"poetry -C pkg publish":                  "[pkg/dist/b.whl] [] ",
		"poetry publish --build":                 "[] [poetry build --output OUT] .",
		"uv publish":                             "[dist/a.whl] [] ",
		"python -m twine upload -r t dist/a.whl": "[dist/a.whl] [] ",
		"gem push a.tgz":                         "[a.tgz] [] ",
		"npm publish --dry-run":                  "none",
		"npm owner ls":                           "none",
	} {
		got := "none"
		commands := shell.AnalyzeArgs(strings.Fields(command), shell.Options{Dir: dir}).Commands
		if p := PublishOf(commands[len(commands)-1]); p != nil {
			argv, in := p.Pack("OUT")
			in, _ = filepath.Rel(dir, in)
			got = fmt.Sprint(p.Built(), argv, " ", in)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestFileInBase64IsPosted(t *testing.T) {
	args := strings.Fields("api -X PUT repos/a/b/contents/c -f content=dGhlIGZpbGU=")
	if p := PostOf(args, t.TempDir()); !strings.Contains(p.Text, "the file") {
		t.Errorf("got %q", p.Text)
	}
}

// No input of git-lfs may become an option of the git that lists its commits.
func FuzzUpload(f *testing.F) {
	f.Add("pre-push origin url", "refs/heads/a 12 refs/heads/a 00\n")
	f.Add("push --stdin origin", "--output=x")
	f.Add("push -o origin 12", "")
	f.Fuzz(func(t *testing.T, args, input string) {
		u := UploadOf(strings.Fields(args))
		if u == nil {
			return
		}
		for _, arg := range u.Revisions(input) {
			if arg == "--end-of-options" {
				break
			}
			if !words.List("--ignore-missing --all --not HEAD").Has(arg) && !strings.HasPrefix(arg, "--remotes=") {
				t.Errorf("git is given %q", arg)
			}
		}
	})
}
