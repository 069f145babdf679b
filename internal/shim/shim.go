// Package shim keeps the shims that send a tool's calls to the supervisor,
// and remembers which program each tool was when a session began.
// A program that a command puts on the PATH later is never given a credential.
//
// A shim is a symlink to guard that has the tool's name. A directory of shims holds:
//
//	guard, ssh, gh, ...   one shim for each tool that is installed; this comes first on a command's PATH
//	back/                 the few shims that come first on the PATH of a tool that holds a credential
//	git-core/             a stand-in for git's directory of programs; see [GitPrograms]
package shim

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"guard/internal/discover"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/programs"
)

// ConfinedShell is the shim that a package manager runs scripts with, to keep its token from them.
const ConfinedShell = "confined-sh"

// forToolsDir is the name of [Installed.ShimsForTools] below [Installed.Shims].
const forToolsDir = "back"

// Installed describes the tools that were on the PATH when a session began.
type Installed struct {
	// Shims is the directory that goes first on a command's PATH, or "" if it could not be made.
	Shims string
	// Programs has the path of each tool that is installed.
	Programs map[string]string
	// Configs has, for each tool, the files and directories that it takes commands from.
	Configs map[string][]string
}

func newInstalled() *Installed {
	return &Installed{Programs: map[string]string{}, Configs: map[string][]string{}}
}

// ShimsForTools returns the directory that goes first on the PATH of a tool that holds a credential.
// Its shims send the programs that such a tool starts, like gh's git, to a sandbox without that credential.
func (tools *Installed) ShimsForTools() string { return filepath.Join(tools.Shims, forToolsDir) }

// Open returns the session's tools. The session's first command looks for them and makes their shims,
// and later ones read the result from a cache. An empty session stands for the user's own terminal.
func Open(p *grant.Planner, session string, scope discover.Scope) *Installed {
	dirs := searchDirs(p, scope)
	cache := filepath.Join(p.Policy.State, "tools", cacheKey(p, session, dirs))
	if tools := load(cache); tools != nil {
		return tools
	}
	tools := find(p, dirs)
	tools.save(cache)
	return tools
}

// searchDirs returns the directories of the PATH in which a tool may be installed.
// It leaves out those in the projects, where commands can write, and guard's own shims.
func searchDirs(p *grant.Planner, scope discover.Scope) (dirs []string) {
	path, _ := p.Env("PATH")
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && !scope.InProject(dir, p.Policy.Home) && !fsys.Within(dir, p.Policy.Data) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// find looks for the tools in dirs, and makes a shim for each.
func find(p *grant.Planner, dirs []string) *Installed {
	tools := newInstalled()
	guard, home := p.Policy.Self, p.Policy.Home
	names := append(programs.Shimmed.Slice(), programs.ToolCallers.Slice()...)
	for _, t := range p.Proxied() {
		names = append(names, t.Name)
		if t.PartOf == "" { // A part of another tool, such as git's transport, has no aliases on the PATH.
			names = append(names, t.Aliases.Slice()...)
		}
		for _, config := range t.Config {
			tools.Configs[t.Name] = appendConfig(tools.Configs[t.Name], filepath.Join(home, config), home)
		}
	}

	links := symlinks{"guard": guard, forToolsDir + "/" + ConfinedShell: guard}
	for _, name := range names {
		program := lookUp(p, name, dirs)
		if program == "" {
			continue
		}
		tools.Programs[name] = program
		links[name] = guard
		if programs.CalledByTools.Has(name) {
			links[forToolsDir+"/"+name] = guard
		}
	}
	tools.addGit(p, links)
	if dir, err := links.create(p.Policy.Data); err == nil {
		tools.Shims = dir
	}
	return tools
}

// lookUp returns the first program of that name in dirs, or "".
func lookUp(p *grant.Planner, name string, dirs []string) string {
	tool := p.Tool(name)
	// A tool that runs outside every sandbox, such as sudo, has to be the system's own.
	systemOnly := tool != nil && tool.Outside
	for _, dir := range dirs {
		if systemOnly && fsys.Within(dir, p.Policy.Home) {
			continue
		}
		if path := filepath.Join(dir, name); isExecutable(path) {
			return path
		}
	}
	return ""
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}
