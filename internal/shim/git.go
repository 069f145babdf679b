package shim

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"guard/internal/fsys"
	"guard/internal/grant"
)

// GitPrograms is the directory below the shims that stands in for git's own directory of programs, git-core.
// git looks there before it looks on the PATH. Each entry leads to the real program, except for
// git itself and its http transports, which are shims.
const GitPrograms = "git-core"

// GitLink is the symlink in [GitPrograms] that leads to the git for which that directory was made.
const GitLink = ".made-for"

// Git is the name of git's shim, and its key in [Installed.Programs].
const Git = "git"

// GitTransport is the git program that is given the user's https logins.
const GitTransport = "git-remote-https"

// addGit adds the links that make up [GitPrograms], and the files outside the home directory that git obeys.
func (tools *Installed) addGit(p *grant.Planner, links symlinks) {
	git := tools.Programs[Git]
	if git == "" {
		return
	}
	var apple []string
	if runtime.GOOS == "darwin" {
		developerDir, _ := p.Env("DEVELOPER_DIR")
		apple = applePrefixes(developerDir, "/var/db/xcode_select_link")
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
	// git starts the git in this directory to pack what a push sends, so a shim here sees every push.
	links[GitPrograms+"/"+Git] = p.Policy.Self
	for _, name := range [...]string{GitTransport, "git-remote-http"} {
		tools.Programs[name] = filepath.Join(dir, name)
		links[GitPrograms+"/"+name] = p.Policy.Self
	}

	// With Homebrew, git's system config and its credential helpers belong to the user.
	// A command could change them, so they are listed with the user's own config.
	configs := tools.Configs[GitTransport]
	for _, config := range systemConfigs(p, git, prefix) {
		if filepath.IsAbs(config) && UserCanChange(config) {
			configs = appendConfig(configs, config, p.Policy.Home)
		}
	}
	if os.Geteuid() != 0 && UserCanChange(dir) {
		configs = append(configs, dir)
	}
	tools.Configs[GitTransport] = configs
}

// systemConfigs returns where the system config may be, for a git on the PATH that is really installed under prefix.
func systemConfigs(p *grant.Planner, git, prefix string) []string {
	fromVariable, _ := p.Env("GIT_CONFIG_SYSTEM")
	return []string{
		fromVariable,
		"/etc/gitconfig",
		prefixOf(git) + "/etc/gitconfig",
		prefix + "/etc/gitconfig",
		prefix + "/share/git-core/gitconfig", // Apple's git always reads this one.
	}
}

// prefixOf returns the PREFIX of PREFIX/bin/program.
func prefixOf(program string) string { return filepath.Dir(filepath.Dir(program)) }

// findGitPrograms returns where a git is installed, and the directory of its programs, or "" for both.
// If git is only a wrapper, it tries the prefixes in apple and then the usual ones.
// It does not ask git, because that would run a program from the PATH outside every sandbox.
func findGitPrograms(git string, apple []string) (prefix, dir string) {
	real, _ := fsys.Resolve(git)
	prefixes := slices.Concat([]string{prefixOf(real)}, apple, []string{"/usr/local", "/usr"})
	for _, prefix := range prefixes {
		for _, dir := range [...]string{prefix + "/libexec/git-core", prefix + "/lib/git-core"} {
			if isExecutable(filepath.Join(dir, GitTransport)) {
				return prefix, dir
			}
		}
	}
	return "", ""
}

// applePrefixes returns where the git may be that /usr/bin/git starts on macOS, in the order of xcode-select(1).
// developerDir is the value of DEVELOPER_DIR, and selection is the symlink that xcode-select --switch writes.
func applePrefixes(developerDir, selection string) (prefixes []string) {
	selected, _ := os.Readlink(selection)
	candidates := [...]string{developerDir, selected, "/Applications/Xcode.app", "/Library/Developer/CommandLineTools"}
	for _, dir := range candidates {
		if filepath.Ext(filepath.Clean(dir)) == ".app" {
			dir = filepath.Join(dir, "Contents/Developer")
		}
		if filepath.IsAbs(dir) {
			prefixes = append(prefixes, filepath.Join(dir, "usr"))
		}
	}
	return prefixes
}
