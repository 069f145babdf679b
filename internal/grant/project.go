package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/words"
)

// A Project is the repository, or else the plain directory, for which the user's consent holds.
type Project struct {
	Top        string // the work tree, at which relative paths in the records start
	Repository string // the main work tree, which its linked worktrees share

	stops []consent.Stop
}

// ProjectOf returns the project around dir. Outside a repository that is the session's directory if it holds dir,
// so that a cd does not change it.
func (p *Planner) ProjectOf(dir string) *Project {
	if project := p.projects[dir]; project != nil {
		return project
	}
	top, repository := git.Locate(dir)
	if git.WorkTree(top) == "" && p.SessionDir != "" {
		start, _ := fsys.Resolve(p.SessionDir)
		if fsys.Within(top, start) && !fsys.Within(p.Policy.Home, start) {
			top, repository = start, start
		}
	}
	if p.projects == nil {
		p.projects = map[string]*Project{}
	}
	p.projects[dir] = &Project{Top: top, Repository: repository, stops: consent.Stops(p.Policy.State, repository)}
	return p.projects[dir]
}

// Key returns the name under which the records hold a program, or "" if it has no identity.
// It is the same in each worktree.
func (project *Project) Key(program envuse.Program) string {
	if program.File == "" {
		return program.Name
	}
	dir, _ := fsys.Resolve(filepath.Dir(program.File))
	path := project.relative(filepath.Join(dir, filepath.Base(program.File)))
	if filepath.IsAbs(path) {
		return path
	}
	return "./" + path // No installed program's name starts so.
}

// relative writes a path as the records do.
func (project *Project) relative(path string) string {
	return strings.TrimPrefix(path, project.Top+"/")
}

// absolute returns the paths that the records' files stand for, of those that exist.
func (project *Project) absolute(files []string) (paths []string) {
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(project.Top, file)
		}
		if fsys.IsFile(file) {
			paths = append(paths, file)
		}
	}
	return paths
}

// stoppedOn returns the existing files for which calls with that trigger were stopped.
func (project *Project) stoppedOn(trigger string) (paths []string) {
	for _, stop := range project.stops {
		if trigger != "" && stop.Trigger == trigger {
			paths = union(paths, project.absolute(stop.Files))
		}
	}
	return paths
}

// stoppedCheck reports whether a call with that trigger was stopped although it ran tests or a linter.
func (project *Project) stoppedCheck(trigger string) bool {
	return slices.ContainsFunc(project.stops, func(stop consent.Stop) bool {
		return stop.InCheck && stop.Trigger == trigger && len(project.absolute(stop.Files)) > 0
	})
}

// EnvFiles returns all the env files that hold a secret in the project around dir,
// but for the backups and swap files that no loader reads.
func (p *Planner) EnvFiles(dir string) []string {
	paths := p.loadableFiles(dir, policy.Dotenv)
	if top := p.ProjectOf(dir).Top; top != dir {
		paths = union(paths, p.filesAround(top, p.Secrets(dir), policy.Dotenv))
	}
	return slices.DeleteFunc(paths, isBackup)
}

// projectFiles returns the project's secret files of one class that a program in dir may load:
// those in dir, above it and below it, in the same repository.
func (p *Planner) projectFiles(dir string, class policy.Class) []string {
	if dir == "" {
		return nil
	}
	dir, _ = fsys.Resolve(dir)
	return p.filesAround(dir, p.Secrets(dir), class)
}

// filesAround picks the files of [Planner.projectFiles] from secrets. dir is free of symlinks.
func (p *Planner) filesAround(dir string, secrets []policy.Match, class policy.Class) (paths []string) {
	top := git.WorkTree(dir)
	for _, m := range secrets {
		holder := filepath.Dir(m.Path)
		above := fsys.Within(dir, holder) && !fsys.Within(p.Policy.Home, holder)
		inReach := above || fsys.Within(holder, dir)
		if m.Class == class && inReach && git.WorkTree(holder) == top {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// loadableFiles is like projectFiles, but leaves out backups.
func (p *Planner) loadableFiles(dir string, class policy.Class) []string {
	return slices.DeleteFunc(p.projectFiles(dir, class), isBackup)
}

func isBackup(path string) bool {
	const endings words.List = "~ .bak .backup .old .orig .save .swp"
	return endings.Any(path, strings.HasSuffix)
}

// A use is a program that may load secret files, and the place where it runs.
type use struct {
	project *Project
	dir     string
	key     string   // see [Project.Key]
	command []string // see [envuse.Program]
}

func (p *Planner) useOf(c *shell.Command) use {
	project, program := p.ProjectOf(c.Dir), envuse.Identify(c)
	return use{project: project, dir: c.Dir, key: project.Key(program), command: program.Command}
}

// name is the program as a message shows it.
func (u use) name() string { return consent.TrustEntry{Command: u.command}.Subject() }

// agreed returns the files that the user has let the program load, by a Yes in this session or by trusting it.
func (p *Planner) agreed(u use) (paths []string) {
	if u.key == "" {
		return nil
	}
	if !p.agreementsRead {
		p.agreements, p.agreementsRead = consent.Agreements(p.Policy.State, p.Session), true
	}
	for _, a := range p.agreements {
		if a.Program == u.key && a.Repository == u.project.Repository {
			paths = union(paths, append(p.EnvFiles(u.dir), u.project.absolute(a.Files)...))
		}
	}
	if list, err := p.trustList(); err == nil {
		if entry, top, found := list.Program(u.key, u.dir); found {
			g, _ := p.trustedGrant(entry, top, u.dir) // [Planner.Need] reports a mistake in the entry.
			paths = union(paths, g.Paths)
		}
	}
	return paths
}

// projectWide returns the files that guard trust --project lets every program in dir load.
func (p *Planner) projectWide(dir string) []string {
	if list, err := p.trustList(); err != nil || !list.Project(dir) {
		return nil
	}
	return p.EnvFiles(dir)
}
