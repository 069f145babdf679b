package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/policy"
)

// Sandbox is what the settings say of Claude Code's own sandbox.
type Sandbox struct {
	On       bool
	MayLeave bool     // a call may be retried with dangerouslyDisableSandbox
	Excluded []string // patterns for commands that run outside it
	Project  string
	Writable []string // directories besides the project
}

// ReadSandbox merges the settings that apply in a project.
func ReadSandbox(dirs policy.Dirs, project string) Sandbox {
	box := Sandbox{MayLeave: true, Project: project}
	for _, file := range Files(dirs, project) {
		s, err := Read(file)
		if err != nil {
			continue // The client ignores it too.
		}
		if on := s.Sandbox.Enabled; on != nil {
			box.On = *on
		}
		if may := s.Sandbox.AllowUnsandboxedCommands; may != nil {
			box.MayLeave = *may
		}
		box.Excluded = append(box.Excluded, s.Sandbox.ExcludedCommands...)
		for _, path := range slices.Concat(s.Permissions.AdditionalDirectories, s.Sandbox.Filesystem.AllowWrite) {
			box.Writable = append(box.Writable, filepath.Clean(fsys.Abs(path, dirs.Home, project)))
		}
	}
	return box
}

// sandbox is [ReadSandbox] for the event. If the sandbox is off, as it nearly always is, it may say no more than that.
func (c *handler) sandbox() Sandbox {
	if !slices.ContainsFunc(c.settingsTexts(), settingsText.mayEnableSandbox) {
		return Sandbox{}
	}
	return ReadSandbox(c.Dirs, c.project)
}

// Excludes reports whether a command runs outside the sandbox anyway.
func (s Sandbox) Excludes(argv []string) bool {
	line := strings.Join(argv, " ") + " "
	return slices.ContainsFunc(s.Excluded, func(pattern string) bool {
		return strings.HasPrefix(line, strings.TrimRight(pattern, " :*")+" ")
	})
}
