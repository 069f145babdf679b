package sandboxes

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/wrapper/environ"
)

// fallbackVariables points each program of [programs.Fallbacks] whose store is hidden from sb at an empty one.
func (s *Set) fallbackVariables(sb *Sandbox) (env []string) {
	protected := s.Protected()
	for _, f := range &programs.Fallbacks {
		i := slices.IndexFunc(protected, func(m policy.Match) bool { return f.Owners.Has(m.Tool) && !sb.Opens(m) })
		if i < 0 || f.Program != "" && s.call.Tools.Programs[f.Program] == "" {
			continue
		}
		// Without its fallback the program fails on the hidden store, and a hint says why.
		if path, err := emptyStore(s.call.Policy.Data, f, filepath.Dir(protected[i].Path)); err == nil {
			env = append(env, f.Variable+"="+path)
		}
	}
	return env
}

// emptyStore returns the path of the empty store that stands in for one in realDir, and makes it if need be.
func emptyStore(dataDir string, f programs.Fallback, realDir string) (string, error) {
	dir := filepath.Join(dataDir, fmt.Sprintf("logged-out-%.8x", sha256.Sum256([]byte(realDir))))
	made := filepath.Join(dir, f.File+f.Settings)
	if _, err := os.Lstat(made); err == nil {
		return filepath.Join(dir, f.File), nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	if f.File != "" {
		return made, fsys.WriteCache(made, []byte(f.Content))
	}
	if err := os.Symlink(filepath.Join(realDir, f.Settings), made); err != nil && !os.IsExist(err) {
		return "", err
	}
	return dir, nil
}

// WithoutFallbacks drops the variables that pointed a caller at empty stores. A new sandbox gets its own.
func (s *Set) WithoutFallbacks(env []string) []string {
	for _, f := range &programs.Fallbacks {
		if fsys.Within(environ.Get(env, f.Variable), s.call.Policy.Data) {
			env = environ.Without(env, f.Variable)
		}
	}
	if fsys.Within(environ.Get(env, configHomeVariable), s.call.Policy.Data) {
		env = environ.Without(env, configHomeVariable)
		if own, isSet := environ.Lookup(s.call.Env, configHomeVariable); isSet {
			env = environ.With(env, configHomeVariable+"="+own)
		}
	}
	return env
}
