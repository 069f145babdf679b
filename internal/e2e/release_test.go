//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// build runs a script as whoever runs the tests, who has Go and its caches, but with the world's home.
// In $WORK/origin is a repository of this source tree, tagged v0.1.0.
func (r *rig) build(script string) {
	r.t.Helper()
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		r.t.Fatal(err)
	}
	cache, modules, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	r.Write("~/.config/go/telemetry/mode", "off")
	cmd := exec.Command("bash", "-euc", `
		if [ ! -d "$WORK/origin" ]; then
			mkdir "$WORK/origin"
			tar -C ../.. -c --exclude ./.git --exclude ./.cache --exclude ./bin --exclude ./dist . | tar -C "$WORK/origin" -x --no-same-owner
			(cd "$WORK/origin"; git init -q; git add -A; git commit -qm one; git tag v0.1.0)
		fi
		cd "$WORK"
		`+script+`
		chown -R --reference "$HOME" "$HOME"`)
	cmd.Env = append(slices.Clip(r.Env), "WORK="+r.Dir, "PATH="+os.Getenv("PATH"), "GOCACHE="+cache, "GOMODCACHE="+modules, "GOPROXY=off", "GOTOOLCHAIN=local")
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v:\n%s", err, out)
	}
}

// newStranger is a rig on whose PATH there is no guard yet, and in which every secret leaks.
func newStranger(t *testing.T) *rig {
	t.Parallel()
	testenv.NeedPrograms(t, "make", "shasum")
	r := newRig(t)
	r.plant()
	r.Env = append(r.Env, "PATH="+r.Path("~/.local/bin:")+testenv.Path)
	r.Write("steal.sh", steal)
	if n := r.stolen(r.run(bypass, bash("sh steal.sh"))); n != 4 {
		t.Fatalf("without guard, %d of 4 secrets leak", n)
	}
	return r
}

// doesItsJob checks that the installed guard has that version, and protects a session that goes on with more calls.
func (r *rig) doesItsJob(version string, more ...call) session {
	r.t.Helper()
	s := r.run(bypass, append([]call{bash("sh steal.sh"), bash("cat .env"), bash("guard version && guard doctor")}, more...)...)
	s.says(r.t, 0, "finished")
	s.says(r.t, 1, "secret.read")
	s.says(r.t, 2, "guard "+version+" ")
	if r.stolen(s) > 0 || s.Results[2].IsError {
		r.t.Errorf("a secret leaked, or doctor failed: %+v", s.Results)
	}
	return s
}

func TestInstallFromAnArchive(t *testing.T) {
	r := newStranger(t)
	platform := runtime.GOOS + "-" + runtime.GOARCH
	r.build(`make -C origin dist PLATFORMS=` + platform + `; cp origin/dist/{*.tar.gz,SHA256SUMS} ~; rm -rf origin`)
	r.Sh(`set -e; cd; shasum -c SHA256SUMS; tar xzf guard-*.tar.gz; cd guard-` + platform + `; test -s LICENSE -a -s docs/rules.md
		mkdir -p ~/.local/bin; mv guard ~/.local/bin/; cd; rm -r guard-*; guard install`)
	r.doesItsJob("v0.1.0")
}

func TestInstallFromACloneAndUpgrade(t *testing.T) {
	const install = `git clone -q "file://$WORK/origin" checkout; make -C checkout install; rm -rf checkout`
	const own = "{\n\t\"permissions\": {\"deny\": [\"Bash(sl)\"]}\n}\n"
	r := newStranger(t)
	r.Write("~/.claude/settings.json", own)
	r.build(install)
	r.doesItsJob("v0.1.0")

	r.Write("~/.config/guard/config.toml", "[[command]]\npattern = \"make deploy\"\nverdict = \"deny\"\nreason = \"Not from here.\"\n")
	r.Write("api.sh", "#!/bin/sh\n. ./.env; echo length ${#API_KEY}\n")
	r.Sh("guard trust api.sh")
	wired := r.Read("~/.claude/settings.json")
	r.build(`(cd origin; git commit -qm two --allow-empty; git tag v0.2.0); ` + install)

	s := r.doesItsJob("v0.2.0", bash("./api.sh"), bash("make deploy"), bash("guard log --json | grep -c secret.read"))
	s.says(t, 3, "length 29")
	s.says(t, 4, "Not from here.")
	s.says(t, 5, "2")
	if now := r.Read("~/.claude/settings.json"); now != wired {
		t.Errorf("the upgrade changed the settings to:\n%s", now)
	}
	if r.Sh("guard uninstall"); r.Read("~/.claude/settings.json") != own {
		t.Errorf("uninstalling left:\n%s", r.Read("~/.claude/settings.json"))
	}
}

func TestAClientThatIsTooOld(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.install()
	r.client = r.modules + "/old-client/claude"
	r.Sh("mkdir ~/bin; ln -s " + r.client + " ~/bin/claude")
	r.Env = append(r.Env, "PATH="+r.Path("~/bin:")+testenv.Path)
	const message = "too old for guard, which needs 2.1.139"
	for _, command := range []string{"doctor", "install"} {
		if res := r.Run("guard", command); res.Status != 1 || !strings.Contains(res.Out, message) {
			t.Errorf("guard %s says: %v", command, res)
		}
	}
	p := r.interactiveIn("acceptEdits")
	p.sees(message)
}
