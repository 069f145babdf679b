package policy

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"guard/internal/programs"
)

func policyAt(t *testing.T, env map[string]string) *Policy {
	dirs, err := FindDirs(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	return New(dirs, Extra{})
}

// Each row of the table has to protect its own path, and those that variables name.
func TestEveryStore(t *testing.T) {
	for i := range stores {
		s, top := &stores[i], t.TempDir()
		env := map[string]string{"HOME": top + "/home"}
		var paths []string
		if s.path != "" {
			paths = append(paths, filepath.Join(top, "home", baseDirs[s.base].usual, s.path))
		}
		if variable := baseDirs[s.base].variable; variable != "" {
			env[variable] = top + "/xdg"
			paths = append(paths, filepath.Join(top, "xdg", s.path))
		}
		if s.movedBy != "" {
			env[s.movedBy] = top + "/moved"
			paths = append(paths, filepath.Join(top, "moved", s.movedPath))
		}
		p := policyAt(t, env)
		for _, path := range paths {
			if s.inEachSubdir != "" {
				path += "/Default/" + s.inEachSubdir
			}
			if s.public != nil {
				path += "/key"
			}
			writeFile(t, path, "token = abc\n")
			if m := p.Judge(path); m.Kind != Store || m.Tool != s.tool || len(p.StoresUnder(path)) != 1 {
				t.Errorf("%s: %+v", path, m)
			}
		}
	}
}

// Hiding a store breaks the program that reads it, unless guard gives it back to that program.
func TestEveryStoreHasAnOwnerOrAReason(t *testing.T) {
	for _, s := range stores {
		name := s.path + " " + s.movedBy
		switch {
		case (s.tool == "") == (s.noTool == 0):
			t.Errorf("%s needs either a tool or a reason in noTool", name)
		case s.tool != "" && !programs.IsGiven(s.tool):
			t.Errorf("%s belongs to %s, but no program is ever given that login", name, s.tool)
		}
	}
}

func TestStoresInADirectoryThatIsNotListed(t *testing.T) {
	for name, change := range map[string]func(dir string){
		"too large": func(dir string) {
			for i := range 1500 {
				writeFile(t, dir+"/"+strconv.Itoa(i), "")
			}
		},
		"no permission to read": func(dir string) {
			_ = os.Chmod(dir, 0o300)
			t.Cleanup(func() { _ = os.Chmod(dir, 0o700) })
		},
	} {
		home := t.TempDir()
		writeFile(t, home+"/.config/gh/hosts.yml", "x\n")
		change(home + "/.config")
		if got := policyAt(t, map[string]string{"HOME": home}).Stores(); len(got) != 1 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
