package shim

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"guard/internal/fsys"
	"guard/internal/grant"
)

// GitPrograms is the directory below the shims that stands in for git's own.
// git looks there before it looks on the PATH.
const GitPrograms = "git-core"

// GitLink, in [GitPrograms], leads to the git whose programs they are.
const GitLink = ".made-for"

// Git is the name of git's shim, and its key in [Installed.Programs].
const Git = "git"

// GitTransport is the git program that is given the user's https logins.
const GitTransport = "git-remote-https"

// addGit adds the links that make up [GitPrograms], and the files outside the home directory that git obeys.
func (tools *Installed) addGit(p *grant.Planner, links map[string]string) {
	git := tools.Programs[Git]
	if git == "" {
		return
	}
	var apple []string
	if runtime.GOOS == "darwin" {
		chosen, _ := p.Env("DEVELOPER_DIR")
		apple = applePrefixes(chosen, "/var/db/xcode_select_link")
	}
	prefix, dir := findGitPrograms(git, apple)
	if dir == "" {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		links[GitPrograms+"/"+e.Name()] = filepath.Join(dir, e.Name())
	}
	links[GitPrograms+"/"+GitLink] = git
	links[GitPrograms+"/git"] = p.Policy.Self // This git packs what a push sends, so guard scans it there.
	for _, name := range [...]string{GitTransport, "git-remote-http"} {
		tools.Programs[name], links[GitPrograms+"/"+name] = filepath.Join(dir, name), p.Policy.Self
	}

	// With Homebrew, git's system config and its credential helpers belong to the user.
	chosen, _ := p.Env("GIT_CONFIG_SYSTEM")
	for _, config := range [...]string{
		chosen, "/etc/gitconfig", prefixOf(git) + "/etc/gitconfig", prefix + "/etc/gitconfig",
		prefix + "/share/git-core/gitconfig", // Apple's git always reads this one.
	} {
		if filepath.IsAbs(config) && UserCanChange(config) {
			tools.Configs[GitTransport] = appendConfig(tools.Configs[GitTransport], config, p.Policy.Home)
		}
	}
	if os.Geteuid() != 0 && UserCanChange(dir) {
		tools.Configs[GitTransport] = append(tools.Configs[GitTransport], dir)
	}
}

// prefixOf returns the PREFIX of PREFIX/bin/program.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

// findGitPrograms returns where a git is installed, and the directory of its programs, or "" for both.
// If git is only a wrapper, it tries the prefixes in apple and then the usual ones.
// It does not ask git, because that would run a program from the PATH outside every sandbox.
func findGitPrograms(git string, apple []string) (prefix, dir string) {
	real, _ := fsys.Resolve(git)
	for _, prefix := range slices.Concat([]string{prefixOf(real)}, apple, []string{"/usr/local", "/usr"}) {
		for _, dir := range [...]string{prefix + "/libexec/git-core", prefix + "/lib/git-core"} {
			if executable(filepath.Join(dir, GitTransport)) {
				return prefix, dir
			}
		}
	}
	return "", ""
}

// applePrefixes returns where the git may be that /usr/bin/git starts on macOS, in the order of xcode-select(1).
// chosen is the value of DEVELOPER_DIR, and selection is the symlink that xcode-select --switch writes.
func applePrefixes(chosen, selection string) (prefixes []string) {
	selected, _ := os.Readlink(selection)
	for _, dir := range [...]string{chosen, selected, "/Applications/Xcode.app", "/Library/Developer/CommandLineTools"} {
		if filepath.Ext(filepath.Clean(dir)) == ".app" {
			dir = filepath.Join(dir, "Contents/Developer")
		}
		if filepath.IsAbs(dir) {
			prefixes = append(prefixes, filepath.Join(dir, "usr"))
		}
	}
	return prefixes
}
