package announce

import (
	"io/fs"
	"os"

	"guard/internal/fsys"
)

// A Writer has the sole right to change secret files. Its methods may be called on a confined thread.
type Writer struct {
	board   *Board
	locks   *locks
	watched bool // some supervisor has a sandbox
}

// A File is the new state of a protected file.
type File struct {
	Name    string // the path under which it is protected
	Target  string // the file to replace: Name, or where that symlink leads
	Content []byte
	Perm    fs.FileMode // used if Target does not exist yet
	Secret  bool        // Content has to be hidden
}

// Write replaces a file in one step. Neither its old nor its new content is readable in a sandbox on the way.
func (w *Writer) Write(f File) error {
	if !w.watched {
		if f.Secret {
			// This is for a supervisor that has searched the project but not started its command.
			// With no sandbox running, a full state disk is no reason to refuse the write.
			_ = w.announce(f.Name, "")
		}
		return fsys.WriteSecret(f.Target, f.Content, f.Perm, nil)
	}
	return fsys.WriteSecret(f.Target, f.Content, f.Perm, func(temp string) error {
		if !f.Secret {
			return nil
		}
		return w.announce(f.Name, temp)
	})
}

// Remove deletes a protected file or symlink, without its content becoming readable in a sandbox on the way.
func (w *Writer) Remove(path string) error {
	if !w.watched {
		return os.Remove(path)
	}
	return fsys.RemoveSecret(path)
}

// Close lets sandboxes start, and other writers write, again.
func (w *Writer) Close() { w.locks.close() }

// announce adds an entry to the journal, and waits until every supervisor has acknowledged it.
// It works on another goroutine, because the caller's thread may be one that cannot see the state directory.
func (w *Writer) announce(path, temp string) error {
	result := make(chan error)
	go func() {
		sequence, err := addToJournal(w.board.State, path, temp)
		if err == nil {
			err = w.board.await("the running commands to have the new file hidden", func() bool {
				return !w.locks.heldByOthers(firstAck, sequence)
			})
		}
		result <- err
	}()
	return <-result
}
