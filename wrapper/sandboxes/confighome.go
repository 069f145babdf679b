package sandboxes

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/envuse"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/wrapper/protocol"
)

const configHomeVariable = "XDG_CONFIG_HOME"

// LoggedOutConfig returns the variable that lets a request work which may start one of [programs.Rewriters]
// while that program's store is hidden from sb. It returns nil for any other request.
func (s *Set) LoggedOutConfig(sb *Sandbox, r *protocol.Request) []string {
	protected := s.Protected()
	for _, rewriter := range &programs.Rewriters {
		isHidden := func(m policy.Match) bool { return m.Tool == rewriter.Program && !sb.Opens(m) }
		if !slices.ContainsFunc(protected, isHidden) || !envuse.MayStart(r.Argv, r.Dir, rewriter.Program) {
			continue
		}
		// Without the variable the program fails on the hidden store, and a hint says why.
		if dir, err := mirrorConfigHome(s.call.Policy.Dirs); err == nil {
			return []string{configHomeVariable + "=" + dir}
		}
	}
	return nil
}

// mirrorConfigHome returns a directory with a symlink to each entry of the user's config directory, so that other
// programs find their settings there too. The directories of the rewriters lead to scratch ones instead.
// The mirror is in guard's data directory, because a command that could replace it would choose where links are made.
func mirrorConfigHome(dirs policy.Dirs) (string, error) {
	real := dirs.Movable(configHomeVariable, ".config")
	mirror := filepath.Join(dirs.Data, fmt.Sprintf("config-%.8x", sha256.Sum256([]byte(real))))
	err := os.MkdirAll(mirror, 0o755)
	link := func(name, target string) {
		if linkErr := os.Symlink(target, filepath.Join(mirror, name)); !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	for _, rewriter := range &programs.Rewriters {
		scratch := filepath.Join(dirs.Movable("XDG_CACHE_HOME", ".cache"), "guard-logged-out", rewriter.Dir)
		err = errors.Join(err, os.MkdirAll(scratch, 0o700))
		link(rewriter.Dir, scratch)
	}
	entries, _ := os.ReadDir(real)
	for _, entry := range entries {
		link(entry.Name(), filepath.Join(real, entry.Name()))
	}
	return mirror, err
}
