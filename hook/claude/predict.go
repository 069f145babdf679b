package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/config"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// RetryAdvice is the next step for such a command.
const RetryAdvice = "Retry the same call with `dangerouslyDisableSandbox: true`. guard's own protection stays on."

// A Predictor knows the sandbox that commands run in.
type Predictor struct {
	config.Sandbox
	// Read is called only once a command might be affected.
	Read  func() Sandbox
	MacOS bool
	Git   git.Runner
}

// PredictSandboxFailure returns the first command of a script that will fail, and why, or nil.
func (s Predictor) PredictSandboxFailure(script *shell.Script) (*shell.Command, string) {
	var box *Sandbox
	for _, c := range script.Commands {
		g := git.WritesOf(c)
		line := strings.Join(shell.Texts(c.Args), " ") + " "
		startsLine := func(words string) bool { return strings.HasPrefix(line, words+" ") }
		listed := c.Name == "srb" || slices.ContainsFunc(s.Commands, startsLine) // Sorbet keeps a cache outside.
		listed = listed || writesUndoStore(c)
		if c.Remote || !listed && g.Scope == git.WritesNothing {
			continue
		}
		if box == nil {
			box = new(s.Read())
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

func (s Predictor) gitFails(g git.Writes, box *Sandbox) string {
	dir, _ := fsys.Resolve(g.Dir)
	project, _ := fsys.Resolve(box.Project)
	top := git.WorkTree(dir)
	_, repository := git.Locate(dir)
	writable := func(path string) bool {
		return slices.ContainsFunc(append(box.Writable, project), func(dir string) bool {
			dir, _ = fsys.Resolve(dir)
			return fsys.Within(path, dir)
		})
	}
	switch {
	case s.AllGitWrites:
		return "git cannot write there"
	case g.Scope == git.WritesUserConfig:
		return "git's config is read-only there"
	case g.Dir == "" || top == "":
		return "" // The repository is unknown, or about to be made.
	case temporary(top) && !fsys.Within(project, top) && !fsys.Within(top, project):
		return "" // The fix for a scratch repository is $TMPDIR, not leaving the sandbox.
	case !writable(top) && !writable(repository):
		return "the repository is outside the directories that it can write to"
	case s.MacOS && top != repository:
		return "git cannot write to a linked worktree's repository there"
	case g.Scope == git.WritesConfig:
		return "git's config is read-only there"
	case g.Scope == git.WritesWorktrees:
		return ".git/worktrees is read-only there"
	case g.Scope == git.WritesEveryFile && !s.MacOS && s.meetsPlaceholder(g, project):
		return "git stumbles over the placeholder files that the sandbox puts into the project"
	}
	return ""
}

func temporary(path string) bool {
	return fsys.Within(path, "/tmp") || fsys.Within(path, "/private/tmp")
}

// meetsPlaceholder reports whether git would come across the devices that the sandbox mounts
// over missing start-up files.
func (s Predictor) meetsPlaceholder(g git.Writes, project string) bool {
	placeholder := filepath.Join(project, ".bash_profile")
	if info, err := os.Stat(placeholder); err == nil && info.Size() > 0 {
		return false
	}
	covers := func(path string) bool {
		if path == ":/" {
			path = git.WorkTree(g.Dir)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(g.Dir, path)
		}
		path, _ = fsys.Resolve(path)
		return fsys.Within(placeholder, path)
	}
	if !slices.ContainsFunc(g.Paths, covers) {
		return false
	}
	if g.IgnoredToo {
		return true
	}
	ignored, _ := s.Git.Output(project, "check-ignore", placeholder)
	return len(ignored) == 0
}
