package grant

import (
	"guard/internal/consent"
	"guard/internal/policy"
	"guard/internal/programs"
	"guard/internal/shell"
)

// A Planner works out what commands need.
type Planner struct {
	Policy *policy.Policy
	Tools  []programs.Tool // the [[tool]] tables of the settings
	// NoTrust says that the trust list gives nothing.
	NoTrust bool
	// NoYes says that the settings forbid asking the user for a secret.
	NoYes bool
	// Env looks up the variables that guard was started with, and Withheld names the secret ones.
	Env      func(name string) (string, bool)
	Withheld []string
	// Secrets lists the secret files of the project around dir.
	Secrets func(dir string) []policy.Match
	// Session is the id of the agent's session, and SessionDir the directory that it began in.
	// Without an id, a Yes lasts for one call.
	Session, SessionDir string
	// Blind reports that the sandbox cannot see an open, so [Planner.Entitled] is never asked. It may be nil.
	Blind func() bool

	agreements     []consent.Agreement
	agreementsRead bool
	projects       map[string]*Project // by directory

	trusted *consent.TrustList // loaded on first use
	proxied []*programs.Tool   // built on first use
	doomed  []string           // secret files that the commands so far remove
}

// A Need is what one command should be given.
type Need struct {
	Grant
	// Ask completes "COMMAND ...": what the user has to agree to. It is empty if nobody has to.
	Ask string
	// Offer says that the command did not ask for this, but would run wrongly without it.
	Offer bool
	// Optional says that the Offer rests on a guess, so the command may run without it.
	Optional bool
	// Acts says that the command changes something outside the project, so it must see no placeholder.
	Acts bool
	// Remove lists the protected files that the command deletes. The supervisor removes them first.
	Remove []string
	// Loses lists the files in Remove of which no copy is left.
	Loses []string
	// Discards says that the command changes a .env so that a secret is lost.
	Discards bool
	// Script is the trusted script that runs, as it was when its trust was checked.
	Script *consent.TrustedScript
	// Note is a message for whoever ran the command.
	Note string
	// Err says why the command cannot run.
	Err error

	covers []use // the programs for which a Yes lasts
}

// Routed reports whether the command has to go through the supervisor.
func (n Need) Routed() bool {
	hasMessage := n.Ask != "" || n.Note != ""
	return !n.Empty() || len(n.Remove) > 0 || hasMessage
}

// The ends of the questions in [Need.Ask] that several needs share.
const (
	seesValues     = ", so the project's code will see the real values"
	outsideSandbox = "outside the sandbox, where every secret is readable"
)

// Need returns what c needs for itself, whatever launches it.
func (p *Planner) Need(c *shell.Command) Need {
	switch {
	case c.Remote, c.Guessed, len(c.Args) == 0:
		return Need{}
	case c.Name == "guard", c.Args[0].Text == p.Policy.Self:
		return p.selfNeed(c)
	case programs.RunAsRoot.Has(c.Name):
		return Need{Grant: Grant{Unconfined: true}, Ask: "runs as root, " + outsideSandbox}
	}
	trusted := p.trustedNeed(c)
	if trusted.Err != nil || trusted.Exposes() && !p.stoppedBeyond(trusted.Grant, c) {
		return trusted
	}
	n := p.removal(c)
	if !n.Routed() {
		n = p.restoration(c)
	}
	if !n.Routed() {
		n = p.managerNeed(c)
	}
	n.Note = trusted.Note
	if n.Ask == "" && len(n.Remove) == 0 {
		p.addDotenv(&n, c)
	}
	if trusted.Exposes() {
		n.Grant, n.Script = n.Plus(trusted.Grant), trusted.Script
	}
	return n
}

// Launched takes a chain of commands, each of which launches the next. It returns the need of the first that has one,
// and the chain up to that command. A launcher such as npx, which needs only its rc files,
// gives way to the command that it launches, and adds those files to that command's need.
func (p *Planner) Launched(chain []*shell.Command) (Need, []*shell.Command) {
	var launcher Need
	for i, c := range chain {
		switch n := p.Need(c); {
		case c.Name == "guard", !n.Routed() && n.Err == nil:
		case n.isOnlyRC():
			launcher = n
		default:
			n.Settings = n.Settings || launcher.Settings
			return n, chain[:i+1]
		}
	}
	return launcher, chain
}

// isOnlyRC reports whether n is a package manager's rc files and nothing more.
func (n Need) isOnlyRC() bool {
	rcFiles := Grant{Settings: true, Registries: true}
	return n.Settings && n.Err == nil && rcFiles.Includes(n.Grant)
}

// A Question is a command with its need. The user has to agree to it if [Need.Ask] is set.
type Question struct {
	Command *shell.Command
	Need
}

// Needs returns the commands in a script that need something.
// It leaves out a command whose launcher has a grant, which the command inherits. guard and sudo always count.
func (p *Planner) Needs(s *shell.Script) (list []Question) {
	granted, withoutSecrets := map[*shell.Command]bool{}, map[*shell.Command]bool{}
	for _, c := range s.Commands {
		inherits := granted[c.Via]
		granted[c] = inherits
		if inherits && c.Name != "guard" && c.Name != "sudo" {
			continue
		}
		n := p.Need(c)
		withoutSecrets[c] = n.WithoutSecrets || withoutSecrets[c.Via]
		if n.Offer && withoutSecrets[c] {
			continue
		}
		if n.Masked || n.Unconfined || len(n.Paths) > 0 {
			granted[c] = true
		}
		if n.Routed() || n.Err != nil {
			list = append(list, Question{Command: c, Need: n})
		}
	}
	return list
}
