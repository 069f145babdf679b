// Package shim keeps the shims that send a tool's calls to the supervisor,
// and remembers which program each tool was when a session began.
// A program that a command puts on the PATH later is never given a credential.
package shim

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/grant"
)

// ConfinedShell is the shim that a package manager runs scripts with, to keep its token from them.
const ConfinedShell = "confined-sh"

// callers get no credential themselves, but have to be steered to the tools that do.
var callers = [...]string{"git", "scp", "sftp"}

// A Installed is the tools of one session.
type Installed struct {
	// Shims is the directory that goes first on a command's PATH, or "" if it could not be made.
	Shims string
	// Programs has the path of each tool that is installed.
	Programs map[string]string
	// Configs has, for each tool, the files that it takes commands from.
	Configs map[string][]string
}

// Open returns the session's box, making it if this is the session's first command.
// Programs in the projects are left out: commands write there all day.
func Open(p *grant.Planner, session string, scope discover.Scope) *Installed {
	search, _ := p.Env("PATH")
	var dirs []string
	for _, dir := range filepath.SplitList(search) {
		if filepath.IsAbs(dir) && !scope.InProject(dir, p.Policy.Home) && !fsys.Within(dir, p.Policy.Data) {
			dirs = append(dirs, dir)
		}
	}
	key := slices.Concat([]string{session, p.Policy.Self, changed(p.Policy.Self)}, dirs)
	for _, t := range p.Tools {
		key = append(key, t.Name)
	}
	if session == "" { // In a terminal there is no session to hold to.
		for _, path := range append(dirs, p.Policy.Home+"/.gitconfig", p.Policy.Home+"/.ssh", p.Policy.Home+"/.ssh/config") {
			key = append(key, changed(path))
		}
	}
	file := filepath.Join(p.Policy.State, "tools", digest(key))
	if b := load(file); b != nil {
		return b
	}
	b := survey(p, dirs)
	b.save(file)
	return b
}

func changed(path string) string {
	var st unix.Stat_t
	_ = unix.Stat(path, &st) // A missing path has the time zero.
	return strconv.FormatInt(st.Ctim.Nano(), 16)
}

func digest(parts []string) string {
	h := fnv.New64a()
	h.Write([]byte(strings.Join(parts, "\x00")))
	return strconv.FormatUint(h.Sum64(), 16)
}

func survey(p *grant.Planner, dirs []string) *Installed {
	b := &Installed{Programs: map[string]string{}, Configs: map[string][]string{}}
	names := append(strings.Fields(string(grant.Shimmed)), callers[:]...)
	for _, t := range p.Proxied() {
		names = append(names, t.Name)
	}
	var installed []string
	for _, name := range names {
		for _, dir := range dirs {
			// What runs outside every sandbox has to be the system's own.
			if t := p.Tool(name); t != nil && t.Outside && fsys.Within(dir, p.Policy.Home) {
				continue
			}
			if path := filepath.Join(dir, name); b.Programs[name] == "" && executable(path) {
				b.Programs[name], installed = path, append(installed, name)
			}
		}
	}
	links := map[string]string{"guard": p.Policy.Self, "back/" + ConfinedShell: p.Policy.Self}
	for _, name := range installed {
		links[name] = p.Policy.Self
		if name == "git" || name == "ssh" {
			links["back/"+name] = p.Policy.Self
		}
	}
	b.addGitPrograms(links, p.Policy.Self)
	for _, t := range p.Proxied() {
		for _, config := range t.Config {
			b.Configs[t.Name] = appendConfig(b.Configs[t.Name], filepath.Join(p.Policy.Home, config), p.Policy.Home)
		}
	}
	if dir, err := makeLinks(p.Policy.Data, links); err == nil {
		b.Shims = dir
	}
	return b
}

// Back is the directory of shims that a tool with a credential gets, so that the git it runs has none.
func (b *Installed) Back() string { return filepath.Join(b.Shims, "back") }

// GitPrograms is the directory below the shims that stands in for git's own.
// git looks there before it looks on the PATH.
const GitPrograms = "git-core"

// GitLink, in [GitPrograms], leads to the git whose programs they are.
const GitLink = ".made-for"

// appleTools is where the git is that /usr/bin/git on macOS starts.
const appleTools = "/Library/Developer/CommandLineTools/usr"

func (b *Installed) addGitPrograms(links map[string]string, self string) {
	if b.Programs["git"] == "" {
		return
	}
	git, _ := fsys.Resolve(b.Programs["git"])
	for _, prefix := range [...]string{filepath.Dir(filepath.Dir(git)), "/usr/local", "/usr", appleTools} { // The first may be a wrapper's.
		for _, dir := range [...]string{prefix + "/libexec/git-core", prefix + "/lib/git-core"} {
			if !executable(dir + "/git-remote-https") {
				continue
			}
			entries, _ := os.ReadDir(dir)
			for _, e := range entries {
				links[GitPrograms+"/"+e.Name()] = filepath.Join(dir, e.Name())
			}
			links[GitPrograms+"/"+GitLink] = b.Programs["git"]
			links[GitPrograms+"/git"] = self // It packs what a push sends.
			for _, name := range [...]string{"git-remote-https", "git-remote-http"} {
				b.Programs[name], links[GitPrograms+"/"+name] = filepath.Join(dir, name), self
			}
			return
		}
	}
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}

// makeLinks makes a directory of symlinks, named for its content. It is never removed:
// build tools remember where they found a program, and outside a sandbox a shim just runs it.
func makeLinks(parent string, links map[string]string) (string, error) {
	var content []string
	for name, target := range links {
		content = append(content, name+"\x00"+target)
	}
	slices.Sort(content)
	dir := filepath.Join(parent, digest(content))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	const unfinished = "new"
	entries, _ := os.ReadDir(parent)
	for _, e := range entries { // what a supervisor that was killed has left
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), unfinished) && time.Since(info.ModTime()) > time.Hour {
			os.RemoveAll(filepath.Join(parent, e.Name()))
		}
	}
	temp, err := os.MkdirTemp(parent, unfinished)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	err = errors.Join(os.Chmod(temp, 0o755), os.Mkdir(temp+"/back", 0o755), os.Mkdir(temp+"/"+GitPrograms, 0o755))
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, filepath.Join(temp, name)))
	}
	if err == nil {
		if err = os.Rename(temp, dir); errors.Is(err, os.ErrExist) {
			err = nil // Another command was first.
		}
	}
	return dir, err
}

// appendConfig adds a config file or directory, and the scripts and further files that it names.
func appendConfig(paths []string, path, home string) []string {
	info, err := os.Stat(path)
	if err != nil || slices.Contains(paths, path) {
		return paths
	}
	paths = append(paths, path)
	if info.IsDir() {
		return appendConfig(paths, filepath.Join(path, "config"), home)
	}
	content, _ := fsys.Read(path)
	for line := range strings.Lines(content) {
		fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n=!\"'", r) })
		if len(fields) < 2 || !slices.Contains([]string{"helper", "askpass", "path", "include", "proxycommand"}, strings.ToLower(fields[0])) {
			continue
		}
		for _, field := range fields[1:] {
			if rest, ok := strings.CutPrefix(field, "~/"); ok {
				field = filepath.Join(home, rest)
			} else if fields[0] == "path" && !filepath.IsAbs(field) {
				field = filepath.Join(filepath.Dir(path), field)
			}
			if info, err := os.Stat(field); err == nil && filepath.IsAbs(field) && info.Mode().IsRegular() && !strings.Contains(line, "--file") {
				paths = appendConfig(paths, field, home)
			}
		}
	}
	return paths
}

// A box is stored as its Shims and then a kind, a name and a path for each entry, each ending in a NUL.
func load(file string) *Installed {
	data, _ := fsys.Read(file)
	fields := strings.Split(data, "\x00")
	if _, err := os.Stat(fields[0]); err != nil || len(fields)%3 != 2 {
		return nil
	}
	b := &Installed{Shims: fields[0], Programs: map[string]string{}, Configs: map[string][]string{}}
	for entry := range slices.Chunk(fields[1:len(fields)-1], 3) {
		if kind, name, path := entry[0], entry[1], entry[2]; kind == "program" {
			b.Programs[name] = path
		} else {
			b.Configs[name] = append(b.Configs[name], path)
		}
	}
	return b
}

// save is best effort, like every write to a cache.
func (b *Installed) save(file string) {
	const keep = 30 * 24 * time.Hour
	data := []byte(b.Shims + "\x00")
	for name, path := range b.Programs {
		data = fmt.Appendf(data, "program\x00%s\x00%s\x00", name, path)
	}
	for name, paths := range b.Configs {
		for _, path := range paths {
			data = fmt.Appendf(data, "config\x00%s\x00%s\x00", name, path)
		}
	}
	if fsys.Prune(filepath.Dir(file), keep) == nil {
		_ = fsys.WriteCache(file, data)
	}
}
