package supervisor

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// handOver gives a database client its password without its files, by changing the request.
// It returns the client's variables, or nil if the user has stored nothing for the call.
func (j *job) handOver(t *programs.Tool, env []string) ([]string, error) {
	r := j.request
	getenv := func(name string) string { return environ.Get(env, name) }
	h, err := j.planner.Vetter(t, r.Dir).Handover(r.Argv[1:], getenv, courier{request: r, dataDir: j.call.Policy.Data})
	if h == nil || err != nil {
		return nil, err
	}
	r.Argv = append(r.Argv[:1], h.Args...)
	return environ.With(env, h.Env...), nil
}

// handedOver returns the stores that a database client does without, since it has been given their password.
func handedOver(t *programs.Tool, stores []policy.Match, granted grant.Grant) map[string]bool {
	paths := map[string]bool{}
	for _, m := range stores {
		if m.Tool == t.Owns() && !granted.Opens(m) {
			paths[m.Path] = true
		}
	}
	return paths
}

// needsShell reports whether a program is a shell script, as a version manager's shim is.
func needsShell(program string) bool {
	start, _ := fsys.ReadUpTo(program, 128)
	line, _, _ := strings.Cut(start, "\n")
	return strings.HasPrefix(line, "#!") && strings.Contains(line, "sh")
}

// A courier is the [toolcall.Courier] for one request.
type courier struct {
	request *protocol.Request
	dataDir string
}

func (c courier) Once(content string) (string, error) {
	number := 3
	for taken := range c.request.Files {
		number = max(number, taken+1)
	}
	return fmt.Sprint("/dev/fd/", number), process.Feed(c.request, number, []byte(content))
}

func (c courier) Public(content string) (string, error) {
	path := filepath.Join(c.dataDir, fmt.Sprintf("settings-%.8x", sha256.Sum256([]byte(content))))
	if fsys.IsFile(path) {
		return path, nil
	}
	return path, fsys.WriteCache(path, []byte(content))
}
