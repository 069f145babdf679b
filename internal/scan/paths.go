package scan

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/term"
)

// A target is a file to scan.
type target struct {
	shown string // as the user would write it
	abs   string // absolute
	name  string // from the directory that was asked for
}

func (t target) join(name string) target {
	return target{
		shown: filepath.Join(t.shown, name),
		abs:   filepath.Join(t.abs, name),
		name:  filepath.Join(t.name, name),
	}
}

// A walk lists files for the goroutines that scan them.
type walk struct {
	*Scanner
	files chan target

	failedMu sync.Mutex
	failed   []error
}

// Paths scans files, and in directories those that no .gitignore leaves out.
// A path that is named is scanned even if it is ignored.
// If some file cannot be read, Paths returns the findings in the others along with the error.
func (s *Scanner) Paths(paths []string) ([]Finding, error) {
	w := &walk{Scanner: s, files: make(chan target, 256)}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			text, buffer := s.open(Place{}), make([]byte, 64<<10)
			for t := range w.files {
				w.fail(t, w.scanFile(t, text, buffer))
			}
		})
	}
	for _, path := range paths {
		abs, _ := filepath.Abs(path)
		t := target{shown: filepath.Clean(path), abs: abs}
		switch info, err := os.Stat(path); {
		case err != nil:
			w.fail(t, err)
		case info.IsDir():
			t.abs, _ = fsys.Resolve(abs)
			w.directory(t, git.WorkTree(t.abs) != "" && !ignored(t.abs))
		case info.Mode().IsRegular():
			t.abs, _ = fsys.Resolve(abs)
			t.name = filepath.Base(abs)
			w.files <- t
		default:
			w.fail(t, errors.New("it is not a file or a directory"))
		}
	}
	close(w.files)
	workers.Wait()
	return s.take(), errors.Join(w.failed...)
}

// fail records that a target could not be scanned, unless err is nil.
func (w *walk) fail(t target, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		w.failedMu.Lock()
		defer w.failedMu.Unlock()
		w.failed = append(w.failed, fmt.Errorf("cannot scan %s: %w", term.Safe(t.shown), err))
	}
}

// ignored reports whether the repository around dir ignores it.
func ignored(dir string) bool {
	_, err := Local(dir).Lines(nil, "check-ignore", "--quiet", "--no-index", ".")
	return err == nil && dir != git.WorkTree(dir)
}

// directory queues the files below dir. Only git knows all the rules of .gitignore, so git lists any directory
// where those may apply. Elsewhere, or if git fails, every file is queued.
func (w *walk) directory(dir target, inRepository bool) {
	entries, err := fsys.List(dir.abs, -1)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if err != nil {
		w.fail(dir, err)
		return
	}
	listed := false
	if inRepository || has(".git") {
		listed = w.listWithGit(dir, nil)
	}
	if !listed && has(".gitignore") {
		listed = w.listWithoutRepository(dir)
	}
	if listed {
		return
	}
	for _, e := range entries {
		if e.IsDir() && e.Name() != ".git" {
			w.directory(dir.join(e.Name()), false)
		} else if e.Type().IsRegular() {
			w.files <- dir.join(e.Name())
		}
	}
}

// listWithGit queues the files that git lists in dir, and reports whether git succeeded.
func (w *walk) listWithGit(dir target, options []string) bool {
	read := func(out io.Reader) error {
		for in, last := bufio.NewReader(out), ""; ; {
			name, err := in.ReadString(0)
			if err != nil {
				return nil
			}
			if name != last { // A file with a conflict is listed for each side.
				last = name
				w.entry(dir.join(name[:len(name)-1]))
			}
		}
	}
	args := slices.Concat(options, []string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"})
	return git.Plain(nil, "git")(git.Request{Dir: dir.abs, Args: args, Read: read}) == nil
}

// entry queues a path that git has listed. That may also be a deleted file, a symlink, or another repository.
func (w *walk) entry(t target) {
	var st unix.Stat_t
	err := fsys.Uninterrupted(func() error { return unix.Lstat(t.abs, &st) })
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
	case err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR:
		w.directory(t, false)
	case err != nil, st.Mode&unix.S_IFMT == unix.S_IFREG:
		w.files <- t
	}
}

// listWithoutRepository is listWithGit for a directory that has a .gitignore but is in no repository.
// It gives git an empty one.
func (w *walk) listWithoutRepository(dir target) bool {
	empty, err := os.MkdirTemp("", "guard-scan")
	if err != nil {
		return false
	}
	defer os.RemoveAll(empty)
	// This is all that git needs of a repository.
	err = errors.Join(
		os.Mkdir(empty+"/objects", 0o700),
		os.Mkdir(empty+"/refs", 0o700),
		os.WriteFile(empty+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600),
	)
	return err == nil && w.listWithGit(dir, []string{"--git-dir=" + empty, "--work-tree=."})
}

// scanFile scans one file, with a worker's document and buffer.
// It avoids os.File, whose set-up takes more system calls than reading most files.
func (w *walk) scanFile(t target, text *document, buffer []byte) error {
	at, file := Place{Path: t.shown, Line: 1}, w.suspect(t.abs, t.name)
	fd, err := fsys.Open(t.abs, unix.O_RDONLY|unix.O_NONBLOCK)
	if os.IsPermission(err) && file != nil { // In a sandbox, a file that holds a secret cannot be opened.
		w.reportFile(file, at)
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(fd)
	w.scanName(at, t.name)
	for text.reopen(at); text.encoding != binary; {
		n, err := unix.Read(fd, buffer)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return err
		} else if n == 0 {
			break
		}
		text.write(buffer[:max(n, 0)])
		file.write(buffer[:max(n, 0)])
	}
	text.close()
	w.judge(file, at, true)
	w.Done.Add(1)
	return nil
}
