package cmdline

import (
	"errors"
	"fmt"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// Trust is the arguments of guard trust.
type Trust struct {
	Subject      string // a script's path or a command
	With         []string
	Project      bool // every program of the project, in place of a Subject
	List, Remove bool
	JSON         bool
	Help         bool
}

// ParseTrust reads the arguments that follow "guard trust". Flags may stand on either side of the subject.
func ParseTrust(args []string) (Trust, error) {
	f, err := parse(args, "--with", "--project --list --remove --json -h --help")
	t := Trust{
		Subject: f.Operand(0),
		With:    shell.Texts(f.Values("--with")),
		Project: f.Has("--project"),
		List:    f.Has("--list"),
		Remove:  f.Has("--remove"),
		JSON:    f.Has("--json"),
		Help:    f.Has("-h --help"),
	}
	namesMore := t.Subject != "" || len(t.With) > 0
	switch {
	case err != nil || t.Help:
		return t, err
	case t.List && (t.Remove || t.Project || namesMore):
		return t, errors.New("--list takes nothing else")
	case t.Project && namesMore:
		return t, errors.New("--project is for every program and all env files, so it takes no command and no --with")
	case len(f.Operands) > 1:
		return t, errors.New("put a command of several words in quotes: guard trust 'npm run dev'")
	case !t.List && !t.Project && strings.TrimSpace(t.Subject) == "":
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
