package sandbox

import (
	"errors"
	"os"
	"slices"
	"testing"

	"guard/internal/fsys"
)

func TestHideCoversEveryName(t *testing.T) {
	dir, _ := fsys.Resolve(t.TempDir())
	t.Chdir(dir)
	err := errors.Join(os.WriteFile("real", nil, 0o600), os.Link("real", "hard"), os.Symlink("real", "soft"),
		os.Mkdir("store", 0o700), os.WriteFile("outside", nil, 0o600), os.Symlink("../outside", "store/key"))
	if err != nil {
		t.Fatal(err)
	}
	var plan Plan
	for _, name := range []string{"soft", "real", "missing", "store"} {
		plan.Hide(dir+"/"+name, false)
	}
	if want := []string{dir + "/real", dir + "/hard", dir + "/outside"}; !slices.Equal(plan.Files, want) {
		t.Errorf("hidden: %q, want %q", plan.Files, want)
	}
	if !slices.Contains(plan.Pins, dir+"/soft") || !plan.Covered(dir+"/store/new") || plan.Covered(dir+"/store2") {
		t.Errorf("pins %q, directories %v", plan.Pins, plan.Dirs)
	}
}
