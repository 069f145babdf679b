package grant

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/shell"
	"guard/internal/words"
)

// trust returns what the user has trusted c with.
func (p *Planner) trust(c *shell.Command) (n Need) {
	if p.trusted == nil {
		if p.trusted, n.Err = consent.LoadTrust(p.Policy.State); n.Err != nil {
			return n
		}
	}
	if len(p.trusted.Entries) == 0 || c.Dir == "" {
		return n
	}
	argv := shell.Texts(c.Args)
	script := c.Args[0]
	if words.List("sh bash zsh").Has(script.Text) && len(argv) > 1 {
		script = c.Args[1]
	}
	if path, ok := c.Path(script); ok && (strings.Contains(script.Text, "/") || script.Text != argv[0]) {
		entry, checked, found := p.trusted.Script(path)
		switch {
		case found && checked == nil:
			n.Note = fmt.Sprintf("%s has changed since it was trusted, so it runs without its secrets\nto trust it as it is now: guard trust %[2]s%s",
				script.Text, shell.Quote(script.Text), entry.Flags())
			return n
		case found:
			n.Grant, n.Err = p.With(entry.With, checked.Top)
			n.Script = checked
			return n
		}
	}
	known := slices.IndexFunc(c.Args, func(w shell.Word) bool { return !w.Known })
	if known >= 0 {
		argv = argv[:known]
	}
	if entry, top, found := p.trusted.Command(argv, c.Dir); found {
		n.Grant, n.Err = p.With(entry.With, top)
		n.Settings = nodeManagers.Has(c.Name)
	}
	return n
}
