package supervisor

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
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// A removal runs a command that deletes a tree with protected files in it. The supervisor removes those first,
// so the command never sees them, and puts them back if the command fails and their directory still stands.
type removal struct {
	*supervisor
	paths []string    // the protected files in the tree
	saved []savedFile // those that have been removed
}

// start removes the protected files, and starts the command in sb.
func (rm *removal) start(r *protocol.Request, sb *sandboxes.Sandbox) (*process.Process, error) {
	if r.Argv[0] == "rm" { // Without -f it would fail on a named file that is already gone.
		r.Argv = slices.Insert(r.Argv, 1, "-f")
	}
	err := rm.removeFiles()
	// Their directories are about to go too, and must not be taken for moved.
	dropped := rm.sandboxes.DropSecrets(rm.paths)
	var command *process.Process
	if err == nil {
		command, err = rm.sandboxes.Start(r, sb)
	}
	if err != nil {
		return nil, errors.Join(err, rm.putBack())
	}
	// The caller hears of the command's end only after the files have been dealt with.
	p := process.New(command.Target)
	p.Token = command.Token
	go func() {
		e := <-command.Events
		for ; e.Stopped; e = <-command.Events {
			p.Events <- e
		}
		p.Events <- process.Event{Status: rm.finish(e.Status, dropped)}
	}()
	return p, nil
}

// finish forgets the files or puts them back, after the command has ended, and returns the status to report.
func (rm *removal) finish(status int, dropped []policy.Match) int {
	if status != 0 {
		if err := rm.putBack(); err != nil {
			return protocol.StatusFailed
		}
		return status
	}
	gone := slices.DeleteFunc(dropped, func(m policy.Match) bool { return fsys.IsDir(filepath.Dir(m.Path)) })
	for _, project := range rm.call.Scope.Projects {
		discover.Forget(rm.call.Policy, project, gone)
	}
	return 0
}

// removeFiles removes the protected files, and keeps each in rm.saved.
func (rm *removal) removeFiles() error {
	writer, err := rm.writes.Writing()
	if err != nil {
		return err
	}
	defer writer.Close()
	for _, path := range rm.paths {
		f, err := save(path)
		if err == nil {
			rm.keeper.keep(path, true)
			err = writer.Remove(path)
		}
		if err == nil {
			rm.saved = append(rm.saved, f)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// putBack restores the saved files whose directories still stand.
func (rm *removal) putBack() (err error) {
	if len(rm.saved) == 0 {
		return nil
	}
	writer, _ := rm.writes.Writing()
	if writer != nil {
		defer writer.Close()
	}
	for _, f := range rm.saved {
		if fsys.IsDir(filepath.Dir(f.path)) {
			err = errors.Join(err, f.restore(writer))
			rm.watcher.Learn(f.path)
		}
	}
	return err
}

// A savedFile is a protected file that has been removed, and can be put back.
type savedFile struct {
	path    string
	link    string // the target, if it was a symlink
	content []byte
	mode    fs.FileMode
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
