// Package retry foresees which commands will fail in Claude Code's own sandbox,
// so that the agent can be told to leave it before one of them is half done.
package retry

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/claude"
	"guard/internal/gitstate"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/trust"
)

// Advice is the next step for such a command.
const Advice = "Retry the same call with `dangerouslyDisableSandbox: true`. guard's own protection stays on."

// Settings widen what is foreseen.
type Settings struct {
	AllGitWrites bool     // for older clients, under which nearly all of them fail
	Commands     []string // the first words of other commands that fail there
}

// A Seer knows the sandbox that commands run in.
type Seer struct {
	Settings
	// Sandbox is called only once a command might be affected.
	Sandbox func() claude.Sandbox
	MacOS   bool
	Git     gitstate.Runner
}

// Foresee returns the first command of a script that will fail, and why, or nil.
func (s Seer) Foresee(script *shell.Script) (*shell.Command, string) {
	var box *claude.Sandbox
	for _, c := range script.Commands {
		g := parseGit(c)
		line := strings.Join(shell.Texts(c.Args), " ") + " "
		listed := c.Name == "srb" || slices.ContainsFunc(s.Commands, func(start string) bool { return strings.HasPrefix(line, start+" ") })
		if c.Remote || !listed && g.writes == nothing {
			continue
		}
		if box == nil {
			box = new(s.Sandbox())
		}
		switch {
		case !box.On || !box.MayLeave:
			return nil, ""
		case box.Excludes(shell.Texts(c.Args)):
		case listed:
			return c, "it writes outside the project"
		default:
			if why := s.gitFails(g, box); why != "" {
				return c, why
			}
		}
	}
	return nil, ""
}

func (s Seer) gitFails(g git, box *claude.Sandbox) string {
	dir, _ := policy.Resolve(g.dir)
	project, _ := policy.Resolve(box.Project)
	top := policy.Repository(dir)
	_, repository := trust.Locate(dir)
	writable := func(path string) bool {
		return slices.ContainsFunc(append(box.Writable, project), func(dir string) bool {
			dir, _ = policy.Resolve(dir)
			return policy.Within(path, dir)
		})
	}
	switch {
	case s.AllGitWrites:
		return "git cannot write there"
	case g.writes == userConfig:
		return "git's config is read-only there"
	case g.dir == "" || top == "" || temporary(top) && !policy.Within(project, top) && !policy.Within(top, project):
		return "" // unknown, about to be made, or a matter for $TMPDIR
	case !writable(top) && !writable(repository):
		return "the repository is outside the directories that it can write to"
	case s.MacOS && top != repository:
		return "git cannot write to a linked worktree's repository there"
	case g.writes == config:
		return "git's config is read-only there"
	case g.writes == worktrees:
		return ".git/worktrees is read-only there"
	case g.writes == everyFile && !s.MacOS && s.meetsPlaceholder(g, project):
		return "git stumbles over the placeholder files that the sandbox puts into the project"
	}
	return ""
}

func temporary(path string) bool {
	return policy.Within(path, "/tmp") || policy.Within(path, "/private/tmp")
}

// meetsPlaceholder reports whether git would come across the devices that the sandbox mounts over missing start-up files.
func (s Seer) meetsPlaceholder(g git, project string) bool {
	placeholder := filepath.Join(project, ".bash_profile")
	if info, err := os.Stat(placeholder); err == nil && info.Size() > 0 {
		return false
	}
	covers := func(path string) bool {
		if path == ":/" {
			path = policy.Repository(g.dir)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(g.dir, path)
		}
		path, _ = policy.Resolve(path)
		return policy.Within(placeholder, path)
	}
	if !slices.ContainsFunc(g.paths, covers) {
		return false
	}
	if g.ignoredToo {
		return true
	}
	ignored, _ := s.Git(project, "check-ignore", placeholder)
	return len(ignored) == 0
}
