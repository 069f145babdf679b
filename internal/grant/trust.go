package grant

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

func (p *Planner) trustList() (list *consent.TrustList, err error) {
	if p.NoTrust {
		return new(consent.TrustList), nil
	}
	if p.trusted == nil {
		p.trusted, err = consent.LoadTrust(p.Policy.State)
	}
	return p.trusted, err
}

// trustedGrant returns what an entry, whose paths start at top, gives a command in dir.
func (p *Planner) trustedGrant(entry consent.TrustEntry, top, dir string) (Grant, error) {
	g, err := p.With(entry.With, top)
	if entry.EnvFiles {
		g.Paths = union(g.Paths, p.EnvFiles(dir))
	}
	return g, err
}

// stoppedBeyond reports whether c has been stopped for a file that g does not give it.
func (p *Planner) stoppedBeyond(g Grant, c *shell.Command) bool {
	if len(p.ProjectOf(c.Dir).stops) == 0 {
		return false
	}
	u := p.useOf(c)
	isClosed := func(path string) bool { return !g.Opens(p.Policy.Judge(path)) }
	return slices.ContainsFunc(u.project.stoppedOn(u.key), isClosed)
}

// trustCommand returns the command with which the user lets a program load its env files, and paths, for good.
// Its paths start where the session began, since that is where the user will type it.
func (p *Planner) trustCommand(u use, paths []string) string {
	if !slices.ContainsFunc(paths, p.hasNoMaskedView) && p.awaitsAcceptance(u) {
		return consent.AcceptHint
	}
	dir := u.project.Top
	if start, _ := fsys.Resolve(cmp.Or(p.SessionDir, dir)); fsys.Within(start, dir) {
		dir = start
	}
	file, isOwnFile := strings.CutPrefix(u.key, "./")
	if own, _ := fsys.Resolve(u.dir); isOwnFile && own != dir && len(u.command) > 0 {
		u.command = slices.Clone(u.command)
		u.command[len(u.command)-1] = p.Name(filepath.Join(u.project.Top, file), dir)
	}
	command := "guard trust " + shell.Quote(u.name())
	// Named alone, a script gets only its .env.
	mayBeScript := isOwnFile && len(u.command) == 1 && !programs.FrameworkLaunchers.Has(filepath.Base(file))
	isDefault := slices.Equal(paths, []string{dir + "/.env"}) || !mayBeScript
	if isDefault && !slices.ContainsFunc(paths, p.hasNoMaskedView) {
		return command
	}
	return command + p.Retry(Need{Grant: Grant{Paths: union(paths, p.EnvFiles(u.dir))}}, dir)
}

// trustedNeed returns what the user has trusted c with, as a script or else as a command.
func (p *Planner) trustedNeed(c *shell.Command) (n Need) {
	list, err := p.trustList()
	if err != nil || len(list.Entries) == 0 || c.Dir == "" {
		return Need{Err: err}
	}
	if scriptNeed, found := p.trustedScriptNeed(c); found {
		return scriptNeed
	}
	argv := shell.Texts(c.Args)
	if unknown := slices.IndexFunc(c.Args, func(w shell.Word) bool { return !w.Known }); unknown >= 0 {
		argv = argv[:unknown]
	}
	entry, top, found := list.Command(argv, c.Dir)
	if !found && !envuse.Inert(c) && !onlyLaunches(c) {
		entry, top, found = list.Program(p.useOf(c).key, c.Dir)
	}
	if found {
		n.Grant, n.Err = p.trustedGrant(entry, top, c.Dir)
		n.Settings = programs.NodeManagers.Has(c.Name)
	}
	return n
}

// trustedScriptNeed reports whether c runs a script that is in the trust list, and returns what that gets.
func (p *Planner) trustedScriptNeed(c *shell.Command) (n Need, found bool) {
	const scriptShells words.List = "sh bash zsh"
	script := c.Args[0]
	if scriptShells.Has(script.Text) && len(c.Args) > 1 {
		script = c.Args[1]
	}
	comesFromPath := script.Text == c.Args[0].Text && !strings.Contains(script.Text, "/")
	path, ok := c.Path(script)
	if !ok || comesFromPath {
		return n, false
	}
	entry, checked, found := p.trusted.Script(path)
	switch {
	case !found:
	case checked == nil:
		n.Note = fmt.Sprintf("%s has changed since it was trusted, so it is not given its secrets\n"+
			"to trust it as it is now: guard trust %s%s", script.Text, shell.Quote(script.Text), entry.Flags())
	default:
		n.Grant, n.Err = p.trustedGrant(entry, checked.Top, checked.Top)
		n.Script = checked
	}
	return n, found
}
