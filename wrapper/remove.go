package wrapper

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"guard/internal/atomicfile"
)

// A savedFile is a protected file that has been removed, and can be put back.
type savedFile struct {
	path    string
	link    string // the target, if it was a symlink
	content []byte
	mode    fs.FileMode
}

// removing runs a command that deletes a tree with protected files in it. The supervisor removes those first,
// so the command never sees them, and puts them back if the command leaves their directory standing.
func (s *supervisor) removing(paths []string, r *request, b *box) (*process, error) {
	var saved []savedFile
	var err error
	for _, path := range paths {
		if f, saveErr := saveAndRemove(path); saveErr == nil {
			saved = append(saved, f)
		} else if !errors.Is(saveErr, fs.ErrNotExist) {
			err = errors.Join(err, saveErr)
		}
	}
	var command *process
	if err == nil {
		command, err = s.start(r, b)
	}
	if err != nil {
		return nil, errors.Join(err, s.putBack(saved))
	}
	p := &process{target: command.target, events: make(chan event, 1)}
	go func() {
		for e := (event{stopped: true}); e.stopped; p.events <- e {
			if e = <-command.events; !e.stopped && s.putBack(saved) != nil {
				e.status = StatusFailed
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
		case !isDir(filepath.Dir(f.path)):
		case f.link != "":
			err = errors.Join(err, os.Symlink(f.link, f.path))
		default:
			err = errors.Join(err, atomicfile.WriteSecret(f.path, f.content, f.mode, s.hideEverywhere))
		}
	}
	return err
}
