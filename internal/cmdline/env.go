package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/shell"
)

// Env is the arguments of guard env.
type Env struct {
	Verb  string   // "show", "set", "unset" or "copy"
	File  string   // the file that is shown or changed
	From  string   // the source of a copy
	Items []string // KEY=VALUE, or KEY
	JSON  bool
	Help  bool
}

// ParseEnv reads the arguments that follow "guard env".
func ParseEnv(args []string) (Env, error) {
	f, err := parse(args, "--file -f", "--json -h --help")
	file, _ := f.Value("--file -f")
	e := Env{Verb: f.Operand(0), File: cmp.Or(file.Text, ".env"), JSON: f.Has("--json"), Help: f.Has("-h --help")}
	if err != nil || e.Help {
		return e, err
	}
	rest := shell.Texts(f.Operands[min(1, len(f.Operands)):])
	switch e.Verb {
	case "set", "unset":
		e.Items = rest
		if len(rest) == 0 {
			return e, fmt.Errorf("nothing to %s", e.Verb)
		}
		for _, item := range rest {
			if key, _, hasValue := strings.Cut(item, "="); !dotenv.ValidKey(key) || hasValue && e.Verb == "unset" {
				return e, errors.New("a key is made of letters, digits and underscores; name another file with --file")
			}
		}
	case "copy":
		if len(rest) != 2 {
			return e, errors.New("copy takes two files: guard env copy .env ../worktree/.env")
		}
		e.From, e.File = rest[0], rest[1]
	default:
		if len(rest) > 0 {
			return e, fmt.Errorf("unknown action %q", e.Verb)
		}
		e.Verb, e.File = "show", cmp.Or(e.Verb, e.File)
	}
	if e.JSON && e.Verb != "show" {
		return e, fmt.Errorf("--json does not go with %s", e.Verb)
	}
	return e, nil
}

// Paths returns the file and, for a copy, its source, from dir.
func (e Env) Paths(dir string) (file, from string) {
	abs := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(dir, path)
	}
	return abs(e.File), abs(e.From)
}
