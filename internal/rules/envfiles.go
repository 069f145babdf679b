package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/secret"
	"guard/internal/shell"
)

// A project's file with a well-known name is judged by that name. This file has the exception:
// such a file is an ordinary one as long as there is no secret in it to show or to lose.

// holdsNothing reports whether m is a project's secret file that is missing, or an env file with no secret in it.
// It says no if guard cannot see the file, or if the name leads somewhere else.
func (x *check) holdsNothing(m policy.Match) bool {
	if m.Kind != policy.Project || m.Class == policy.Listed || x.remote() || fsys.Within(m.Path, nowhere) {
		return false
	}
	if real, _ := fsys.Resolve(m.Path); x.Policy.JudgeTarget(real).Kind != policy.Project || x.Policy.InStore(real) {
		return false
	}
	if strings.ContainsAny(filepath.Base(m.Path), "*?[$") {
		return false
	}
	if info, err := os.Stat(m.Path); err == nil && !info.Mode().IsRegular() {
		return false // A password manager may serve the file through a FIFO, whose content guard cannot look at.
	}
	content, err := fsys.Read(m.Path)
	return os.IsNotExist(err) || err == nil && m.Class.IsDotenv() && !m.Class.HoldsSecret(content)
}

// mayShow reports whether reading m shows no secret. A command that makes a secret file is confined
// only from the next call on, so no earlier command of the line may be one that could fill it.
func (x *check) mayShow(m policy.Match) bool {
	if !m.Class.IsDotenv() || !x.holdsNothing(m) && !x.isPlainFixture(m) {
		return false
	}
	if x.cmd == nil {
		return exists(m.Path)
	}
	return (exists(m.Path) || x.mentioned(m.Path) || x.earlier(writesTo(m))) && !x.afterFetch()
}

// isPlainFixture reports whether m is an env file just as it was committed, in which the detector finds nothing.
// The sandbox leaves it readable, so its odd lines and long values get the benefit of the doubt.
func (x *check) isPlainFixture(m policy.Match) bool {
	if m.Kind != policy.Project || x.remote() || x.Policy.Committed == nil || !fsys.IsFile(m.Path) {
		return false
	}
	content, err := fsys.Read(m.Path)
	content = secret.Narrow(content)
	looksPlain := len(secret.Find(content)) == 0 && !secret.HasBareKey(content)
	return err == nil && looksPlain && x.Policy.Committed(m.Path)
}

// afterFetch reports whether [mayFetchSecrets] holds for an earlier command. It looks at each command once.
func (x *check) afterFetch() bool {
	for x.plainUpTo < x.index && !mayFetchSecrets(x.script[x.plainUpTo]) {
		x.plainUpTo++
	}
	return x.plainUpTo < x.index
}

// writesTo returns a test for a command whose output is redirected to m.
func writesTo(m policy.Match) func(*shell.Command) bool {
	return func(c *shell.Command) bool {
		path, _ := c.Path(c.Into)
		return path == m.Path
	}
}

// mayFetchSecrets reports whether c could put a value that the agent does not know into a file.
// Plain file tools cannot, since the files that hold such values are closed to them.
func mayFetchSecrets(c *shell.Command) bool {
	if len(c.Args) == 0 {
		return false
	}
	if c.Name == "git" {
		return !programs.GitReadVerbs.Has(c.Git().Sub)
	}
	if c.Name == "guard" || programs.FindTool(c.Name, nil) != nil {
		return true
	}
	return c.Name != "pwd" && !programs.IsFileTool(c.Name)
}

// underGuard returns the whole line under guard exec with flags, in backquotes.
func (x *check) underGuard(flags string) string { return "`" + shell.UnderGuard(flags, x.source) + "`" }

// withFlags returns the flags of guard exec that give the variables.
func withFlags(names []string) string { return "--with " + strings.Join(names, " --with ") }

// expandedTooEarly checks a guard exec whose arguments use a variable that only its command would be given.
// The calling shell expands those first, so the command would get an empty string.
func (x *check) expandedTooEarly() {
	c := x.cmd
	if c.Name != "guard" || c.Inner == 0 {
		return
	}
	e, _ := cmdline.ParseExec(shell.Texts(c.Args[2:]))
	var early []string
	for _, w := range c.Args[c.Inner:] {
		for _, name := range w.Vars {
			if !slices.Contains(early, name) && x.isGivenBy(e, name) {
				early = append(early, name)
			}
		}
	}
	prefix, _, found := strings.Cut(c.Source, " -- ")
	isSource := func(c *shell.Command) bool { return c.Name == "source" || c.Name == "." }
	outerGrant := x.grantedByFlags() || x.earlier(isSource)
	if len(early) == 0 || !found || outerGrant {
		return
	}
	others := slices.DeleteFunc(e.With, func(name string) bool { return slices.Contains(early, name) })
	with := slices.Concat(early, others)
	for i := range with {
		with[i] = shell.QuotePath(with[i])
	}
	retry := shell.UnderGuard(withFlags(with), strings.Replace(x.source, prefix+" -- ", "", 1))
	x.advise(SecretVariable, "the shell would expand $"+early[0]+" to nothing before guard exec gives it",
		"Run `"+retry+"`, which asks the user.")
}

// isGivenBy reports whether a variable that the calling shell lacks is among what the flags of guard exec give.
func (x *check) isGivenBy(e cmdline.Exec, name string) bool {
	if value := x.getenv(name); value != "" {
		return secret.Variable(name, value) && slices.Contains(e.With, name)
	}
	return slices.ContainsFunc(e.With, func(with string) bool {
		path, _ := x.cmd.Path(shell.Literal(with))
		if with == name || !x.judge(path).Class.IsDotenv() {
			return with == name
		}
		content, _ := fsys.Read(path)
		return slices.ContainsFunc(dotenv.Parse(content), func(entry dotenv.Entry) bool { return entry.Key == name })
	})
}
