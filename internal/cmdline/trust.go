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
	Project      bool   // every program of the project, in place of a Subject
	Accept       string // the ID of the repository's shared list
	List, Remove bool
	JSON         bool
	Help         bool
}

// ParseTrust reads the arguments that follow "guard trust". Flags may stand on either side of the subject.
func ParseTrust(args []string) (Trust, error) {
	f, err := parse(args, "--with --accept", "--project --list --remove --json -h --help")
	t := Trust{
		Subject: f.Operand(0),
		With:    shell.Texts(f.Values("--with")),
		Project: f.Has("--project"),
		List:    f.Has("--list"),
		Remove:  f.Has("--remove"),
		JSON:    f.Has("--json"),
		Help:    f.Has("-h --help"),
	}
	for _, id := range f.Values("--accept") {
		t.Accept = id.Text
	}
	namesMore := t.Subject != "" || len(t.With) > 0
	switch {
	case err != nil || t.Help:
		return t, err
	case t.Accept != "" && (len(f.List) > 1 || namesMore):
		return t, errors.New("--accept takes the ID of a list, and nothing else")
	case t.List && (t.Remove || t.Project || namesMore):
		return t, errors.New("--list takes nothing else")
	case t.Project && namesMore:
		return t, errors.New("--project is for every program and all env files, so it takes no command and no --with")
	case len(f.Operands) > 1:
		return t, errors.New("put a command of several words in quotes: guard trust 'npm run dev'")
	case len(f.Operands)+len(t.With) > 0 && strings.TrimSpace(t.Subject) == "":
		return t, errors.New("no script or command given")
	}
	return t, nil
}

// IsShared reports whether the call is about the repository's shared list.
func (t Trust) IsShared() bool { return t.Subject == "" && !t.Project && !t.List }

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
