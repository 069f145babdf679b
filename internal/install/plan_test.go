package install_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"guard/internal/agent"
	"guard/internal/install"
	"guard/internal/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func throwAwayDirs(t *testing.T) policy.Dirs {
	home := t.TempDir()
	return policy.Dirs{Home: home, State: filepath.Join(home, "state")}
}

// apply makes a plan with change and applies it, as one run of guard install does. It reports whether a file changed.
func apply(t *testing.T, dirs policy.Dirs, change func(*install.Plan) error) bool {
	t.Helper()
	p, err := install.Open(dirs)
	must(t, err)
	must(t, change(p))
	must(t, p.Apply())
	return p.Changes()
}

// hooksAt returns a hook file for a made-up agent, and the change that wires a guard at program into it.
func hooksAt(path, program string) (install.HookFile, func(*install.Plan) error) {
	file := install.HookFile{Agent: &agent.Profile{Program: "any"}, Path: path, Events: []string{"Before", "After"}}
	hook := install.Hook{Type: "command", Command: install.HookCommand(program, file.Agent, false)}
	want := func(string) install.Group { return install.Group{Hooks: []install.Hook{hook}} }
	return file, func(p *install.Plan) error { return file.Install(p, want) }
}

func TestUninstallGivesBackTheSameBytes(t *testing.T) {
	for _, own := range []string{
		"", " \n", "{ }", `{"hooks": null}`, "{\"hooks\": {\"Before\": [\r\n]}}\r\n",
		`{"hooks": {"Before": [{"hooks": [{"command": "mine"}]}], "Other": 1}}`,
	} {
		dirs := throwAwayDirs(t)
		path := filepath.Join(dirs.Home, "settings.json")
		must(t, os.WriteFile(path, []byte(own), 0o600))
		_, wireOld := hooksAt(path, "/old/guard")
		file, wireNew := hooksAt(path, "/new place/guard")
		if !apply(t, dirs, wireOld) || !apply(t, dirs, wireNew) || apply(t, dirs, wireNew) {
			t.Errorf("%q: only the third install should change nothing", own)
		}
		if program, _, err := file.Guard(); program != "/new place/guard" || err != nil {
			t.Errorf("%q: the file calls %q: %v", own, program, err)
		}
		apply(t, dirs, file.Uninstall)
		if got, err := os.ReadFile(path); string(got) != own || err != nil {
			t.Errorf("%q came back as %q: %v", own, got, err)
		}
	}
}

func TestUninstallRemovesOnlyTheDirectoriesThatGuardMade(t *testing.T) {
	dirs := throwAwayDirs(t)
	users := filepath.Join(dirs.Home, "users")
	must(t, os.Mkdir(users, 0o755))
	file, wire := hooksAt(filepath.Join(users, "new/newer/settings.json"), "/bin/guard")
	apply(t, dirs, wire)
	apply(t, dirs, file.Uninstall)
	if left, err := os.ReadDir(users); len(left) > 0 || err != nil {
		t.Errorf("the user's empty directory has %v: %v", left, err)
	}
}

func TestAFileOfTheUsersIsNeverTakenForGuards(t *testing.T) {
	dirs := throwAwayDirs(t)
	path := filepath.Join(dirs.Home, "guard.js")
	write := func(p *install.Plan) error { return p.WriteOwn(path, "// "+install.Mark, 0o644) }
	remove := func(p *install.Plan) error { return p.RemoveOwn(path) }
	apply(t, dirs, write)
	apply(t, dirs, remove)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("guard's own file is left: %v", err)
	}

	must(t, os.WriteFile(path, []byte("mine"), 0o644))
	if err := write(install.Blank(dirs)); err == nil || apply(t, dirs, remove) {
		t.Error("the user's file is replaced or removed")
	}
}

func TestDamagedReceiptsStopEverything(t *testing.T) {
	dirs := throwAwayDirs(t)
	must(t, os.Mkdir(dirs.State, 0o700))
	must(t, os.WriteFile(filepath.Join(dirs.State, "installs.json"), []byte(`{"files": `), 0o600))
	if _, err := install.Open(dirs); err == nil || !strings.Contains(err.Error(), "installs.json") {
		t.Errorf("got %v", err)
	}
}
