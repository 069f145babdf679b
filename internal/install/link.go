package install

import (
	"fmt"
	"os"
	"path/filepath"
)

// A Link is a symlink of guard's own that settings refer to.
type Link struct{ Path, Target string }

// Make makes the symlink, or redirects it in one step.
func (l Link) Make() error {
	if current, _ := os.Readlink(l.Path); current == l.Target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o755); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d", l.Path, os.Getpid())
	if err := os.Symlink(l.Target, temp); err != nil {
		return err
	}
	return os.Rename(temp, l.Path)
}
