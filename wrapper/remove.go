package wrapper

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/announce"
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
	if r.argv[0] == "rm" { // Without -f it would fail on a named file that is already gone.
		r.argv = slices.Insert(r.argv, 1, "-f")
	}
	saved, err := s.removeAll(paths)
	// Their directories are about to go too, and must not be taken for moved.
	s.mu.Lock()
	var removed, kept []policy.Match
	for _, m := range s.secrets {
		if slices.Contains(paths, m.Path) {
			removed = append(removed, m)
		} else {
			kept = append(kept, m)
		}
	}
	s.secrets = kept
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
		e := <-command.events
		for ; e.stopped; e = <-command.events {
			p.events <- e
		}
		if e.status == 0 {
			gone := slices.DeleteFunc(removed, func(m policy.Match) bool { return fsys.IsDir(filepath.Dir(m.Path)) })
			for _, project := range s.scope.Projects {
				discover.Forget(s.policy, project, gone)
			}
		} else if err := s.putBack(saved); err != nil {
			e.status = StatusFailed
		}
		p.events <- e
	}()
	return p, nil
}

// removeAll removes the files at paths, and returns what it takes to put back those that it has removed.
func (s *supervisor) removeAll(paths []string) (saved []savedFile, err error) {
	writer, err := s.writes().Writing()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	for _, path := range paths {
		f, err := save(path)
		if err == nil {
			err = writer.Remove(path)
		}
		if err == nil {
			saved = append(saved, f)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return saved, err
		}
	}
	return saved, nil
}

func save(path string) (savedFile, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return savedFile{}, err
	}
	f := savedFile{path: path, mode: info.Mode().Perm()}
	if info.Mode().IsRegular() {
		f.content, err = os.ReadFile(path)
	} else {
		f.link, err = os.Readlink(path)
	}
	return f, err
}

// putBack restores the saved files whose directories still stand.
func (s *supervisor) putBack(saved []savedFile) (err error) {
	if len(saved) == 0 {
		return nil
	}
	writer, _ := s.writes().Writing()
	if writer != nil {
		defer writer.Close()
	}
	for _, f := range saved {
		if fsys.IsDir(filepath.Dir(f.path)) {
			err = errors.Join(err, f.restore(writer))
			s.learn(f.path)
		}
	}
	return err
}

// restore writes the file again. The copy in memory is the only one, so it is written even if writer is nil
// or cannot have it masked first. The supervisors then mask it as they do a file that the user saves.
func (f savedFile) restore(writer *announce.Writer) error {
	if f.link != "" {
		return os.Symlink(f.link, f.path)
	}
	file := announce.File{Name: f.path, Target: f.path, Content: f.content, Perm: f.mode, Secret: true}
	if writer != nil && writer.Write(file) == nil {
		return nil
	}
	return fsys.WriteSecret(f.path, f.content, f.mode, nil)
}
