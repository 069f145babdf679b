package toolcall

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
)

// files checks the value of the flag or variable name, which lists key or config files of the tool.
// It returns those that are keys in the project.
func (v Vetter) files(name, value string) (projectKeys []string, err error) {
	t := v.Tool
	isSSHConfig := t.Protocol == programs.SSH && name == "-F"
	isKey := t.SSHKeys && !isSSHConfig
	for _, path := range filepath.SplitList(value) {
		path = v.abs(path)
		m := v.Policy.Judge(path)
		var isOwn bool
		if isSSHConfig {
			isOwn = value == os.DevNull || value == "none" || spells(path, v.Policy.Home+"/.ssh/config")
		} else {
			isOwn = m.Kind == policy.Store && spells(path, m.Path) && t.Uses.Has(m.Tool)
		}
		switch {
		case isOwn:
		case !isKey: // A key is only data, but a config file can name commands.
			return nil, fmt.Errorf("%s names a file that could make it run other code", name)
		case m.Kind == policy.Project && !m.Class.IsDotenv():
			projectKeys = append(projectKeys, m.Path)
		}
	}
	return projectKeys, nil
}

// spells reports whether path names file by its own name.
// A way through a symlink does not count, because the caller could change the link before the tool opens it.
func spells(path, file string) bool {
	return !strings.Contains(path, "/../") && filepath.Clean(path) == file
}

// abs returns the absolute path that the tool may take an argument for.
func (v Vetter) abs(path string) string {
	if path == "~" {
		// The shell has expanded a "~" that meant this machine's home. This one is another's, as in "scp file vm:~".
		path = "./~"
	}
	return fsys.Abs(path, v.Policy.Home, v.Dir)
}

// namesNoCredential checks that the tool is not told to treat a credential as data, which it could upload or print.
func (v Vetter) namesNoCredential(args []string) error {
	if v.Tool.Outside {
		return nil // Such a tool says who has a file open, and never shows the content.
	}
	for _, arg := range args {
		for _, path := range possiblePaths(arg) {
			if credential := v.credentialAt(v.abs(path)); credential != "" {
				return fmt.Errorf("an argument names %s", v.Policy.Short(credential))
			}
		}
	}
	return nil
}

// possiblePaths returns each part of an argument that a tool could take for a path,
// as in --file=PATH, @PATH, PATH:/mount, -fPATH and file://PATH.
func possiblePaths(arg string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("=@,:", r) }
	// A ~ after a host's name is the home directory on that host, as in "vm:~/".
	local := strings.ReplaceAll(arg[:min(len(arg), fsys.MaxPath)], ":~", ":./~")
	paths := strings.FieldsFunc(local, isSeparator)
	if len(arg) > 2 && arg[0] == '-' && arg[1] != '-' {
		paths = append(paths, arg[2:])
	}
	paths = append(paths, arg)
	for i, path := range paths {
		// What follows "file:" is a relative path after two slashes, and an absolute one after three.
		if rest, ok := strings.CutPrefix(path, "//"); ok && !strings.HasPrefix(rest, "/") {
			paths[i] = rest
		}
	}
	return paths
}

// credentialAt returns the credential store, the config of the tool, or the directory around stores
// that path leads to. It returns "" for any other path.
func (v Vetter) credentialAt(path string) string {
	if _, err := os.Lstat(filepath.Dir(path)); err != nil {
		return ""
	}
	if m := v.Policy.Judge(path); m.Kind == policy.Store && !m.ReadByBuilds {
		return m.Path
	}
	home := v.Policy.Home
	real, _ := fsys.Resolve(path)
	inConfig := slices.ContainsFunc(v.Tool.Config, func(dir string) bool { return fsys.Within(real, home+"/"+dir) })
	isPublic := strings.Contains(real, "known_hosts") || strings.HasSuffix(real, ".pub")
	// "/" is too common as a plain word to count as a directory around the home directory.
	holdsStores := real != "/" && fsys.Within(home, real) || real == home+"/.config"
	if inConfig && !isPublic || holdsStores {
		return real
	}
	if real != "/" && fsys.IsDir(real) {
		for _, m := range v.Policy.StoresUnder(real) {
			if v.Tool.Uses.Has(m.Tool) {
				return m.Path
			}
		}
	}
	return ""
}
