package wrapper

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/policy"
)

// A savedFile is a protected file that has been removed, and can be put back.
type savedFile struct {
	path    string
	link    string // the target, if it was a symlink
	content []byte
	mode    fs.FileMode
}

// removing runs a command that deletes a tree with protected files in it. The supervisor removes those first,
// so the command never sees them, and puts them back if it fails and their directory still stands.
func (s *supervisor) removing(paths []string, r *request, b *box) (*process, error) {
	var saved []savedFile
	var err error
	if r.argv[0] == "rm" { // It would miss a file that it names.
		r.argv = slices.Insert(r.argv, 1, "-f")
	}
	for _, path := range paths {
		if f, saveErr := saveAndRemove(path); saveErr == nil {
			saved = append(saved, f)
		} else if !errors.Is(saveErr, fs.ErrNotExist) {
			err = errors.Join(err, saveErr)
		}
	}
	// Their directories are about to go too, and must not be taken for moved.
	s.mu.Lock()
	removed := slices.DeleteFunc(slices.Clone(s.secrets), func(m policy.Match) bool { return !slices.Contains(paths, m.Path) })
	s.secrets = slices.DeleteFunc(slices.Clone(s.secrets), func(m policy.Match) bool { return slices.Contains(paths, m.Path) })
	s.mu.Unlock()
	var command *process
	if err == nil {
		command, err = s.start(r, b)
	}
	if err != nil {
		return nil, errors.Join(err, s.putBack(saved))
	}
	p := &process{target: command.target, events: make(chan event, 1), token: command.token}
	go func() {
		for e := (event{stopped: true}); e.stopped; p.events <- e {
			if e = <-command.events; e.stopped {
				continue
			}
			if e.status != 0 && s.putBack(saved) != nil {
				e.status = StatusFailed
			}
			gone := slices.DeleteFunc(removed, func(m policy.Match) bool { return fsys.IsDir(filepath.Dir(m.Path)) || e.status != 0 })
			for _, project := range s.scope.Projects {
				discover.Forget(s.policy, project, gone)
			}
		}
	}()
	return p, nil
}

func saveAndRemove(path string) (f savedFile, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return f, err
	}
	f = savedFile{path: path, mode: info.Mode().Perm()}
	if info.Mode().IsRegular() {
		f.content, err = os.ReadFile(path)
	} else {
		f.link, err = os.Readlink(path)
	}
	if err != nil {
		return f, err
	}
	return f, os.Remove(path)
}

func (s *supervisor) putBack(saved []savedFile) (err error) {
	for _, f := range saved {
		switch {
		case !fsys.IsDir(filepath.Dir(f.path)):
		case f.link != "":
			err = errors.Join(err, os.Symlink(f.link, f.path))
		default:
			err = errors.Join(err, fsys.WriteSecret(f.path, f.content, f.mode, s.hideEverywhere))
		}
		s.learn(f.path, s.policy.Classify(filepath.Base(f.path)))
	}
	return err
}
