//go:build e2e

package e2e

import (
	"runtime"
	"strings"
	"testing"

	"guard/internal/testenv"
)

func TestInstallWithNpx(t *testing.T) {
	r := newStranger(t)
	testenv.NeedPrograms(t, "npx")
	r.build(`make -C origin dist PLATFORMS=` + runtime.GOOS + "-" + runtime.GOARCH + `; cp origin/dist/npm/* ~; rm -rf origin`)
	const npx = `cd; npx --offline --yes $(printf -- '--package %s ' ~/*.tgz) `
	if r.Sh(npx + "guard install --dry-run; test ! -e ~/.local/libexec"); r.Run("bash", "-c", npx+"guard nonsense").Status != 2 {
		t.Error("the launcher does not pass on the exit status")
	}
	r.Sh(npx + "guard install && npm cache clean --force && rm -r ~/.npm ~/*.tgz")
	settings := r.Read("~/.claude/settings.json")
	if strings.Contains(settings, "node") || !strings.Contains(settings, r.Path("~/.local/libexec/guard/guard")) {
		t.Errorf("the hooks do not call the copy:\n%s", settings)
	}
	r.doesItsJob("v0.1.0")
	if r.Sh("guard uninstall"); strings.Contains(r.Read("~/.claude/settings.json"), "guard") {
		t.Errorf("uninstalling left:\n%s", r.Read("~/.claude/settings.json"))
	}
}
