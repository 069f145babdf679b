package grant

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/trust"
)

// Env is the arguments of guard env.
type Env struct {
	Verb  string // "show", "set", "unset" or "copy"
	File  string // the file that is shown or changed
	From  string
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
		if e.Items = rest; len(rest) == 0 {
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

// loses says which secrets the change would destroy, or "".
func (e Env) loses(dir string) string {
	file, from := e.Paths(dir)
	content, _ := policy.Read(file)
	if e.Verb == "copy" {
		if source, _ := policy.Read(from); source != content && dotenv.HasSecret(content) {
			return "replaces " + e.File + ", whose secrets cannot be had back"
		}
		return ""
	}
	var keys []string
	for _, entry := range dotenv.Parse(content) {
		if entry.Secret() && slices.ContainsFunc(e.Items, func(item string) bool { return strings.HasPrefix(item+"=", entry.Key+"=") }) {
			keys = append(keys, entry.Key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("discards the secret value of %s in %s, which cannot be had back", strings.Join(keys, ", "), e.File)
}

// steersScript says how a change could send a trusted script's secret elsewhere, as a new API_URL or PATH would, or "".
func (p *Planner) steersScript(e Env, dir string) string {
	isNumber := func(item string) bool {
		_, value, _ := strings.Cut(item, "=")
		return strings.Trim(value, "0123456789") == ""
	}
	if e.Verb != "set" || !slices.ContainsFunc(e.Items, func(item string) bool { return !isNumber(item) }) {
		return ""
	}
	file, _ := e.Paths(dir)
	file = p.asProtected(file)
	top, repository := trust.Locate(filepath.Dir(file))
	list, _ := trust.Load(p.Policy.State)
	if list == nil {
		return "" // Every other command says what is wrong with it.
	}
	for _, entry := range list.Entries {
		if g, _ := p.With(entry.With, top); entry.Script != "" && entry.Repository == repository && slices.Contains(g.Paths, file) {
			return "changes a setting that the trusted " + entry.Script + " reads, which could send its secrets elsewhere"
		}
	}
	return ""
}
