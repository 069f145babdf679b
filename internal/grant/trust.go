package grant

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/trust"
	"guard/internal/words"
)

// Trust is the arguments of guard trust.
type Trust struct {
	Subject      string // a script's path or a command
	With         []string
	List, Remove bool
	JSON         bool
	Help         bool
}

// ParseTrust reads the arguments that follow "guard trust". Flags may stand on either side of the subject.
func ParseTrust(args []string) (Trust, error) {
	f, err := parse(args, "--with", "--list --remove --json -h --help")
	t := Trust{f.Operand(0), shell.Texts(f.Values("--with")), f.Has("--list"), f.Has("--remove"), f.Has("--json"), f.Has("-h --help")}
	switch {
	case err != nil || t.Help:
		return t, err
	case t.List && (t.Remove || t.Subject != "" || len(t.With) > 0):
		return t, errors.New("--list takes nothing else")
	case len(f.Operands) > 1:
		return t, errors.New("put a command of several words in quotes: guard trust 'npm run dev'")
	case !t.List && strings.TrimSpace(t.Subject) == "":
		return t, errors.New("no script or command given")
	}
	return t, nil
}

// parse splits arguments whose flags may stand anywhere.
func parse(args []string, values, switches words.List) (shell.Flags, error) {
	list := shell.Literals(args)
	f := shell.Syntax{Values: values}.Parse(list)
	for _, flag := range f.List {
		if values.Has(flag.Name) && flag.Value.Text == "" {
			return f, fmt.Errorf("%s needs a value", flag.Name)
		} else if !values.Has(flag.Name) && !switches.Has(flag.Name) {
			return f, fmt.Errorf("unknown flag %s", flag.Name)
		}
	}
	return f, nil
}

// trust returns what the user has trusted c with.
func (p *Planner) trust(c *shell.Command) (n Need) {
	if p.trusted == nil {
		if p.trusted, n.Err = trust.Load(p.Policy.State); n.Err != nil {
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
