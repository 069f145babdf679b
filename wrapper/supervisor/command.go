package supervisor

import (
	"path/filepath"

	"guard/internal/grant"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/internal/toolcall"
	"guard/internal/words"
	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// command runs a command that is not guard's own.
func (j *job) command() (*process.Process, error) {
	r := j.request
	need, chain := j.need()
	need, err := j.settle(need)
	if err != nil {
		return nil, err
	}
	sb := sandboxes.Granting(j.inherited.Plus(need.Grant))
	sb.Script, sb.Offered = need.Script, need.Offer
	j.takeFromEnvFiles(need.Vars)
	if err := j.checkSends(chain[len(chain)-1], sb); err != nil {
		return nil, err
	}
	switch {
	case need.Unconfined:
		r.Env = environ.With(r.Env, "PATH="+j.call.TrustedPath())
		j.conn.NotifyBeforeStart(r.Argv[0] + " runs outside the sandbox")
		return startOutside(j.first, r)
	case len(need.Remove) > 0:
		return (&removal{supervisor: j.supervisor, paths: need.Remove}).start(r, sb)
	case need.Script != nil:
		return j.startTrustedScript(sb, chain[:len(chain)-1])
	case need.Registries && j.sandboxes.HasRegistryLogin(sb.Grant):
		return j.startInstall(sb)
	case need.Registries:
		sb.Grant.Registries, sb.Inheritable.Registries = false, false
	}
	if t := j.planner.Tool(filepath.Base(r.Argv[0])); t != nil {
		p, err := j.startTool(t, sb, need.Masked)
		if p != nil || err != nil {
			return p, err
		}
		if err := j.checkOutputs(t, sb); err != nil {
			return nil, err
		}
	}
	return j.startOrReturn(sb)
}

// harmlessLaunchers start a command without looking at any file.
const harmlessLaunchers words.List = "timeout nohup nice"

// startTrustedScript starts a script that the user has trusted with secrets, through the given launchers.
func (j *job) startTrustedScript(sb *sandboxes.Sandbox, launchers []*shell.Command) (*process.Process, error) {
	for _, launcher := range launchers {
		if !harmlessLaunchers.Has(launcher.Args[0].Text) { // It could read what only the script may.
			return j.startOrReturn(sandboxes.Granting(j.inherited))
		}
	}
	// The caller chooses neither the interpreter nor the code that it loads.
	r := j.request
	r.Env = append(environ.Drop(r.Env, toolcall.LoadsCode), environ.Select(j.call.Env, toolcall.LoadsCode)...)
	r.Env = environ.With(r.Env, "PATH="+j.call.WithShims(j.call.TrustedPath()))
	r.Program = ""
	return j.sandboxes.Start(r, sb)
}

// startInstall starts a package manager with its registry token. The scripts that it runs do not get the token.
func (j *job) startInstall(sb *sandboxes.Sandbox) (*process.Process, error) {
	r := j.request
	sb.Inheritable, sb.CallerPath = j.inherited, environ.Get(r.Env, "PATH")
	if !environ.Has(r.Env, scriptShell) && j.call.Tools.Shims != "" {
		r.Env = environ.With(r.Env, scriptShell+"="+filepath.Join(j.call.Tools.ShimsForTools(), shim.ConfinedShell))
	}
	return j.sandboxes.Start(r, sb)
}

// startOrReturn starts the request in sb. If the sender's own sandbox is as good, it has the sender run it instead.
func (j *job) startOrReturn(sb *sandboxes.Sandbox) (*process.Process, error) {
	r := j.request
	settings, err := j.sandboxes.NPMSettings(sb, r)
	if err != nil {
		return nil, err
	}
	settings = append(settings, j.sandboxes.LoggedOutConfig(sb, r)...)
	// A Yes for a tool has to reach that tool's shim, even if the tool has no login to show.
	gainsTool := j.sender != nil && !j.sender.Inheritable.Includes(grant.Grant{Tools: sb.Inheritable.Tools})
	needsOwn := j.sender == nil || j.hasOwnFiles || sb.CheckPackage != nil || gainsTool
	if needsOwn || j.sender.HoldsToolCredential() || j.sandboxes.Differs(j.sender, sb) {
		r.Env = environ.With(r.Env, settings...)
		return j.sandboxes.Start(r, sb)
	}
	return nil, j.conn.Send(&protocol.InPlace{Env: append(j.sandboxes.Variables(sb, r.Env), settings...)})
}
