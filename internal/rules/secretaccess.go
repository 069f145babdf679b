package rules

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/cmdline"
	"guard/internal/envread"
	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// use checks one thing that the current command does to one file.
func (x *check) use(u use) {
	if !mayNameFile(u.path.Text) {
		return
	}
	path := x.locate(u.path)
	if u.how == mayLoad && (x.cmd.Remote || !exists(path)) {
		return
	}
	m := x.judge(path)
	unmatchedGlob := u.path.Pattern == u.path.Text && x.cmd.Dir != ""
	if m.Kind == policy.Project && unmatchedGlob {
		return
	}
	switch u.how {
	case reads, searches:
		x.read(m, path, u.path)
	case sources, mayLoad:
		x.load(m, u)
	case mounts:
		x.mount(m, path)
	case chmods:
		if isGuards(m) {
			x.change(m, path, "change")
		}
	case seeds:
		// A project's secret file may be made from its template, as long as that replaces nothing.
		if m.Kind != policy.Project || exists(path) && !x.testedEarlier(u.path) {
			x.change(m, path, "overwrite")
		}
	case writes:
		x.change(m, path, "write to")
	case removes:
		x.remove(m, path)
	case ignores:
	}
}

// mayNameFile rules out the standard streams, and arguments that are plainly text.
func mayNameFile(text string) bool {
	const maxLength = 4 * syscall.NAME_MAX
	isStream := text == "" || text == "-" || text == "/dev/null"
	return !isStream && len(text) <= maxLength && !strings.Contains(text, "\n")
}

// isGuards reports whether m is a file that guard's protection depends on.
func isGuards(m policy.Match) bool { return m.Kind == policy.ReadOnly || m.Kind == policy.State }

// testedEarlier reports whether the line looks for the file first, as in [ -f .env ] || cp .env.example .env.
func (x *check) testedEarlier(path shell.Word) bool {
	return x.earlier(func(c *shell.Command) bool {
		return words.List("test [ [[ ls").Has(c.Name) && slices.Contains(shell.Texts(c.Args), path.Text)
	})
}

// read checks a read of path, which the command wrote as w and the policy judged as m.
func (x *check) read(m policy.Match, path string, w shell.Word) {
	if m.Kind == policy.None && x.unseenKey(path) {
		m = policy.ProjectFile(path, policy.PEM)
	}
	if !m.Kind.Unreadable() || w.Known && x.mayShow(m) {
		return
	}
	outcome := x.outcomeOfRead(m, path)
	if outcome == envread.Dropped || outcome == envread.Handed && x.granted() {
		return
	}
	if !w.Known || x.cmd.Remote {
		m.Path = w.Text // The message must not show the stand-in that locate made up.
	}
	consumers := x.consumers(x.cmd)
	isSourced := len(consumers) == 1 && words.List("export env eval source").Has(consumers[0].Name)
	if isSourced || len(consumers) == 0 && x.feedsEnv() {
		x.load(m, use{path: w, how: sources}) // export $(cat .env | xargs)
		return
	}
	x.deny(SecretRead, "read", m)
}

// feedsEnv reports whether the command's output becomes the assignments in "env $(...) PROGRAM".
// The analysis takes that word for the program, so env is not among the command's consumers.
func (x *check) feedsEnv() bool {
	return slices.ContainsFunc(x.script, func(c *shell.Command) bool {
		namesProgram := c.Name == "env" && c.Inner > 0 && c.Inner+1 < len(c.Args)
		return namesProgram && slices.Contains(shell.Producers(c.Args[c.Inner:c.Inner+1]), x.cmd)
	})
}

// unseenKey reports whether a file is named like a private key, and is not there for guard to judge its content.
func (x *check) unseenKey(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	class := x.Policy.Classify(name)
	privatePEM := class == policy.PEM && words.List("priv key").Any(name, strings.Contains)
	keyFile := class == policy.Data && filepath.Ext(name) == ".key"
	if !privatePEM && !keyFile {
		return false
	}
	if strings.Contains(name, "pub") || strings.Contains(name, "*") {
		return false
	}
	return !exists(path) && !x.Policy.Exempt(path) && !x.mentioned(path)
}

// load checks a file that the shell sources, or that is handed to a program which may load it.
func (x *check) load(m policy.Match, u use) {
	if !m.Kind.Unreadable() || x.granted() || u.how == sources && x.holdsNothing(m) {
		return
	}
	if u.how == mayLoad {
		if ownsStore(x.cmd.Name, m) || m.Kind == policy.Project && !x.withheld(m) {
			return
		}
		if x.cmd.Name == "git" { // git would print or record the content.
			x.deny(SecretRead, "read", m)
			return
		}
	}
	next := "Run " + x.underGuard("--with "+x.flagValue(m)) + ", which asks the user."
	x.advise(SecretLoad, x.it()+" would load "+x.describe(m), next)
}

// ownsStore reports whether m is a credential store that the program is given.
func ownsStore(program string, m policy.Match) bool {
	t := programs.FindTool(program, nil)
	return m.ReadByBuilds || m.Tool != "" && (m.Tool == program || t != nil && t.Uses.Has(m.Tool))
}

// withheld reports whether the sandbox will really keep a project's file from a program.
// It does not if the file holds no secret, or is just as it was committed.
func (x *check) withheld(m policy.Match) bool {
	content, err := fsys.Read(m.Path)
	if fsys.IsPipe(m.Path) {
		return m.Class.IsDotenv()
	}
	if err == nil && !m.Class.HoldsSecret(content) {
		return false
	}
	return x.Policy.Committed == nil || !x.Policy.Committed(m.Path)
}

// granted reports whether the command runs under a grant, for which the hook asks separately.
func (x *check) granted() bool { return x.grantedByFlags() || x.Granted != nil && x.Granted(x.cmd) }

// grantedByFlags reports whether a guard exec that launches the command gives it a grant.
func (x *check) grantedByFlags() bool {
	for launcher := range x.cmd.Launchers() {
		if launcher.Name != "guard" || len(launcher.Args) < 2 {
			continue
		}
		e, _ := cmdline.ParseExec(shell.Texts(launcher.Args[2:])) // Only guard exec launches a command.
		if e.Masked || e.Unconfined || len(e.With) > 0 {
			return true
		}
	}
	return false
}

// mount checks a path that is shared with a container, which the sandbox does not reach.
func (x *check) mount(m policy.Match, path string) {
	if m.Kind == policy.None {
		for _, store := range x.Policy.StoresUnder(path) {
			if !store.ReadByBuilds {
				m = store
				break
			}
		}
	}
	// A Yes for the project's env files says nothing of a credential store.
	allowed := x.grantedByFlags() || m.Kind == policy.Project && x.granted()
	if m.Kind.Unreadable() && !m.ReadByBuilds && !allowed {
		x.deny(SecretRead, "hand to a container", m)
	}
}

// remove checks a delete of path. A project's secret file may go if a copy stays, or if the user is asked.
func (x *check) remove(m policy.Match, path string) {
	if m.Kind != policy.Project {
		x.change(m, path, "remove")
		return
	}
	if x.duplicate(path) || x.granted() || x.holdsNothing(m) {
		return
	}
	next := "If it has to go, " + x.underGuard("--with "+x.flagValue(m)) + " asks the user."
	x.advise(SecretWrite, x.it()+" would remove "+x.describe(m), next)
}

// change checks a write to path, which the policy judged as m. The verb says what kind of write it is.
func (x *check) change(m policy.Match, path, verb string) {
	switch {
	case isGuards(m):
		x.report(GuardOff, x.actor()+" would "+verb+" "+x.describe(m))
	case x.holdsNothing(m):
	case m.Kind != policy.None:
		x.deny(SecretWrite, verb, m)
	case !x.remote():
		x.startupFile(path, verb)
	}
}

// remote reports whether what is being checked is a command on another machine.
func (x *check) remote() bool { return x.cmd != nil && x.cmd.Remote }

// deny reports an access to a protected file, with the next step that suits the file.
func (x *check) deny(id ID, verb string, m policy.Match) {
	writesContent := id == SecretWrite && verb != "remove"
	if c := x.cmd; writesContent && c != nil && c.Name != "" {
		// What goes into a secret file is a secret, whatever it looks like. So the finding omits the arguments.
		withoutArgs := *c
		withoutArgs.Source = c.Name + " …"
		x.cmd = &withoutArgs
		defer func() { x.cmd = c }()
	}
	x.advise(id, x.actor()+" would "+verb+" "+x.describe(m), x.nextStep(id, m))
}

// nextStep says how to get at a protected file safely. It is empty if the rule's own advice is the best there is.
func (x *check) nextStep(id ID, m policy.Match) string {
	file := x.flagValue(m)
	switch {
	case m.Kind == policy.State:
		return "`guard log` shows the log, and `guard trust --list` what is trusted."
	case !m.Class.IsDotenv() || x.remote():
		return ""
	case id == SecretRead:
		return "Run `guard env " + file + "` to see it with its secret values masked, " +
			"or `guard env copy FROM TO` to copy it."
	case file != ".env":
		return "Use `guard env set --file " + file + " KEY=VALUE` or `guard env unset --file " + file + " KEY`."
	}
	return "Use `guard env set KEY=VALUE` or `guard env unset KEY`."
}

// flagValue writes the path of m for a hint, which is run in the directory that the call starts in.
func (x *check) flagValue(m policy.Match) string {
	dir, _ := fsys.Resolve(x.dir)
	for _, start := range [...]string{x.dir, dir} {
		if rel, below := strings.CutPrefix(m.Path, start+"/"); below && m.Kind == policy.Project {
			return shell.Quote(rel)
		}
	}
	return shell.QuotePath(strings.TrimPrefix(x.Policy.Short(m.Path), nowhere+"/"))
}

func (x *check) shownPath(m policy.Match) string {
	return strings.TrimPrefix(x.short(m.Path), nowhere+"/")
}

// describe names a protected file and says what it is.
func (x *check) describe(m policy.Match) string { return x.shownPath(m) + " (" + m.What + ")" }

// actor names what is being checked, for the start of a sentence.
func (x *check) actor() string {
	if x.cmd == nil {
		return "this call"
	}
	return x.it()
}
