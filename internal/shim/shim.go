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
	"guard/internal/programs"
)

// ConfinedShell is the shim that a package manager runs scripts with, to keep its token from them.
const ConfinedShell = "confined-sh"

// Installed describes the tools that were on the PATH when a session began.
type Installed struct {
	// Shims is the directory that goes first on a command's PATH, or "" if it could not be made.
	Shims string
	// Programs has the path of each tool that is installed.
	Programs map[string]string
	// Configs has, for each tool, the files and directories that it takes commands from.
	Configs map[string][]string
}

// Open returns the session's tools. The session's first command looks for them and makes their shims,
// and later ones read the result from a cache. Programs in the projects are left out, since commands write there.
func Open(p *grant.Planner, session string, scope discover.Scope) *Installed {
	search, _ := p.Env("PATH")
	var dirs []string
	for _, dir := range filepath.SplitList(search) {
		if filepath.IsAbs(dir) && !scope.InProject(dir, p.Policy.Home) && !fsys.Within(dir, p.Policy.Data) {
			dirs = append(dirs, dir)
		}
	}
	cache := filepath.Join(p.Policy.State, "tools", cacheKey(p, session, dirs))
	if tools := load(cache); tools != nil {
		return tools
	}
	tools := find(p, dirs)
	tools.save(cache)
	return tools
}

// cacheKey changes when the tools have to be looked for again.
func cacheKey(p *grant.Planner, session string, dirs []string) string {
	key := slices.Concat([]string{session, p.Policy.Self, changeTime(p.Policy.Self)}, dirs)
	for _, t := range p.Tools {
		key = append(key, t.Name)
	}
	if session == "" { // In the user's own terminal, a tool counts as soon as it is installed or set up.
		home := p.Policy.Home
		for _, path := range append(dirs, home+"/.gitconfig", home+"/.ssh", home+"/.ssh/config") {
			key = append(key, changeTime(path))
		}
	}
	return digest(key)
}

func changeTime(path string) string {
	var st unix.Stat_t
	_ = unix.Stat(path, &st) // A missing path has the time zero.
	return strconv.FormatInt(st.Ctim.Nano(), 16)
}

func digest(parts []string) string {
	h := fnv.New64a()
	h.Write([]byte(strings.Join(parts, "\x00")))
	return strconv.FormatUint(h.Sum64(), 16)
}

// find looks for the tools in dirs, and makes a shim for each.
func find(p *grant.Planner, dirs []string) *Installed {
	tools := &Installed{Programs: map[string]string{}, Configs: map[string][]string{}}
	self, home := p.Policy.Self, p.Policy.Home
	names := append(programs.Shimmed.Slice(), programs.ToolCallers.Slice()...)
	for _, t := range p.Proxied() {
		names = append(names, t.Name)
		if t.PartOf == "" { // The names of a helper are not on the PATH.
			names = append(names, t.Aliases.Slice()...)
		}
		for _, config := range t.Config {
			tools.Configs[t.Name] = appendConfig(tools.Configs[t.Name], filepath.Join(home, config), home)
		}
	}
	links := map[string]string{"guard": self, "back/" + ConfinedShell: self}
	for _, name := range names {
		program := lookUp(p, name, dirs)
		if program == "" {
			continue
		}
		tools.Programs[name], links[name] = program, self
		if programs.CalledByTools.Has(name) {
			links["back/"+name] = self
		}
	}
	tools.addGit(p, links)
	if dir, err := makeLinks(p.Policy.Data, links); err == nil {
		tools.Shims = dir
	}
	return tools
}

// lookUp returns the first program of that name in dirs, or "".
func lookUp(p *grant.Planner, name string, dirs []string) string {
	tool := p.Tool(name)
	for _, dir := range dirs {
		// A tool that runs outside every sandbox has to be the system's own.
		if tool != nil && tool.Outside && fsys.Within(dir, p.Policy.Home) {
			continue
		}
		if path := filepath.Join(dir, name); executable(path) {
			return path
		}
	}
	return ""
}

// Back is the directory of shims that a tool with a credential gets, so that the git it runs has none.
func (tools *Installed) Back() string { return filepath.Join(tools.Shims, "back") }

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

// load returns the tools in a cache file, or nil if it is damaged or their shims have gone.
// The file holds Shims, and then a kind, a name and a path for each entry. Each field ends in a NUL.
func load(file string) *Installed {
	data, _ := fsys.Read(file)
	fields := strings.Split(data, "\x00")
	if _, err := os.Stat(fields[0]); err != nil || len(fields)%3 != 2 {
		return nil
	}
	tools := &Installed{Shims: fields[0], Programs: map[string]string{}, Configs: map[string][]string{}}
	for entry := range slices.Chunk(fields[1:len(fields)-1], 3) {
		if kind, name, path := entry[0], entry[1], entry[2]; kind == "program" {
			tools.Programs[name] = path
		} else {
			tools.Configs[name] = append(tools.Configs[name], path)
		}
	}
	return tools
}

// save is best effort, like every write to a cache.
func (tools *Installed) save(file string) {
	const keep = 30 * 24 * time.Hour
	data := []byte(tools.Shims + "\x00")
	for name, path := range tools.Programs {
		data = fmt.Appendf(data, "program\x00%s\x00%s\x00", name, path)
	}
	for name, paths := range tools.Configs {
		for _, path := range paths {
			data = fmt.Appendf(data, "config\x00%s\x00%s\x00", name, path)
		}
	}
	if fsys.Prune(filepath.Dir(file), keep) == nil {
		_ = fsys.WriteCache(file, data)
	}
}
