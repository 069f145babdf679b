package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/programs"
	"guard/internal/rules"
	"guard/internal/sshagent"
	"guard/internal/toolcall"
	"guard/wrapper/environ"
	"guard/wrapper/gitlogin"
	"guard/wrapper/process"
	"guard/wrapper/sandboxes"
)

// startTool runs a tool with its own credential added to base, the sandbox that it would run in otherwise.
// It returns no process and no error if the tool needs no credential, or may not have it.
func (j *job) startTool(t *programs.Tool, base *sandboxes.Sandbox, masked bool) (*process.Process, error) {
	r := j.request
	program := j.call.Tools.Programs[filepath.Base(r.Argv[0])]
	if slices.Contains(base.Grant.Tools, t.Owns()) {
		return nil, nil // The user has given the caller that credential.
	}
	stores := j.watcher.RefreshStores()
	credential, env, err := j.planner.Vet(t, grant.Call{Args: r.Argv[1:], Dir: r.Dir, Env: j.call.Changed(r.Env)})
	isNeeded := t.Outside || len(credential.Paths) > 0 || j.planner.HasCredential(t, stores)
	if !isNeeded || err == nil && credential.Empty() {
		return nil, nil
	}
	if err == nil {
		err = j.vetProgram(t, program)
	}
	env = environ.With(j.call.Env, append(env, "PATH="+j.call.ToolPath())...)
	if err == nil {
		switch t.Protocol {
		case programs.GitTransport:
			env, err = j.gitConfig().TransportEnv(env, program)
		case programs.GitLFS:
			credential = grant.Grant{Tools: []string{t.Name}} // It gets no file; see lfs.go.
			err = j.gitConfig().VetLFS()
		case programs.PostgresShell, programs.MySQL:
			credential = grant.Grant{} // It gets no file either; see handover.go.
			if env, err = j.handOver(t, env); env == nil && err == nil {
				return nil, nil
			}
		}
	}
	if err != nil {
		// ssh and git fail without a login that they need, whereas a service's tool may report that there is nothing.
		if hint := j.withoutCredential(t, err).Error(); t.Protocol == programs.Generic {
			j.hints.Always(hint)
		} else {
			j.hints.OnFailure(hint)
		}
		return nil, nil
	}

	sb := &sandboxes.Sandbox{
		Grant:       base.Grant.Plus(credential),
		Inheritable: j.inherited,
		CallerPath:  environ.Get(r.Env, "PATH"),
		NoShell:     toolcall.NeedsHandover(t) && !needsShell(program),
	}
	sb.Grant.Masked, sb.Grant.Settings = masked, false // A deploy must never see a placeholder.
	r.Program, r.Env = program, env
	r.Argv[0] = program // ssh starts its own argv[0] again for a jump host.
	if t.Outside {
		return startOutside(j.first, r)
	}
	if t.Protocol == programs.SSH {
		sb.KeepHidden = sshagent.Held(environ.Get(env, "SSH_AUTH_SOCK"), stores)
	}
	if toolcall.NeedsHandover(t) {
		sb.KeepHidden = handedOver(t, stores, sb.Grant)
	}
	if err := j.checkOutputs(t, sb); err != nil {
		return nil, err
	}
	return j.sandboxes.Start(r, sb)
}

func (j *job) gitConfig() gitlogin.Config {
	return gitlogin.Config{Call: j.call, Request: j.request, Git: j.sandboxes.Git}
}

func (j *job) withoutCredential(t *programs.Tool, why error) error {
	var name string
	if t.PartOf == "" {
		name = filepath.Base(j.request.Argv[0]) // It may be one of the tool's other names.
	}
	return fmt.Errorf("%s ran without its credential, because %w\n"+
		"to ask the user for it: guard exec --with %[1]s -- %[3]s",
		cmp.Or(name, t.Name), why, j.call.Retry())
}

// vetProgram checks that the caller means the program that the session began with, and not to print its secret.
func (j *job) vetProgram(t *programs.Tool, program string) error {
	r := j.request
	meant := r.Program
	if meant == "" {
		meant, _ = process.LookPastShims(r.Argv[0], r.Env, 0)
	}
	if !filepath.IsAbs(meant) {
		meant = filepath.Join(r.Dir, meant)
	}
	realMeant, _ := fsys.Resolve(meant)
	realProgram, _ := fsys.Resolve(program)
	// git finds its transport in its own directory and not on the PATH, so the caller has no choice of it.
	isOther := realMeant != realProgram && t.Protocol != programs.GitTransport
	if program == "" || isOther {
		return fmt.Errorf("%s is not the %s that was installed when the session began",
			j.call.Policy.Short(meant), t.Name)
	}
	if path := j.newConfig(t); path != "" {
		return fmt.Errorf("%s was made after the session began, maybe by a command", j.call.Policy.Short(path))
	}
	if approved := j.approval(); approved != nil && approved.Piped {
		return nil // The user has agreed to who gets the output.
	}
	e := j.call.Engine
	if rules.MayPrintSecret(r.Argv) && !e.Checker.Lifted(rules.SecretPrint) {
		return errors.New("it would print a secret")
	}
	// The user's own deny patterns hold for scripts too. The rules about files are left to the sandbox.
	result := engine.Under(e.Config, e.Options()).Checker.Args(r.Argv, r.Dir)
	if result.Verdict == rules.Deny && !result.Rule.SandboxEnforces() {
		return errors.New(result.Reason)
	}
	return nil
}

// newConfig returns a file that the tool takes commands from, and that could not be made read-only
// because it did not exist when the session began. It returns "" if there is none.
func (j *job) newConfig(t *programs.Tool) string {
	if j.call.SessionID() == "" || t.Protocol == programs.GitTransport { // git's settings are vetted one by one.
		return ""
	}
	for _, config := range t.Config {
		path := filepath.Join(j.call.Policy.Home, config)
		if fsys.IsFile(path) && !slices.Contains(j.call.Tools.Configs[t.Name], path) {
			return path
		}
	}
	return ""
}
