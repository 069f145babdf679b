package grant

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// selfNeed returns what one of guard's own commands needs.
// A command whose arguments do not parse needs nothing, because it will only print its error.
func (p *Planner) selfNeed(c *shell.Command) (n Need) {
	if len(c.Own()) == 0 {
		return n
	}
	switch command, args := c.Args[1].Text, shell.Texts(c.Args[2:]); command {
	case "exec":
		if e, err := cmdline.ParseExec(args); err == nil && !e.Caller {
			return p.execNeed(e, c.Dir)
		}
	case "trust":
		t, err := cmdline.ParseTrust(args)
		onlyShows := t.List || t.IsShared() && shell.AllKnown(c.Args)
		if err == nil && t.Accept != "" {
			return p.acceptNeed(t.Accept, c.Dir)
		} else if err == nil && !onlyShows && !t.Remove {
			who, secrets := "it", cmp.Or(strings.Join(t.With, ", "), "the project's env files")
			if t.Project {
				who = "every program of this project"
			}
			n.Ask = "lets " + who + " use " + secrets + " from now on, without asking" + seesValues
		}
	case "scan":
		if len(args) > 0 && args[0] == consent.AllowFlag {
			n.Ask = "lets this be pushed from now on: " + consent.FindingStore(p.Policy.Dirs).Summary(args[1:])
		}
	case "undo":
		if u, err := cmdline.ParseUndo(args); err == nil && u.Drop && !u.Help {
			n.Ask, n.Discards = "removes for good what guard has kept of destroyed files", true
		}
	case "env":
		if e, err := cmdline.ParseEnv(args); err == nil {
			loss := describeLoss(e, c.Dir)
			n.Ask, n.Discards = cmp.Or(loss, p.describeRedirect(e, c.Dir)), loss != ""
		}
	}
	return n
}

// execNeed returns what the flags of guard exec ask for.
func (p *Planner) execNeed(e cmdline.Exec, dir string) (n Need) {
	n.Grant, n.Err = p.With(e.With, dir)
	n.Masked, n.Unconfined, n.WithoutSecrets = e.Masked, e.Unconfined, e.WithoutSecrets
	if e.MCP { // Stopping a server at an open would end it for the whole session.
		n.WithoutSecrets = true
	}
	switch {
	case e.Unconfined:
		n.Ask = "runs " + outsideSandbox
	case len(n.Paths) > 0 && mayRecord(e.Argv):
		const recordsValues = ", so git may RECORD the secrets, and then anyone can read them"
		n.Ask = "is given " + p.describe(n.Grant, dir) + recordsValues
	case n.Exposes():
		n.Ask = "is given " + p.describe(n.Grant, dir) + seesValues
	}
	return n
}

// describeLoss says which secrets a call of guard env would destroy, or returns "".
func describeLoss(e cmdline.Env, dir string) string {
	file, from := e.Paths(dir)
	content, _ := fsys.Read(file)
	if e.Verb == "copy" {
		if source, _ := fsys.Read(from); source != content && dotenv.HasSecret(content) {
			return "replaces " + e.File + ", and with it its secrets"
		}
		return ""
	}
	var keys []string
	for _, entry := range dotenv.Parse(content) {
		namesEntry := func(item string) bool { return strings.HasPrefix(item+"=", entry.Key+"=") }
		if entry.Secret() && slices.ContainsFunc(e.Items, namesEntry) {
			keys = append(keys, entry.Key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return fmt.Sprintf("discards the secret value of %s in %s", strings.Join(keys, ", "), e.File)
}

// describeRedirect says how a call of guard env could make a trusted script send its secret elsewhere,
// as a new API_URL or PATH would. It returns "" if the call could not, as when it sets only numbers.
func (p *Planner) describeRedirect(e cmdline.Env, dir string) string {
	setsText := func(item string) bool {
		_, value, _ := strings.Cut(item, "=")
		return strings.Trim(value, "0123456789") != ""
	}
	if e.Verb != "set" || !slices.ContainsFunc(e.Items, setsText) {
		return ""
	}
	list, err := consent.LoadTrust(p.Policy.State)
	if err != nil {
		return "" // Every other command reports this error.
	}
	file, _ := e.Paths(dir)
	file = p.asProtected(file)
	top, repository := git.Locate(filepath.Dir(file))
	for _, entry := range list.Entries {
		if entry.Script == "" || entry.Repository != repository {
			continue
		}
		if g, _ := p.trustedGrant(entry, top, top); slices.Contains(g.Paths, file) {
			return fmt.Sprintf("changes a setting that the trusted %s reads, which could send its secrets elsewhere",
				entry.Script)
		}
	}
	return ""
}
