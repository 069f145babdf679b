package sandboxes

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/sandbox"
)

// freezeTools makes read-only the tools that would be given a credential, and the config that they take commands from.
func (s *Set) freezeTools(plan *sandbox.Plan, sb *Sandbox) {
	planner := s.Planner()
	for _, name := range slices.Sorted(maps.Keys(s.call.Tools.Programs)) {
		program, t := s.call.Tools.Programs[name], planner.Tool(name)
		if t == nil || t.NotProxied {
			continue
		}
		if !t.Outside && !planner.HasCredential(t, s.fixed) {
			continue
		}
		for _, path := range append([]string{program}, s.call.Tools.Configs[t.Name]...) {
			// The tool itself has to write in its config directory, where it keeps sockets, locks and known hosts.
			isOwnDir := slices.ContainsFunc(sb.Grant.Tools, t.Uses.Has) && fsys.IsDir(path)
			if isOwnDir || slices.Contains(sb.Grant.Paths, path) || !changeable(path) {
				continue
			}
			plan.Freeze(path)
			if t.Protocol == programs.SSH && fsys.IsDir(path) {
				keepWritable(plan, filepath.Join(path, "known_hosts"))
			}
		}
	}
}

// keepWritable exempts a file in a read-only directory. It creates the file, since no command could.
func keepWritable(plan *sandbox.Plan, path string) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CREAT|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return
	}
	syscall.Close(fd)
	real, _ := fsys.Resolve(path)
	plan.Writable = append(plan.Writable, real)
}

// changeable reports whether this user could change a path: anything not installed by root for everyone.
func changeable(path string) bool {
	isSystem := fsys.Within(path, "/usr/bin") || fsys.Within(path, "/usr/lib") || fsys.Within(path, "/usr/libexec")
	return os.Geteuid() == 0 || !isSystem
}

// showSSHIncludes shows the files that an ssh config includes as the user's own.
// In a user namespace root's files belong to nobody, and ssh refuses to start with those.
func showSSHIncludes(plan *sandbox.Plan, config string) {
	for _, path := range sshIncludes(config) {
		content, err := fsys.Read(path)
		if err != nil {
			continue
		}
		before := len(plan.Views)
		plan.Show(path, content, false)
		if len(plan.Views) > before { // A file that is already shown ends a cycle of includes.
			showSSHIncludes(plan, path)
		}
	}
}

// sshIncludes returns the files that the Include lines of a system-wide ssh config name.
func sshIncludes(config string) (paths []string) {
	content, _ := fsys.Read(config)
	for line := range strings.Lines(content) {
		fields := strings.Fields(line)
		if len(fields) < 2 || !strings.EqualFold(fields[0], "include") {
			continue
		}
		for _, pattern := range fields[1:] {
			if !filepath.IsAbs(pattern) {
				pattern = "/etc/ssh/" + pattern
			}
			matches, _ := filepath.Glob(pattern)
			paths = append(paths, matches...)
		}
	}
	return paths
}
