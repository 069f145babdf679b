package process

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"guard/wrapper/environ"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// SearchPath returns the PATH of env, or the usual one if env has none.
func SearchPath(env []string) string {
	return cmp.Or(environ.Get(env, "PATH"), "/usr/local/bin:/usr/bin:/bin")
}

// OnPath yields each program of that name on the PATH of env.
func OnPath(name string, env []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := range strings.SplitSeq(SearchPath(env), ":") {
			path := filepath.Join(dir, name)
			if !filepath.IsAbs(path) {
				path = "./" + path
			}
			if isExecutable(path) && !yield(path) {
				return
			}
		}
	}
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// LookPath finds a program on the PATH of env. A name with a slash is returned as it is.
func LookPath(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for path := range OnPath(name, env) {
		return path, nil
	}
	return "", notFound(name)
}

// LookPastShims is like [LookPath], but passes over guard's shims, and over the first skip other programs.
func LookPastShims(name string, env []string, skip int) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	self, _ := os.Stat(platform.Self())
	for path := range OnPath(name, env) {
		info, err := os.Stat(path)
		if err != nil || os.SameFile(info, self) {
			continue
		}
		if skip == 0 {
			return path, nil
		}
		skip--
	}
	return "", notFound(name)
}

func notFound(name string) error {
	return &protocol.Failure{Status: protocol.StatusNotFound, Reason: name + ": command not found"}
}
