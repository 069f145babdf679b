package gemini

import (
	"os"
	"testing"
)

func TestOnlyReads(t *testing.T) {
	project := t.TempDir()
	if err := os.Symlink("/etc", project+"/link"); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]bool{
		"ls -la src": true, "grep -n 'a b' x.go\n": true, "git log --oneline -5": true,
		"ls; pwd": false, "ls > a": false, "A=1 ls": false, "ls $HOME": false, "./ls": false, "rm a": false,
		"ls ..": false, "cat /etc/hosts": false, "cat link/hosts": false, "grep -f/etc/hosts a": false,
		"git diff --output=a": false, "git -c a=b log": false, "git push": false, "": false,
		"find . -name '*.go'": true, `find src -name "*.go" -type f`: true, "find . -delete": false, "find / -name a": false,
		"find . -name *.go": false, "find . -exec rm {} +": false, "find . -fprintf a b": false,
		"sed -n 3,9p a": true, "sed -n 'w b' a": false, "sed -n 1p -i": false, "uniq -c a": true, "uniq a b": false,
		"git diff HEAD~1 --stat": true, "git log --format=%h": true, "git branch -a": true, "git branch -D a": false,
		"git diff --outp=a": false, "echo /etc": true, `grep "a\|b" x.go`: true, "grep --file=../a b": false,
		"cat ~/a": false, `cat "$HOME"/a`: false, "cd": false, "ls # a\nrm a": false,
	} {
		if got := onlyReads("guard exec --caller ; exit\n"+command, project, project); got != want {
			t.Errorf("%q: got %v", command, got)
		}
	}
	if onlyReads("ls", "/etc", project) {
		t.Error("a command outside the project counts")
	}
}
