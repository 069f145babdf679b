package shim

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// symlinks maps each name in a directory of shims to the path that it leads to.
type symlinks map[string]string

// unfinishedPrefix starts the name of a directory of shims until all of its links are made.
const unfinishedPrefix = "new"

// create returns a directory below parent that holds the links, and makes it unless it exists.
// The directory is named for its content, and appears whole or not at all.
//
// It is never removed, because build tools remember where they found a program.
// Outside a sandbox a shim just runs its program, so those builds keep working.
func (links symlinks) create(parent string) (string, error) {
	dir := filepath.Join(parent, links.digest())
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	removeAbandoned(parent)
	unfinished, err := os.MkdirTemp(parent, unfinishedPrefix)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(unfinished)
	if err := links.writeInto(unfinished); err != nil {
		return "", err
	}
	err = os.Rename(unfinished, dir)
	if errors.Is(err, os.ErrExist) { // Another command has made the same directory meanwhile.
		return dir, nil
	}
	return dir, err
}

func (links symlinks) digest() string {
	var entries []string
	for name, target := range links {
		entries = append(entries, name+"\x00"+target)
	}
	slices.Sort(entries)
	return digest(entries)
}

// writeInto fills an empty directory.
func (links symlinks) writeInto(dir string) error {
	err := errors.Join(
		os.Chmod(dir, 0o755),
		os.Mkdir(filepath.Join(dir, forToolsDir), 0o755),
		os.Mkdir(filepath.Join(dir, GitPrograms), 0o755),
	)
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(dir, name)))
	}
	return err
}

// removeAbandoned removes the unfinished directories that killed supervisors have left in parent.
// A recent one may belong to a supervisor that is still at work.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), unfinishedPrefix) {
			continue
		}
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
}
