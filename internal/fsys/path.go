// Package fsys holds the file plumbing: paths, reads that cannot hang, and atomic writes.
package fsys

import (
	"os"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. Both are clean.
func Within(path, dir string) bool {
	if dir == "/" {
		return true
	}
	rest, hasPrefix := strings.CutPrefix(path, dir)
	return hasPrefix && (rest == "" || rest[0] == '/')
}

// Abs returns path as an absolute one: a leading "~" or "~/" stands for home, and a relative path starts at dir.
// The result is not cleaned, because ".." after a symlink leads elsewhere than [filepath.Clean] assumes.
// Pass it to [Resolve] to learn which file it names.
func Abs(path, home, dir string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case path == "":
		return dir
	case path == "~":
		return home
	case strings.HasPrefix(path, "~/"):
		return strings.TrimSuffix(home, "/") + path[1:]
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// MaxPath is the longest path that a system call takes.
const MaxPath = 4096

// Resolve follows every symlink in an absolute path, as far as the path exists.
// It also returns the symlinks that it passed through.
func Resolve(path string) (real string, links []string) {
	const maxLinks = 40
	if !strings.Contains(path, "..") && hasNoLinks(path) {
		return filepath.Clean(path), nil
	}
	real = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest = CutElement(rest)
		next := filepath.Join(real, name)
		if len(next) > MaxPath { // Nothing is there, but a program may clean the path before it uses it.
			real, rest = "/", filepath.Join(next, rest)
			if len(rest) > MaxPath {
				return rest, links
			}
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			real = next
			continue
		}
		links = append(links, next)
		if filepath.IsAbs(target) {
			real = "/"
		}
		rest = target + "/" + rest
	}
	return real, links
}

// CutElement splits a path after its first element, ignoring leading slashes.
func CutElement(path string) (name, rest string) {
	name, rest, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
	return name, rest
}

// An Inode names a file or directory wherever it is moved.
type Inode struct{ Dev, Ino uint64 }

// FindUp returns the nearest directory, at or above dir, that has an entry of that name, or "".
func FindUp(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
