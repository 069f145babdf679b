package shim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/words"
)

// UserCanChange reports whether this user could, outside any sandbox, change what an absolute path leads to:
// by writing the file, or by replacing it, a symlink on the way, or a directory above either.
func UserCanChange(path string) bool {
	real, links := fsys.Resolve(path)
	return canChangeOrReplace(real) || slices.ContainsFunc(links, func(link string) bool {
		return canChangeOrReplace(filepath.Dir(link))
	})
}

// canChangeOrReplace reports whether this user may write a path or a directory above it.
// Owning one counts too, since an owner can change the mode.
func canChangeOrReplace(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		var st unix.Stat_t
		isOwner := unix.Stat(path, &st) == nil && int(st.Uid) == os.Geteuid()
		if isOwner || unix.Access(path, unix.W_OK) == nil {
			return true
		}
	}
	return false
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
		for _, file := range filesNamed(line, filepath.Dir(path), home) {
			paths = appendConfig(paths, file, home)
		}
	}
	return paths
}

// filesNamed returns the existing files that one line of a git or ssh config, in dir, runs or includes.
func filesNamed(line, dir, home string) (files []string) {
	const keysThatNameFiles words.List = "helper askpass path include proxycommand"
	const separators = " \t\r\n=!\"'"
	fields := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(separators, r) })
	if len(fields) < 2 || !keysThatNameFiles.Has(strings.ToLower(fields[0])) {
		return nil
	}
	if strings.Contains(line, "--file") { // The argument of "helper = store --file" holds passwords, not commands.
		return nil
	}
	isGitInclude := strings.EqualFold(fields[0], "path") // git resolves its value from the config's directory.
	for _, file := range fields[1:] {
		if rest, inHome := strings.CutPrefix(file, "~/"); inHome {
			file = filepath.Join(home, rest)
		} else if isGitInclude && !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		if kind, _ := fsys.TypeOf(file); kind == unix.S_IFREG && filepath.IsAbs(file) {
			files = append(files, file)
		}
	}
	return files
}
