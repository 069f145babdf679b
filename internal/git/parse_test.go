package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func parse(line string) *Command { return Parse("/w", strings.Fields(line)) }

// describe writes a command as "subcommand options | operands".
func describe(c *Command) string {
	parts := []string{c.Sub}
	for _, o := range c.Options {
		parts = append(parts, strings.TrimSuffix(o.Name+"="+o.Value, "="))
	}
	return strings.Join(slices.Concat(parts, []string{"|"}, c.Operands), " ")
}

func TestParse(t *testing.T) {
	for _, tt := range []struct{ line, want string }{
		{"--attr-source HEAD reset --hard", "reset --hard |"},
		{"--attr-source=HEAD -P --shallow-file x -c a=b --config-env a=B reset --hard", "reset --hard |"},
		{"--help reset --hard", "help --hard | reset"},
		{"--version", "version |"},
		{"-C", " |"},
		{"reset --har", "reset --hard |"},
		{"reset --h HEAD~", "reset --hard | HEAD~"},
		{"commit -s -a", "commit -s -a |"},
		{"commit -e -a", "commit -e -a |"},
		{"commit -sam -n x", "commit -s -a -m=-n | x"},
		{"commit -mall", "commit -m=all |"},
		{"commit --mess -a", "commit --message=-a |"},
		{"commit -Sabc -uall -S -a", "commit -S=abc -u=all -S -a |"},
		{"commit --no-message -a", "commit --no-message -a |"},
		{"restore -s HEAD a", "restore -s=HEAD | a"},
		{"clean -fen", "clean -f -e=n |"},
		{"clean -f -e -n", "clean -f -e=-n |"},
		{"clean -n --no-dry -f", "clean -n --no-dry-run -f |"},
		{"clean -f$n", "clean -f |"},
		{"clean -f -- -n", "clean -f | -n"},
		{"clean -f --end-of-options -n", "clean -f | -n"},
		{"checkout - --for", "checkout --force | -"},
		{"checkout -tf -tdirect a", "checkout -t -f -t=direct | a"},
		{"switch --force --force-c a", "switch --force --force-create=a |"},
		{"branch --no-merged main", "branch --no-merged=main |"},
		{"push --force-w origin", "push --force-with-lease | origin"},
		{"stash -m drop", "stash -m=drop |"},
		{"config alias.l -l", "config | alias.l -l"},
		{"config set --glob a.b -c", "config --global | set a.b -c"},
		{"diff --out a -S b", "diff --out -S=b | a"},
		{"my-alias --x y", "my-alias --x | y"},
	} {
		if got := describe(parse(tt.line)); got != tt.want {
			t.Errorf("git %s: got %q, want %q", tt.line, got, tt.want)
		}
	}
}

func TestCommand(t *testing.T) {
	for i, tt := range []struct{ got, want any }{
		{parse("-C a -C ../b status").Dir, "/w/b"},
		{parse("-C a -C /b status").Dir, "/b"},
		{Parse("", []string{"-C", "a", "status"}).Dir, ""},
		{parse("commit -C a").Dir, "/w"},
		{parse("--work-tree a status").Relocated(), true},
		{parse("-C a -p log -p").GlobalArgs(), "[-C a -p]"},
		{parse("checkout a -- b --").Dash, 1},
		{parse("checkout a").Dash, -1},
		{parse("clean -f --no-force").Has("-f --force"), false},
		{parse("clean --no-force -f").Has("-f --force"), true},
		{parse("clean -fq a -- b").WithOptions("-n"), "[clean -fq -n a -- b]"},
		{parse("clean -f -e").WithOptions("-n"), "[clean -f -n -e]"},
		{parse("reset --hard -h").Help(), true},
		{parse("commit -m -h").Help(), false},
		{parse("grep -h a").Help(), false},
		{parse("push -o x --rep a").Remote(), "a"},
		{parse("push --repo a b").Remote(), "b"},
		{parse("worktree remove a").RemovesWorktree(), true},
		{describe(ParseArgv("", []string{"/lib/git-push", "-f", "a"})), "push -f | a"},
		{describe(ParseArgv("", []string{"/bin/git", "push"})), "push |"},
	} {
		if fmt.Sprint(tt.got) != fmt.Sprint(tt.want) {
			t.Errorf("row %d: got %v, want %v", i, tt.got, tt.want)
		}
	}
}

func TestWrites(t *testing.T) {
	for want, lines := range map[WriteScope][]string{
		WritesNothing: {
			"status", "add -n .", "commit --dry", "branch --merged main", "tag -l a", "config a.b", "config -f x a.b c",
			"stash list", "notes --ref x list", "reflog -n 5", "worktree list", "reset -h",
		},
		WritesRepository: {
			"commit -m -h", "commit -n", "add -u .", "clean -fX", "stash -m list", "--attr-source HEAD reset", "tag a",
			"checkout --no-track -b a origin/a", "checkout -b origin/a",
		},
		WritesEveryFile:  {"add .", "add --al", "clean -f", "stash --incl"},
		WritesWorktrees:  {"worktree add a"},
		WritesConfig:     {"config a.b c", "config -e", "switch --create a origin/a", "branch -m a", "remote add a b"},
		WritesUserConfig: {"config --glo a.b c", "config set --global a.b c"},
	} {
		for _, line := range lines {
			if got := parse(line).Writes().Scope; got != want {
				t.Errorf("git %s: scope %d, want %d", line, got, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-C a -c b=c commit -sam x --no-ver -- a")
	f.Add("config set --f=a b -c")
	f.Add("clean -fe")
	f.Add("-C")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		c := Parse("/w", args)
		c.Writes()
		for _, o := range slices.Concat(c.Global, c.Options) {
			if !strings.HasSuffix(args[o.Index], o.Value) {
				t.Fatalf("%+v does not end its argument", o)
			}
		}
		for i, at := range c.OperandIndex {
			if args[at] != c.Operands[i] {
				t.Fatalf("operand %d is not argument %d", i, at)
			}
		}
		if c.SubIndex == len(args) {
			return
		}
		// An added option is read as one, and changes the meaning of nothing else.
		more := Parse("/w", c.WithOptions("--zz"))
		if !more.Has("--zz") || len(more.Options) != len(c.Options)+1 || !slices.Equal(more.Operands, c.Operands) {
			t.Fatalf("%s became %s", describe(c), describe(more))
		}
	})
}
