package grant

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/envread"
	"guard/internal/envuse"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// A grant is usually for one command. This file has the needs that no single command of a line has.

// LineNeed returns what the shell that runs a script needs, and so passes on to all of its commands.
// That is the case if it loads an env file itself, as with "source .env", or picks a secret out of one for a program,
// as with "$(grep ^URL .env | cut -d= -f2)". It is also the case if the same line was stopped before and no single
// program could be told as the cause. The result has no Command if the shell needs nothing.
func (p *Planner) LineNeed(s *shell.Script, dir string) (q Question) {
	var needed []string
	for _, c := range s.Commands {
		if paths := p.sourcedBy(c); len(paths) > 0 {
			q.Command, needed = cmp.Or(q.Command, c), union(needed, paths)
		}
	}
	for _, read := range p.SecretReads(s, envread.Handed) {
		q.Command, needed = cmp.Or(q.Command, read.Command), union(needed, []string{p.asProtected(read.Path)})
	}
	active := activeCommands(s)
	if project := p.ProjectOf(dir); len(project.stops) > 0 && len(s.Commands) > 0 {
		if paths := project.stoppedOn(lineKey(s)); len(paths) > 0 {
			q.Command, needed = cmp.Or(q.Command, append(active, s.Commands[0])[0]), union(needed, paths)
		}
	}
	if q.Command == nil {
		return q
	}
	dir = cmp.Or(q.Command.Dir, dir)
	q.Paths, q.Offer = union(needed, p.EnvFiles(dir)), true

	uses, allKnown := p.usesOf(slices.DeleteFunc(active, p.takesPartInSourcing))
	isAgreed := func(u use) bool { return isSubset(q.Paths, union(p.agreed(u), p.projectWide(u.dir))) }
	allAgreed := !slices.ContainsFunc(uses, func(u use) bool { return !isAgreed(u) })
	if allKnown && allAgreed && !slices.ContainsFunc(s.Commands, isInstall) {
		return q
	}
	q.Ask = "loads " + p.describeFiles(q.Paths, dir) + ", so every command of this line will see the real values"
	if allKnown {
		q.covers = uses
	}
	return q
}

// usesOf returns the distinct programs of the commands, and whether there are some and each command has one.
func (p *Planner) usesOf(commands []*shell.Command) (uses []use, allKnown bool) {
	for _, c := range commands {
		if c.Dir == "" {
			return nil, false
		}
		u := p.useOf(c)
		if u.key == "" {
			return nil, false
		}
		if !slices.ContainsFunc(uses, func(other use) bool { return other.key == u.key }) {
			uses = append(uses, u)
		}
	}
	return uses, len(uses) > 0
}

// activeCommands returns the commands of a script that could open a file or use a setting.
func activeCommands(s *shell.Script) []*shell.Command {
	return slices.DeleteFunc(slices.Clone(s.Commands), func(c *shell.Command) bool {
		return c.Remote || envuse.Inert(c) || onlyLaunches(c)
	})
}

// sourcers are the commands that turn text into the shell's variables.
const sourcers words.List = "source . export eval env"

// sourcedBy returns the secret env files that c reads into variables:
// "source .env", or "export $(grep -v '^#' .env | xargs)".
func (p *Planner) sourcedBy(c *shell.Command) []string {
	if !sourcers.Has(c.Name) || c.Remote || underGuard(c) {
		return nil
	}
	var paths []string
	if c.Name == "source" || c.Name == "." {
		paths = p.namedEnvFiles(c)
	}
	for _, producer := range shell.Producers(c.Args) {
		paths = append(paths, p.namedEnvFiles(producer)...)
	}
	return paths
}

// takesPartInSourcing reports whether all that c does is to bring settings into the shell.
func (p *Planner) takesPartInSourcing(c *shell.Command) bool {
	activatesVirtualEnv := len(c.Args) == 2 && strings.HasSuffix(c.Args[1].Text, "/bin/activate")
	passesText := c.Piped && (c.Name == "xargs" || programs.Filters.Has(c.Name) || envread.IsTextTool(c))
	return activatesVirtualEnv || passesText || len(p.sourcedBy(c)) > 0
}

// namedEnvFiles returns the secret env files of the project that c names in its arguments or redirections.
func (p *Planner) namedEnvFiles(c *shell.Command) (paths []string) {
	named := slices.Clone(c.Own())
	for _, r := range c.Redirects {
		named = append(named, r.Path)
	}
	for _, w := range named {
		path, known := c.Path(w)
		if !known || c.Dir == "" || !p.Policy.Judge(path).Class.IsDotenv() {
			continue
		}
		path = p.asProtected(path)
		if slices.ContainsFunc(p.Secrets(c.Dir), func(m policy.Match) bool { return m.Path == path }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// underGuard reports whether a guard exec launches c. Its flags then say what c gets.
func underGuard(c *shell.Command) bool {
	return slices.ContainsFunc(slices.Collect(c.Launchers()), func(l *shell.Command) bool { return l.Name == "guard" })
}

// lineKey identifies a command line by a hash, since its text may hold a secret.
func lineKey(s *shell.Script) string {
	var text strings.Builder
	for _, c := range s.Commands {
		if c.Via == nil {
			text.WriteString(c.Source + "\x00" + c.Stdin.Text + "\x00")
		}
	}
	return "line " + consent.ScriptSum(text.String())
}

// hookKey returns the trigger for a call of git that may run hooks, or "".
func hookKey(c *shell.Command) string {
	if c.Name != "git" || c.Remote || c.Dir == "" {
		return ""
	}
	if verb := c.Git().Sub; programs.GitHookVerbs.Has(verb) {
		return "git " + verb
	}
	return ""
}

// hookNeeds returns a question for each program that was stopped when the script's calls of git ran it as a hook.
// git itself is given nothing, because it would record a file that is not ignored.
// After the Yes, the program is let through when it opens the file.
func (p *Planner) hookNeeds(s *shell.Script) (list []Question) {
	for _, c := range s.Commands {
		trigger := hookKey(c)
		if trigger == "" || underGuard(c) {
			continue
		}
		project := p.ProjectOf(c.Dir)
		for _, stop := range project.stops {
			u := use{project: project, dir: project.Top, key: stop.Program, command: stop.Command}
			needed := project.absolute(stop.Files)
			if stop.Trigger != trigger || isSubset(needed, union(p.agreed(u), p.projectWide(u.dir))) {
				continue
			}
			n := Need{Grant: Grant{Paths: union(needed, p.EnvFiles(c.Dir))}, Offer: true, covers: []use{u}}
			n.Ask = "runs a hook that loads " + p.describeFiles(n.Paths, c.Dir) + seesValues
			list = append(list, Question{Command: c, Need: n})
		}
	}
	return list
}
