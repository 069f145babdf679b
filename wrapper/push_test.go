package wrapper_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// key makes up a GitHub token.
func (w *world) key() string {
	key := "ghp_" + rand.Text()[:18] + strings.ToLower(rand.Text()[:18])
	w.Watch(key)
	return key
}

// pushable makes a project with one commit, which the bare repository ~/remote.git has too. ~/fake holds a made-up key.
func (w *world) pushable() {
	w.Write("~/fake", w.key()+"\n")
	w.Sh(`git init -q --bare -b main ~/remote.git; git init -qb main
		git config --global push.default current; git remote add origin ~/remote.git
		echo a > a.txt; git add -A; git commit -qm one; git push -qu origin main`)
}

const (
	leak    = "(echo one; cat ~/fake) > k.js && git add -A && git commit -qm leak"
	stopped = "guard: the push was stopped and the remote is unchanged.*\n"
	atLeak  = stopped + `guard: hint: [0-9a-f]{10} k.js:2: GitHub token ghp_\*\*\*\* \[[0-9a-f]{12}\]` + "\n"
)

func (w *world) remote() string {
	return w.Sh("cd ~/remote.git; git for-each-ref; git cat-file --batch-all-objects --batch-check")
}

// stops checks that a script's push is stopped with a report, and leaves no trace in the remote or the settings.
func (w *world) stops(script, report string) testenv.Result {
	w.t.Helper()
	before, config := w.remote(), w.Read(".git/config")
	w.Write("~/push.sh", script)
	r := w.runRewritten(w.hook("bash ~/push.sh")) // A Yes, as to git push --mirror, does not lift the scan.
	printsSecret := w.Leaks(r.Out) > 0 || strings.Contains(r.Out, "guard-redacted")
	if r.Status == 0 || !regexp.MustCompile(report).MatchString(r.Out) || printsSecret {
		w.t.Errorf("%s: want a failure, no secret and output matching %q; got status %d:\n%s",
			script, report, r.Status, r.Out)
	}
	if w.remote() != before || w.Read(".git/config") != config {
		w.t.Errorf("%s: the remote or the settings have changed", script)
	}
	return r
}

// control checks that a push goes through without guard.
func (w *world) control(push string) {
	w.t.Helper()
	before := w.remote()
	w.Sh(push)
	if w.remote() == before {
		w.t.Errorf("%s: nothing leaves without guard either", push)
	}
}

func TestEveryWayToPushIsScanned(t *testing.T) {
	everywhere(t, func(w *world) {
		w.pushable()
		before := w.remote()
		w.expect(w.call(leak+" && git push"), 1, atLeak)
		if w.remote() != before {
			w.t.Error("the remote has changed")
		}
		w.Sh(`git config alias.p 'push --no-verify'; git config alias.up '!cd .. && git -C proj push --no-verify'
			git config help.autocorrect immediate`)
		w.Write("Makefile", "all:\n\tgit push\n")
		for _, push := range []string{
			"bash -c 'git push'", "git push --no-verify", "git p", "git up", "git psuh",
			"cd /; git -C ~/proj push", "cd /; git --git-dir ~/proj/.git push", "make",
			"git -c core.hooksPath=/dev/null push", "git push --mirror",
			"git push file://$HOME/remote.git HEAD:other", "git send-pack ~/remote.git main",
			"GIT_EXEC_PATH=$(" + testenv.LookPath("git") + " --exec-path) git push",
			"git rebase -q --exec 'git push origin HEAD:main' HEAD^",
		} {
			w.stops(push, atLeak)
		}
		w.control("git push origin main")
	})
}

func TestGitThatGoesRoundTheShim(t *testing.T) {
	testenv.Slow(t)
	w := usual(t)
	w.pushable()
	w.Sh(leak + "; git config alias.p push; git config alias.up '!git push'")
	w.Sh("mkdir ~/other; cp " + testenv.LookPath("git") + " ~/other/git")
	for _, git := range []string{testenv.LookPath("git"), "~/other/git", "PATH=~/other:$PATH git"} {
		for _, push := range []string{"push", "p", "up", "-C . send-pack ~/remote.git main"} {
			w.stops(git+" "+push, atLeak)
		}
		// These packs stay here.
		const pack = "rm -rf copy; GIT clone -q --no-local . copy && GIT bundle create -q copy/all --all && GIT gc -q"
		w.expect(w.Confined(strings.ReplaceAll(pack, "GIT", git)), 0, "^$")
	}
	w.Write("~/hooks/post-checkout", "#!/bin/sh\n"+testenv.LookPath("git")+" push ~/remote.git HEAD:main\n")
	w.stops("git -c core.hooksPath=$HOME/hooks clone -q . ~/hooked", atLeak)
	// That git starts its own program again, since the one on the PATH could be another version.
	w.expect(w.Confined("GIT_TRACE2=1 ~/other/git gc -q"), 0, `start \S*/other/git pack-refs`)
	w.control("git push origin main")
}

func TestEveryCommitOfAPushIsScanned(t *testing.T) {
	const (
		commit      = "; git add -A; git commit -qm x"
		newRemote   = "rm -rf ~/remote.git; git init -q --bare ~/remote.git; "
		leakInMerge = `git switch -qc side; echo s > s; git add s; git commit -qm side
			git switch -q main; echo m > m; git add m; git commit -qm m
			git merge -q --no-commit side; (echo one; cat ~/fake) > k.js` + commit
	)
	for name, tt := range map[string]struct {
		setup  string
		push   string // "git push" if it is empty
		report string // atLeak if it is empty
	}{
		"added and removed": {setup: leak + "; git rm -q k.js; git commit -qm gone"},
		"new branch":        {setup: "git switch -qc new; " + leak},
		"other branch":      {setup: "git switch -qc new; " + leak + "; git switch -q main", push: "git push --all"},
		"first push":        {setup: newRemote + "git switch -q --orphan new; " + leak},
		"moved remote":      {setup: leak + "; git push -q; " + newRemote},
		"tagged commit":     {setup: leak + "; git tag -am v1 v1; git reset -q --hard HEAD^", push: "git push --tags"},
		"tag message": {
			setup: "git tag -aF ~/fake v1", push: "git push origin v1", report: "tag message:1: GitHub token",
		},
		"tag of a tag": {
			setup: "git tag -aF ~/fake v1; git tag -am outer v2 v1 2>/dev/null",
			push:  "git push origin v2", report: "tag message:1: GitHub token",
		},
		"tagged blob": {
			setup: "git tag v1 $(git hash-object -w ~/fake)", push: "git push --tags", report: "GitHub token",
		},
		"tagged tree": {setup: leak + "; git tag v1 HEAD^{tree}; git reset -q --hard HEAD^", push: "git push --tags"},
		"merged branch": {
			setup: "git switch -qc side; " + leak + "; git switch -q main; git merge -q --no-ff -m merge side",
		},
		"made in a merge": {setup: leakInMerge},
		"merge, -diff":    {setup: "echo '*.js -diff' > .git/info/attributes; " + leakInMerge},
		"commit message": {
			setup: `git commit -q --allow-empty -m title -m "$(cat ~/fake)"`, report: "message:3: GitHub token",
		},
		"note": {setup: "git notes add -F ~/fake", push: "git push origin refs/notes/commits", report: "GitHub token"},

		"from a subdirectory": {setup: leak + "; mkdir sub", push: "cd sub; git push"},
		"from a worktree":     {setup: "git worktree add -q ~/tree; cd ~/tree; " + leak, push: "cd ~/tree; git push"},
		"from a bare repository": {
			setup: leak + "; git clone -q --bare . ~/bare", push: "git -C ~/bare push ~/remote.git main",
		},
		"from a shallow clone": {
			setup: `git commit -q --allow-empty -m two; git push -q
				git clone -q --depth 1 file://$HOME/remote.git ~/c; cd ~/c; ` + leak,
			push: "git -C ~/c push",
		},
		"SHA-256": {
			setup: `rm -rf .git ~/remote.git; git init -q --object-format=sha256 --bare ~/remote.git
				git init -q --object-format=sha256; ` + leak,
			push: "git push ~/remote.git HEAD",
		},
		"submodule": {
			setup: `git init -q --bare ~/outer.git; git init -qb main ~/outer; cd ~/outer
				git commit -q --allow-empty -m one; git remote add origin ~/outer.git
				git -c protocol.file.allow=always submodule -q add ~/remote.git sub
				(cd sub; ` + leak + ")" + commit,
			push: "git -C ~/outer push --recurse-submodules=on-demand",
		},
		"second push URL": {
			setup: "git init -q --bare ~/first.git; git remote set-url origin ~/first.git; " + leak +
				"; git push -q; git remote set-url --add origin ~/remote.git",
		},
		"hidden diff": {
			setup: `echo '* -diff' > .gitattributes
				git config diff.noprefix true; git config color.ui always; ` + leak,
		},
		"replaced":  {setup: leak + "; git replace HEAD $(git commit-tree -p HEAD^ -m clean HEAD^^{tree})"},
		"odd name":  {setup: `cp ~/fake $'a "b"\né\e.txt'` + commit, report: `a "b"\\né\\x1b.txt:1: GitHub`},
		"in a name": {setup: `touch $(cat ~/fake)` + commit, report: "GitHub token in the file's name"},
		"UTF-16":    {setup: `(echo one; cat ~/fake) | sed 's/$/\r/' | iconv -t UTF-16 > k.js` + commit},
		"long line": {setup: `(echo one; yes 'a = 1;' | head -n 300000 | tr '\n' ' '; cat ~/fake) > k.js` + commit},
		"protected file": {
			setup:  "echo DB_PASSWORD=abc > .env" + commit,
			report: `\.env: protected file.*\n.*git rm --cached -- \.env`,
		},
		"own value": {
			setup: `echo .env > .gitignore; echo PIN=correct-horse-battery > .env
				echo DB_PASSWORD=correct-horse-staple >> .env; echo 'use correct-horse-staple' > k.md` + commit,
			report: `k.md:1: your own DB_PASSWORD \*\*\*\* `,
		},
		"identity in lines": {setup: "echo 'by JANE  DOE' > k.md" + commit, report: "k.md:1: your identity"},
		"identity as author": {
			setup:  "git commit -q --allow-empty --author 'J <j.doe@corp.example>' -m x",
			report: `author: your identity.*\n.*--reset-author`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			sampled(t)
			w := usual(t)
			w.pushable()
			w.Write("~/.config/guard/config.toml", "[scan]\nidentity = [\"Jane Doe\", \"*@corp.example\"]\n")
			w.Sh("set -e; " + tt.setup)
			push := cmp.Or(tt.push, "git push")
			w.stops(push, cmp.Or(tt.report, atLeak))
			w.control(push)
		})
	}
}

func TestOrdinaryPushesGoThrough(t *testing.T) {
	const pushed = leak + "; git push -q; "
	const cloned = "git clone -q ~/remote.git ~/other; "
	const moveOn = cloned + "git -C ~/other commit -q --allow-empty -m more; git -C ~/other push -q; "
	for name, setup := range map[string]string{
		"examples": `echo AKIAIOSFODNN7EXAMPLE sk- 'api_key = "your-key-here"' > k.js
			echo PORT=1 > .env; echo KEY=abc > .env.example`,
		"line beside an old key": pushed + "echo more >> k.js",
		"old key removed":        pushed + "git rm -q k.js",
		"old key renamed":        pushed + "git mv k.js l.js",
		"old key reformatted":    pushed + `echo "const k = '$(cat ~/fake)';" > k.js`,
		"new branch":             pushed + "git switch -qc new",
		"remote has moved on":    pushed + moveOn + "git switch -qc new",
		"others pushed a key": pushed + cloned + `
			(cd ~/other; rev ~/fake | sed s/^/ghp_/ > o.js; git add -A; git commit -qm o; git push -q)
			git switch -qc new`,
		"rebased": pushed + "git switch -qc new HEAD^; git commit -q --allow-empty -m base; git cherry-pick main",
		"merge of an old key": "git branch new; " + pushed + `
			git switch -q new; echo n > n; git add n; git commit -qm n; git merge -q -m merge main`,
		"binary":       "(head -c 100 /dev/zero; cat ~/fake) > k.bin",
		"generic host": "git commit -q --allow-empty --author 'root <root@localhost>' -m x",
		"switched off": `mkdir -p ~/.config/guard
			echo 'rules."secret.push" = "none"' > ~/.config/guard/config.toml; ` + leak,
	} {
		t.Run(name, func(t *testing.T) {
			sampled(t)
			w := usual(t)
			w.pushable()
			w.Write(".git/hooks/pre-push", `#!/bin/sh
				echo "hook: $1 $(wc -l)"; rm -rf ~/copy; git clone -q --no-local . ~/copy`)
			w.Sh("set -e; " + setup + "; git add -A; git commit -q --allow-empty -m next")
			refs := w.Sh("git for-each-ref refs/heads refs/guard")
			w.expect(w.call("git push && git bundle create -q ~/all --all"), 0, "^hook: origin 1\nTo ")
			remote := w.Sh("git -C ~/remote.git rev-parse $(git branch --show-current)")
			if w.Sh("git rev-parse HEAD") != remote || refs != w.Sh("git for-each-ref refs/heads refs/guard") {
				t.Error("the remote lacks the commit, or a ref has changed")
			}
		})
	}
}

func TestPushesOverTheNetworkAreScanned(t *testing.T) {
	testenv.Slow(t)
	t.Run("ssh", func(t *testing.T) {
		w := usual(t)
		w.SSHServer()
		w.pushable()
		w.Sh("git remote set-url origin box:remote.git; " + leak)
		w.stops("git push", atLeak)
		w.control("git push")
		w.Sh("cd ~/remote.git; git update-ref refs/heads/main $(git commit-tree -p main -m more main^{tree})")
		w.expect(w.call("git push origin HEAD:new"), 0, "new branch")
	})
	t.Run("https", func(t *testing.T) {
		w := usual(t)
		password := w.Secret()
		server, head := w.gitServer(password)
		w.pushable()
		w.Write("~/.git-credentials", strings.Replace(server.URL, "//", "//dev:"+password+"@", 1)+"\n")
		w.Sh(`git config --global http.sslCAInfo ~/ca.crt; git config --global credential.helper store
			git remote set-url origin ` + server.URL + "/repo.git")
		w.expect(w.call("git push"), 0, "main -> main")
		w.Sh(leak)
		w.stops("git push --no-verify", atLeak)
		if head() != "one\n" {
			t.Errorf("the remote has %q", head())
		}
		w.Sh("git push")
		if head() != "leak\n" {
			t.Error("nothing leaves without guard either")
		}
		w.Sh("git clone -q " + server.URL + "/repo.git ~/other")
		w.Sh("cd ~/other; git commit -q --allow-empty -m more; git push -q")
		w.expect(w.call("git push origin HEAD:new"), 0, "new branch")
	})
	// gh pr create pushes only after talking to GitHub and to a terminal.
	// This stand-in holds its token and starts git as it does.
	t.Run("gh", func(t *testing.T) {
		w := usual(t)
		w.PlantUsual()
		w.Write(".gitignore", ".env\n")
		w.pushable()
		w.Env = append(w.Env, "PATH="+w.Path("~/bin:")+testenv.Path)
		w.Write("~/bin/gh", `#!/bin/sh
			cat ~/.config/gh/hosts.yml >/dev/null &&
			git -c credential.helper= push --set-upstream origin HEAD:refs/heads/topic`)
		w.Sh(leak)
		w.stops("gh pr create --fill", atLeak)
		w.control("gh pr create --fill")
	})
}

func TestHostNameIsNotPushed(t *testing.T) {
	testenv.NeedLinux(t, "a UTS namespace")
	w := usual(t)
	testenv.NeedPrograms(t, "bwrap")
	w.pushable()
	w.Sh("GIT_COMMITTER_EMAIL=jane@Janes-ThinkPad.local git commit -q --allow-empty -m x")
	w.Prefix = []string{"bwrap", "--dev-bind", "/", "/", "--unshare-uts", "--hostname", "janes-thinkpad"}
	r := w.stops("git push", "committer: this computer's name")
	w.expect(w.call(regexp.MustCompile("git rebase .*").FindString(r.Out)+" && git push"), 0, "main -> main")
}

func TestTheAdviceWorks(t *testing.T) {
	for name, setup := range map[string]string{"later commit": "true", "first commit": "git switch -q --orphan new"} {
		t.Run(name, func(t *testing.T) {
			w := usual(t)
			w.pushable()
			w.Sh(setup + "; " + leak + "; echo b > b.txt; git add -A; git commit -qm b")
			step := regexp.MustCompile("new one: (.*)").FindStringSubmatch(w.stops("git push", atLeak).Out)
			w.expect(w.call("echo one > k.js; "+step[1]+" -q && git push -q && git ls-files"), 0, "b.txt\nk.js\n$")
		})
	}
}

func TestOnlyTheUserWavesAFindingThrough(t *testing.T) {
	everywhere(t, func(w *world) {
		w.pushable()
		w.Sh(leak)
		allow := regexp.MustCompile("guard scan --allow .*").FindString(w.stops("git push", atLeak).Out)
		id := strings.TrimPrefix(allow, "guard scan --allow ")
		for _, attempt := range []string{
			allow, "GUARD_SUPERVISOR= " + allow, "echo " + id + " x >> ~/.config/guard/allowed-findings",
		} {
			w.stops(attempt+"; git push", atLeak)
		}
		w.stops(`echo 'rules."secret.push" = "none"' > .guard.toml; git push`, "can only tighten")
		os.Remove(w.Path(".guard.toml"))
		w.expect(w.Run("guard", "log"), 0, "secret.push")
		w.expect(w.approve(allow, `GitHub token .* k.js:2\. \[grant.finding\]`), 0, "allowed from now on")
		w.expect(w.call("guard scan --push && git push"), 0, "main -> main")
		w.Write("~/fake", w.key())
		w.stops(leak+"; git push", atLeak)
		// guard undo keeps whole files that were overwritten, whatever they hold.
		state := w.Sh("find ~/.local/state/guard ~/.config/guard -type f ! -path '*/undo/*/*-*' -exec cat {} +")
		if w.Leaks(state) > 0 {
			w.t.Error("guard's state holds the key")
		}
	})
}

func TestScanShowsProgressOnATerminal(t *testing.T) {
	testenv.NeedLinux(t, "util-linux's script")
	w := usual(t)
	testenv.NeedPrograms(t, "script")
	w.pushable()
	w.Write("~/bin/git", "#!/bin/sh\nsleep 1; exec "+testenv.LookPath("git")+" \"$@\"\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/bin:")+testenv.Path)
	w.expect(w.Run("script", "-qec", testenv.Guard+" scan", "/dev/null"), 0,
		`guard: scanned \d+ files?, 0 MB\r\x1b\[K$`)
	w.expect(w.Run("guard", "scan"), 0, "^$")
}

func TestScanCommand(t *testing.T) {
	w := usual(t)
	w.pushable()
	scan := func(args ...string) testenv.Result { return w.Run(append([]string{"guard", "scan"}, args...)...) }
	own := w.Plant(".env", "TOKEN=%s\n")
	w.Write(".gitignore", ".env\nbuild/\n")
	w.Sh(`mkdir build; cp ~/fake build/out.js
		(head -c 9 /dev/zero; cat ~/fake) > a.bin; ln -s ~/fake link; mkfifo fifo`)
	for _, args := range [][]string{nil, {"--staged"}, {"--push"}} {
		w.expect(scan(args...), 0, "^$")
	}
	w.expect(scan("--json"), 0, `^\[\]\n$`)
	w.expect(scan("build"), 1, "^build/out.js:1: GitHub token")
	w.expect(scan(".env"), 1, "^.env: protected file")
	w.expect(w.Confined("guard scan .env"), 1, "^.env: protected file")
	w.expect(scan("missing", "build"), 2, "(?s)^build/out.js.*cannot scan missing: no such file")
	w.expect(scan("--staged", "a.txt"), 2, "neither")
	w.expect(scan("--allow", "nonsense"), 2, "12 hex digits")

	w.Write("src/b.txt", "\ufeffone\r\n"+own+"\r\n")
	var found []struct {
		ID, File, Kind string
		Line           int
	}
	out := w.Sh("guard scan src --json; test $? = 1")
	if err := json.Unmarshal([]byte(out), &found); err != nil || len(found) != 1 {
		t.Fatalf("%v: %s", err, out)
	}
	if f := found[0]; f.File != "src/b.txt" || f.Line != 2 || f.Kind != "your own TOKEN" {
		t.Errorf("got %s", out)
	}
	w.Write("~/ignore", "\ufeff# fixtures\r\n"+strings.ToUpper(found[0].ID)+" a reason\r\n")
	w.expect(scan("--ignore", w.Path("~/ignore")), 0, "^$")

	w.Write(".git/hooks/pre-push", "#!/bin/sh\nexec guard scan --push \"$@\"\n")
	w.Sh("git add src; rm -r src")
	w.expect(scan("--staged"), 1, "^src/b.txt:2: your own TOKEN")
	w.Sh("git switch -qc new; git commit -qm x")
	w.expect(scan("--push"), 1, "^[0-9a-f]{10} src/b.txt:2")
	w.expect(w.Run("bash", "-c", "git switch -q main; git push origin new"), 1, "^[0-9a-f]{10} src/b.txt:2")
	w.expect(w.Run("bash", "-c", "git push -q origin main:other && git push -q origin :other"), 0, "^$")

	// Without a repository, .gitignore still counts.
	w.Sh("rm -rf .git")
	w.expect(scan(), 0, "^$")
	w.expect(scan("--staged"), 2, "not a git repository")
	w.Sh("git init -q; cp ~/fake k.js; git add k.js")
	w.expect(scan("--staged"), 1, "^k.js:1: GitHub token")
}
