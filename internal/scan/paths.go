package scan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/term"
)

// Local returns the repository around dir, with git run as this process is.
func Local(dir string) Repository {
	return Repository{git.WorkTree(dir), func(input io.Reader, read func(io.Reader) error, args ...string) error {
		cmd := exec.Command("git", args...)
		var said bytes.Buffer
		cmd.Dir, cmd.Stdin, cmd.Stderr = dir, input, &said
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		err = read(out)
		out.Close()
		if ended := cmd.Wait(); ended != nil && (err == nil || said.Len() > 0) {
			return GitError(said.String(), ended)
		}
		return err
	}}
}

// GitError says why git failed, given what it wrote to standard error.
func GitError(said string, ended error) error {
	if first, _, _ := strings.Cut(strings.TrimSpace(said), "\n"); first != "" {
		return errors.New("git: " + strings.TrimPrefix(first, "fatal: "))
	}
	return fmt.Errorf("git: %w", ended)
}

// A target is a file to scan.
type target struct {
	shown string // as the user would write it
	abs   string
	name  string // from the directory that was asked for
}

func (t target) join(name string) target {
	return target{filepath.Join(t.shown, name), filepath.Join(t.abs, name), filepath.Join(t.name, name)}
}

// A walk lists files for the goroutines that scan them.
type walk struct {
	*Scanner
	files chan target

	failing sync.Mutex
	failed  []error
}

// Paths scans files, and in directories those that no .gitignore leaves out. What is named is scanned even if it is ignored.
// It returns what it found even if some file could not be read.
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

func (w *walk) fail(t target, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		w.failing.Lock()
		defer w.failing.Unlock()
		w.failed = append(w.failed, fmt.Errorf("cannot scan %s: %w", term.Safe(t.shown), err))
	}
}

func ignored(dir string) bool {
	_, err := Local(dir).Lines(nil, "check-ignore", "--quiet", "--no-index", ".")
	return err == nil && dir != git.WorkTree(dir)
}

// directory lists a directory: with git from where there is something to ignore, since only git knows all of its rules.
func (w *walk) directory(dir target, inRepository bool) {
	entries, err := fsys.List(dir.abs, -1)
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case err != nil:
		w.fail(dir, err)
	case (inRepository || has(".git")) && w.listed(dir, nil):
	case has(".gitignore") && w.listedWithoutRepository(dir):
	default:
		for _, e := range entries {
			if e.IsDir() && e.Name() != ".git" {
				w.directory(dir.join(e.Name()), false)
			} else if e.Type().IsRegular() {
				w.files <- dir.join(e.Name())
			}
		}
	}
}

// listed has git list a directory, and reports whether it could. If not, all of it is scanned.
func (w *walk) listed(dir target, options []string) bool {
	return Local(dir.abs).Git(nil, func(out io.Reader) error {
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
	}, append(options, "ls-files", "-z", "--cached", "--others", "--exclude-standard")...) == nil
}

// entry takes what git has listed, which may be deleted, a link, or another repository.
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

func (w *walk) listedWithoutRepository(dir target) bool {
	empty, err := os.MkdirTemp("", "guard-scan")
	if err != nil {
		return false
	}
	defer os.RemoveAll(empty)
	// This is all that git needs of a repository.
	err = errors.Join(os.Mkdir(empty+"/objects", 0o700), os.Mkdir(empty+"/refs", 0o700), os.WriteFile(empty+"/HEAD", []byte("ref: refs/heads/main\n"), 0o600))
	return err == nil && w.listed(dir, []string{"--git-dir=" + empty, "--work-tree=."})
}

// scanFile avoids os.File, whose set-up takes more calls than reading most files.
func (w *walk) scanFile(t target, text *document, buffer []byte) error {
	at, file := Place{Path: t.shown, Line: 1}, w.suspect(t.abs, t.name)
	fd, err := fsys.Open(t.abs, unix.O_RDONLY|unix.O_NONBLOCK)
	if os.IsPermission(err) && file != nil { // The sandbox has already judged it.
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
