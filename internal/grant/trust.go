package grant

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// trustedNeed returns what the user has trusted c with, as a script or else as a command.
func (p *Planner) trustedNeed(c *shell.Command) (n Need) {
	if p.trusted == nil {
		p.trusted, n.Err = consent.LoadTrust(p.Policy.State)
	}
	if n.Err != nil || len(p.trusted.Entries) == 0 || c.Dir == "" {
		return n
	}
	if scriptNeed, found := p.trustedScriptNeed(c); found {
		return scriptNeed
	}
	argv := shell.Texts(c.Args)
	if unknown := slices.IndexFunc(c.Args, func(w shell.Word) bool { return !w.Known }); unknown >= 0 {
		argv = argv[:unknown]
	}
	if entry, top, found := p.trusted.Command(argv, c.Dir); found {
		n.Grant, n.Err = p.With(entry.With, top)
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
		n.Note = fmt.Sprintf("%s has changed since it was trusted, so it runs without its secrets\n"+
			"to trust it as it is now: guard trust %s%s", script.Text, shell.Quote(script.Text), entry.Flags())
	default:
		n.Grant, n.Err = p.With(entry.With, checked.Top)
		n.Script = checked
	}
	return n, found
}
