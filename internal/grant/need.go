package grant

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/words"
)

// A Planner works out what commands need.
type Planner struct {
	Policy *policy.Policy
	Tools  []programs.Tool // the user's own
	// Env looks up the variables that guard was started with, and Withheld names the secret ones.
	Env      func(name string) (string, bool)
	Withheld []string
	// Secrets lists the secret files of the project around dir.
	Secrets func(dir string) []policy.Match

	trusted *consent.TrustList
	proxied []programs.Tool
	doomed  []string // secret files that the commands so far remove
}

// A Need is what one command should be given.
type Need struct {
	Grant
	// Ask completes "COMMAND ...": what the user has to agree to. It is empty if nobody has to.
	Ask string
	// Offer says that the command did not ask for this, but would run wrongly without it.
	Offer bool
	// Optional says that guard only guesses that, so the command may run without it.
	Optional bool
	// Remove lists the protected files that the command deletes. The supervisor removes them first.
	Remove []string
	// Loses lists those of them of which no copy is left.
	Loses []string
	// Discards says that the command changes a .env so that a secret is lost.
	Discards bool
	// Script is the trusted script that runs, as it was when its trust was checked.
	Script *consent.TrustedScript
	// Note is for whoever ran the command.
	Note string
	// Err says why the command cannot run.
	Err error
}

// Routed reports whether the command has to go through the supervisor.
func (n Need) Routed() bool {
	return !n.Empty() || n.Ask != "" || len(n.Remove) > 0 || n.Note != ""
}

// Need returns what c needs for itself, whatever launches it.
func (p *Planner) Need(c *shell.Command) Need {
	if c.Remote || c.Guessed || len(c.Args) == 0 {
		return Need{}
	}
	if c.Name == "guard" || c.Args[0].Text == p.Policy.Self {
		return p.guard(c)
	}
	if words.List("sudo doas pkexec su").Has(c.Name) {
		return Need{Grant: Grant{Unconfined: true}, Ask: "runs as root, outside the sandbox, where every secret is readable"}
	}
	trusted := p.trust(c)
	if trusted.Exposes() || trusted.Err != nil {
		return trusted
	}
	n := p.removal(c)
	if !n.Routed() {
		n = p.packages(c)
	}
	n.Note = trusted.Note
	switch r := roleOf(c, 0); r {
	case checks:
		n.Masked = true
	case loads, consumes:
		n.Paths = p.dotenvs(c.Dir, policy.Dotenv)
		if c.Name == "direnv" {
			n.Paths = append(n.Paths, p.dotenvs(c.Dir, policy.Envrc)...)
		}
		if n.Offer = len(n.Paths) > 0; n.Offer {
			n.Optional = r == loads
			n.Ask = "loads " + p.describe(n.Grant, c.Dir) + seesValues
		}
	}
	return n
}

const seesValues = ", so the project's code will see the real values"

// Launched returns the need of a chain of commands, each of which launches the next, and the chain up to the one that has it.
// That is the first with a need, but npx and its like yield to their command, and keep only their settings.
func (p *Planner) Launched(chain []*shell.Command) (Need, []*shell.Command) {
	var launcher Need
	for i, c := range chain {
		switch n := p.Need(c); {
		case c.Name == "guard", !n.Routed() && n.Err == nil:
		case n.Settings && n.Err == nil && (Grant{Settings: true, Registries: true}).Includes(n.Grant):
			launcher = n
		default:
			n.Settings = n.Settings || launcher.Settings
			return n, chain[:i+1]
		}
	}
	return launcher, chain
}

// A Question is a command that the user has to agree to.
type Question struct {
	Command *shell.Command
	Need
}

// Needs returns the commands in a script that need something, leaving out those that another one covers.
func (p *Planner) Needs(s *shell.Script) (list []Question) {
	covers := map[*shell.Command]bool{}
	for _, c := range s.Commands {
		if covers[c] = covers[c.Via]; covers[c] && c.Name != "guard" && c.Name != "sudo" {
			continue
		}
		n := p.Need(c)
		covers[c] = covers[c] || n.Masked || n.Unconfined || len(n.Paths) > 0
		if n.Routed() || n.Err != nil {
			list = append(list, Question{c, n})
		}
	}
	return list
}

// Retry returns the flags of guard exec and guard trust that give what n does.
func (p *Planner) Retry(n Need, dir string) (flags string) {
	for _, path := range n.Paths {
		flags += " --with " + shell.QuotePath(p.Name(path, dir))
	}
	return flags
}

// guard returns what one of guard's own commands needs.
func (p *Planner) guard(c *shell.Command) (n Need) {
	own := c.Own()
	if len(own) == 0 {
		return n
	}
	args := shell.Texts(c.Args[1:])
	switch args[0] {
	case "exec":
		e, err := cmdline.ParseExec(args[1:])
		if err != nil || e.Caller {
			return n // It will say so itself.
		}
		if n.Grant, n.Err = p.With(e.With, c.Dir); n.Exposes() {
			n.Ask = "is given " + p.describe(n.Grant, c.Dir) + seesValues
		}
		if len(n.Paths) > 0 && e.Argv[0] == "git" && words.List("add commit stash").HasAny(e.Argv) {
			n.Ask = "is given " + p.describe(n.Grant, c.Dir) + ", so git may RECORD the secrets, and then anyone can read them"
		}
		if n.Masked, n.Unconfined = e.Masked, e.Unconfined; e.Unconfined {
			n.Ask = "runs outside the sandbox, where every secret is readable"
		}
	case "trust":
		if t, err := cmdline.ParseTrust(args[1:]); err == nil && !t.List && !t.Remove {
			n.Ask = fmt.Sprintf("lets it use %s from now on, without asking%s", cmp.Or(strings.Join(t.With, ", "), consent.DefaultWith), seesValues)
		}
	case "scan":
		if len(args) > 1 && args[1] == consent.AllowFlag {
			n.Ask = "lets this be pushed from now on: " + consent.FindingStore(p.Policy.Dirs).Summary(args[2:])
		}
	case "env":
		if e, err := cmdline.ParseEnv(args[1:]); err == nil {
			loses := lostSecrets(e, c.Dir)
			n.Ask, n.Discards = cmp.Or(loses, p.steersScript(e, c.Dir)), loses != ""
		}
	}
	return n
}

// files returns the project's secret files of one class that a program in dir may load:
// those in dir, above it and below it, in the same repository.
func (p *Planner) files(dir string, class policy.Class) (paths []string) {
	if dir == "" {
		return nil
	}
	dir, _ = fsys.Resolve(dir)
	top := git.WorkTree(dir)
	for _, m := range p.Secrets(dir) {
		holder := filepath.Dir(m.Path)
		above := fsys.Within(dir, holder) && !fsys.Within(p.Policy.Home, holder)
		if m.Class == class && (above || fsys.Within(holder, dir)) && git.WorkTree(holder) == top {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// dotenvs leaves out the backups and swap files that no loader reads.
func (p *Planner) dotenvs(dir string, class policy.Class) []string {
	return slices.DeleteFunc(p.files(dir, class), func(path string) bool {
		return words.List("~ .bak .backup .old .orig .save .swp").Any(path, strings.HasSuffix)
	})
}
