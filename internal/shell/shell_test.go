package shell

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func testOptions(t testing.TB) Options {
	dir := t.TempDir()
	for _, name := range []string{"a.txt", "b.txt", ".hidden", "sub/c.md"} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"HOME": "/home/u", "KEY": "made-up"}
	return Options{
		Dir:    dir,
		Env:    func(name string) (string, bool) { v, ok := env[name]; return v, ok },
		Secret: func(name, _ string) bool { return name == "KEY" },
	}
}

// Each row gives the arguments of every run of the program p.
func TestAnalyze(t *testing.T) {
	opts := testOptions(t)
	for _, tt := range []struct{ src, want string }{
		{`p $KEY $NOPE/x $(date)`, `$KEY,$NOPE/x,$…`},
		{`p ${NOPE:1}`, `NOPE$…`},
		{`x=1; if a; then x=2; fi; p $x`, `$…`},
		{`x=1; (x=2); p $x`, `1`},
		{`for f in *.txt; do p $f; done`, `a.txt; b.txt`},
		{`f() { p "$2"; }; f a b`, `b`},
		{`f() { p; f; }; f`, ``},
		{`f() { p never; }`, `none`},
		{`echo ${x:-$(p 1)} $((1+$(p 2))) <(p 3) >"$(p 4)"`, `4; 1; 2; 3`},
		{`[[ -n $(p 1) ]]; case $(p 2) in a) p 3;; esac`, `1; 2; 3`},
		{`eval "p 'a b'"`, `a b`},
		{`bash -o pipefail -lc 'p "$1"' _ x`, `x`},
		{`X=1 sh -c 'p $X'`, `1`},
		{`printf '%s\n' 'p 1' | sh`, `1`},
		{"cat <<'E' | bash\np 1\nE", `1`},
		{"cat <<'E'\np 1 $(p 2)\nE", `none`},
		{"cat <<E\np 1 $(p 2)\nE", `2`},
		{`echo cCAx | base64 -d | sh`, `1`},
		{`source <(echo p 1)`, `1`},
		{`trap 'p 1' EXIT`, `1`},
		{`sudo -u root env -i A=1 timeout -s KILL 5 nohup /bin/P 1`, `1`},
		{`env -S 'A=1 p' 1`, `1`},
		{`command -v p`, `none`},
		{`echo a b | xargs -n1 p`, `a,b`},
		{`printf 'a\nb\n' | xargs -I% sh -c 'p %'`, `a; b`},
		{`parallel p {}.x ::: a b`, `a.x; b.x`},
		{`find . -name x -exec p {} + -exec p 2 \;`, `$…; 2`},
		{`npx -y p@latest 1; uv run --with x p 2; bundle exec p 3; python3 -m p 4`, `1; 2; 3; 4`},
		{`ssh -p 22 host -t 'cd x && p ~ *'`, `~,*`},
		{"ssh host <<E\np 1\nE", `1`},
		{`docker compose -f c.yml exec -T db p 1; docker run --rm -v a:b img p 2`, `1; 2`},
		{`kubectl -n x exec pod -c y -- p 1`, `1`},
		{`guard exec --with .env --masked -- p 1; guard exec -with .env -masked p 2`, `1; 2`},
		{`git -c alias.x='!p' x 1; git submodule foreach --recursive p 2`, `1; 2`},
		{`python3 -c 'import os; os.system("p 1"); print("os.system(\"p 2\")") # system("p 3")'`, `1`},
		{`python3 -c 'subprocess.run(["p", "a b"], check=True)'`, `a b`},
		{`python3 -c 'os.system(f"p {x}")'`, `$…`},
		{`node -e 'require("child_process").execSync("p 1")'`, `1`},
		{"ruby -e 'system \"p 1\"; `p 2`'", `1; 2`},
		{`awk 'BEGIN { system("p\x201"); "p 2" | getline }'`, `1; 2`},
		{`() { p 1 }; ls ${(U)x} **/*(.om[1])`, `1`},
		{"p 1\nif (", `1`},
	} {
		var got []string
		for _, c := range Analyze(tt.src, opts).Commands {
			if c.Name == "p" {
				got = append(got, strings.Join(Texts(c.Args[1:]), ","))
			}
		}
		if got == nil {
			got = []string{"none"}
		}
		if s := strings.Join(got, "; "); s != tt.want {
			t.Errorf("%s\n got %q\nwant %q", tt.src, s, tt.want)
		}
	}
}

// Each row gives the directories in which the last command may run. A question mark is one that is not known.
func TestDirectory(t *testing.T) {
	opts := testOptions(t)
	for _, tt := range []struct{ src, want string }{
		{`cd sub && p`, "sub"},
		{`cd sub || exit; p`, "sub"},
		{`(cd sub); p`, "."},
		{`cd sub; cd -; p`, "."},
		{`pushd sub; popd; p`, "."},
		{`cd typo; p`, "."},
		{`cd typo && p`, "typo"},
		{`mkdir new; cd new; p`, "new"},
		{`env -C sub p`, "sub"},
		{`cd "$(pwd)/sub" && p`, "sub"},
		{`cd $NOPE && p`, "?"},
		{`ssh host p`, "?"},
		{`cd ""; p`, "."},
		{`cd sub && a; p`, "sub"},
		{`cd typo && a; p`, "."},
		{`cd typo || p`, "."},
		{`cd a.txt; p`, "."},
		{`a && cd sub; p`, "sub ."},
		{`a && cd sub && p`, "sub"},
		{`a && cd sub || exit; p`, "sub"},
		{`a || cd sub; p`, ". sub"},
		{`cd sub && a && cd ..; p`, ". sub"},
		{`{ a && cd sub; }; p`, "sub ."},
		{`bash -c 'a && cd sub; p'`, "sub ."},
		{`bash -c 'a && cd sub'; p`, "."},
		{`a new; cd new; p`, "new ."},
		{`d=$(mktemp -d) && export A=1 && cd "$d" && cd "$OLDPWD/sub"; p`, "sub"},
		{`if a; then cd sub; fi; p`, "sub ."},
		{`if a; then cd sub; else exit; fi; p`, "sub"},
		{`if a; then b; elif c; then cd sub; fi; p`, ". sub"},
		{`if cd typo; then a; else p; fi`, "."},
		{`[[ -d sub ]] && cd sub; p`, "sub"},
		{`case $NOPE in a) cd sub;; esac; p`, ". sub"},
		{`case b in a) cd ..;; b) cd sub;; esac; p`, "sub"},
		{`while a; do cd sub; done; p`, "?"},
		{`for i in 1; do cd sub; a || continue; cd ..; done; p`, ". sub"},
		{strings.Repeat(`a && cd sub && b && cd ..; `, 20) + "p", ". ?"},
	} {
		script := Analyze(tt.src, opts)
		var dirs []string
		for _, s := range slices.AppendSeq([]*Script{script}, script.Detours()) {
			dir, _ := filepath.Rel(opts.Dir, s.Commands[len(s.Commands)-1].Dir)
			dirs = union(dirs, []string{cmp.Or(dir, "?")})
		}
		if got := strings.Join(dirs, " "); got != tt.want {
			t.Errorf("%s: runs in %q, want %q", tt.src, got, tt.want)
		}
	}
}

func TestOrigins(t *testing.T) {
	commands := Analyze(`a=$(gen); sudo sh -c "p $a $KEY" <in >>out`, testOptions(t)).Commands
	sudo, p := commands[1], commands[3]
	if from := p.Args[1].From; len(from) != 1 || from[0].Name != "gen" || !from[0].Piped {
		t.Errorf("From = %v", from)
	}
	if w := p.Args[2]; w.Known || !slices.Equal(w.Vars, []string{"KEY"}) {
		t.Errorf("secret word = %+v", w)
	}
	if via := slices.Collect(p.Launchers()); len(via) != 2 || via[1] != sudo {
		t.Errorf("launchers = %v", via)
	}
	if r := sudo.Redirects; len(r) != 2 || r[0].Write || !r[1].Append || p.Into.Text != "out" {
		t.Errorf("redirects = %+v", r)
	}
}

// The rows only print their words, so the real shells can say what they expand to.
func TestAgainstShells(t *testing.T) {
	opts := testOptions(t)
	for _, words := range []string{
		`a''b "c d" e\ f $'g\x41\n'`, `~ ~/x "~" x~`, `{a,b}{1..2} "{a,b}"`, `*.txt "*.txt" .h* */*.md [ab].t?t`,
		`"$v" ${v%b} "${none:-d}" "${#v}"`, `"${arr[@]}"`,
		`'*' "~" '' "" "{a,b} *" 'a\b' "a\b\$" $'a\tb'`,
		`$(echo a) "$(printf '%s-%s' a b)"`, `$(dirname a/b/c) $((2+3))`,
	} {
		src := `v=ab; arr=(1 "2 3"); printf '%s\0' ` + words
		commands := Analyze(src, opts).Commands
		got := strings.Join(Texts(commands[len(commands)-1].Args[2:]), "\x00") + "\x00"
		for _, name := range []string{"bash", "zsh"} {
			if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "" {
				t.Logf("%s is not installed", name)
				continue
			}
			cmd := exec.Command(name, "-c", src)
			cmd.Dir, cmd.Env = opts.Dir, []string{"HOME=/home/u", "PATH=" + os.Getenv("PATH")}
			if want, err := cmd.Output(); err != nil || got != string(want) {
				t.Errorf("%s: got %q, %s gives %q, %v", words, got, name, want, err)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	opts := testOptions(t)
	for _, src := range []string{
		strings.Repeat("eval ", 2*maxDepth) + "p",
		strings.Repeat("( ", 20_000) + "p" + strings.Repeat(" )", 20_000),
		"p " + strings.Repeat("{1..4000} ", 12_000),
		"p " + strings.Repeat("a ", maxWords),
		"p " + strings.Repeat("a", maxSource),
		"p ' " + strings.Repeat("a ", maxWords),
	} {
		if !Analyze(src, opts).Truncated {
			t.Errorf("%.40s: the limit is not reported", src)
		}
	}
	for _, src := range []string{
		"p {1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}{1..9}",
		"a=xx;" + strings.Repeat("a=$a$a;", 60) + "p $a",
		"for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do p $a; done; done; done",
	} {
		commands := Analyze(src, opts).Commands
		args := commands[len(commands)-1].Args
		if last := args[len(args)-1]; last.Known {
			t.Errorf("%.40s: the cut-off is not marked unknown", src)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, src := range []string{
		`a=$(b) c "${d:-e}" | xargs -I{} sh -c {} <f`,
		`find . ( -name a ) -exec b {} +`,
		`python -c 'open("a")'`,
		`cp -r sub n && cd n || mv sub x; if [ -d sub ]; then cd sub; fi; ! cd -; for i in 1; do break; done`,
	} {
		f.Add(src)
	}
	opts := testOptions(f)
	f.Fuzz(func(t *testing.T, src string) {
		script := Analyze(src, opts)
		for _, s := range slices.AppendSeq([]*Script{script}, script.Detours()) {
			for _, c := range s.Commands {
				if c.Inner > len(c.Args) {
					t.Errorf("Inner is %d of %d", c.Inner, len(c.Args))
				}
			}
		}
	})
}
