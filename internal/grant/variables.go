package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/policy"
)

// FromEnvFile looks a variable up for --with NAME, in the env files of the project around dir.
// The nearest directory at or above dir counts first, and there .env.local before .env, as loaders have it.
// Files for other environments, such as .env.production, are never used: the user has to name those.
func (p *Planner) FromEnvFile(name, dir string) (value, file string, found bool) {
	if dir == "" {
		return "", "", false
	}
	top := p.ProjectOf(dir).Top
	for dir, _ = fsys.Resolve(dir); ; dir = filepath.Dir(dir) {
		for _, base := range [...]string{".env.local", ".env", ".dev.vars"} {
			file = filepath.Join(dir, base)
			// A symlink must not lead the lookup into a credential store.
			real, _ := fsys.Resolve(file)
			if kind := p.Policy.Judge(real).Kind; !fsys.IsFile(real) || kind != policy.None && kind != policy.Project {
				continue
			}
			content, _ := fsys.Read(file)
			value, found = dotenv.Lookup(content, name)
			if found {
				return value, file, true
			}
		}
		if dir == top || !fsys.Within(dir, top) {
			return "", "", false
		}
	}
}

// describeVariable names a variable for a question, with the file that it would be taken from.
func (p *Planner) describeVariable(name, dir string) string {
	if _, isSet := p.Env(name); !isSet {
		if _, file, found := p.FromEnvFile(name, dir); found {
			return name + " from " + p.Name(file, dir)
		}
	}
	return name
}

// Referenced returns those of the names that a command line uses as variables:
// $NAME in the shell, and env.NAME, environ["NAME"] or getenv("NAME") in inline code.
// A bare name, as in a search for it, does not count.
func Referenced(line string, names []string) []string {
	leads := [...]string{"$", "${", "${#", "printenv ", "env.", `["`, `['`, `("`, `('`, `[\"`, `(\"`, "ENV{"}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		for rest := line; ; {
			before, after, found := strings.Cut(rest, name)
			if !found || name == "" {
				return true
			}
			endsHere := after == "" || !dotenv.IsNameByte(after[0])
			precedes := func(lead string) bool { return strings.HasSuffix(before, lead) }
			if endsHere && slices.ContainsFunc(leads[:], precedes) {
				return false
			}
			rest = after
		}
	})
}
