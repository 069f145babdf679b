package sandboxes

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/wrapper/environ"
)

// DaemonVariables returns the variables to set in env, so that a command with a grant shares a build daemon only
// with commands that are shown the same. A daemon stays in the sandbox that it was started in, or outside any.
//
// Commands that see no secret keep their daemons, in a registry for each way of hiding secrets.
// A command that sees one gets no lasting daemon, and in case it insists on one, a registry that nobody else knows.
func (s *Set) DaemonVariables(g grant.Grant, env []string) (set []string) {
	seesSecrets := g.Unconfined || len(g.Paths)+len(g.Vars)+len(g.Tools) > 0
	for i := range programs.BuildDaemons {
		daemon := &programs.BuildDaemons[i]
		var options string
		home := cmp.Or(environ.Get(env, daemon.HomeVariable), filepath.Join(s.call.Policy.Home, daemon.Home))
		switch {
		case seesSecrets && daemon.Registry != "":
			registry := filepath.Join(os.TempDir(), "guard-daemons-"+rand.Text())
			options = daemon.Off + " " + shell.Quote(daemon.Registry+registry)
		case seesSecrets, g.Masked && daemon.Registry == "":
			options = daemon.Off
		case daemon.Registry != "" && (s.runsOneOf(daemon) || fsys.IsDir(home)):
			options = shell.Quote(daemon.Registry + filepath.Join(home, "daemon", registryName(g)))
		}
		before := environ.Get(env, daemon.Variable)
		if strings.HasSuffix(before, options) { // There are none, or the caller has them already.
			continue
		}
		if daemon.Appends && before != "" {
			options = before + " " + options
		}
		set = append(set, daemon.Variable+"="+options)
	}
	return set
}

func (s *Set) runsOneOf(daemon *programs.BuildDaemon) bool {
	isClient := func(c *shell.Command) bool { return daemon.Clients.Has(c.Name) }
	return slices.ContainsFunc(s.call.Script.Commands, isClient)
}

func registryName(g grant.Grant) string {
	switch {
	case g.Masked:
		return "guard-masked"
	case g.WithoutSecrets:
		return "guard-without-secrets"
	}
	return "guard"
}
