package wrapper

import (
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
)

// tool runs a tool with its own credential added to caller, the box that it would run in otherwise.
// It returns nothing if the tool needs no credential, or may not have it.
func (j *job) tool(t *programs.Tool, caller *box, masked bool) (*process, error) {
	r := j.request
	program := j.tools.Programs[filepath.Base(r.argv[0])]
	if slices.Contains(caller.grant.Tools, t.Owns()) {
		return nil, nil // The user has given the caller that credential.
	}
	stores := j.refreshStores()
	g, env, err := j.planner.Vet(t, grant.Call{Args: r.argv[1:], Dir: r.dir, Env: j.changed(r.env)})
	needed := t.Outside || len(g.Paths) > 0 || j.planner.HasCredential(t, stores)
	if !needed || err == nil && g.Empty() {
		return nil, nil
	}
	if err == nil {
		err = j.vetProgram(t, program)
	}
	env = with(j.env, append(env, "PATH="+j.toolPath())...)
	if err == nil && t.Name == "git-remote-https" {
		env, err = j.transportEnv(env, program)
	}
	if err == nil && t.Name == lfs {
		g = grant.Grant{Tools: []string{lfs}}
		err = j.vetLFS()
	}
	if err != nil {
		note := j.withoutCredential(t.Name, err).Error()
		j.mu.Lock()
		j.note = note
		j.mu.Unlock()
		return nil, nil
	}

	b := &box{grant: caller.grant.Plus(g), handsOn: j.inherited, callerPath: getenv(r.env, "PATH")}
	b.grant.Masked, b.grant.Settings = masked, false // A deploy must never see a placeholder.
	// ssh starts its own argv[0] again for a jump host.
	r.program, r.argv[0], r.env = program, program, env
	if t.Outside {
		return j.outside(r)
	}
	if t.Name == "ssh" {
		b.keep = sshagent.Held(getenv(env, "SSH_AUTH_SOCK"), stores)
	}
	return j.start(r, b)
}

func (s *supervisor) withoutCredential(tool string, why error) error {
	return fmt.Errorf("%s ran without its credential, because %w\nto ask the user for it: guard exec --with %[1]s -- %[3]s", tool, why, s.retry())
}

// changed returns the variables of a request that differ from the supervisor's own.
func (s *supervisor) changed(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return slices.Contains(s.env, pair) })
}

// vetProgram checks that the caller means the tool that the supervisor knows, and not to print its secret.
func (j *job) vetProgram(t *programs.Tool, program string) error {
	r := j.request
	meant := r.program
	if meant == "" {
		meant, _ = nextProgram(r.argv[0], r.env, 0)
	}
	if !filepath.IsAbs(meant) {
		meant = filepath.Join(r.dir, meant)
	}
	a, _ := fsys.Resolve(meant)
	if b, _ := fsys.Resolve(program); program == "" || a != b && t.Name != "git-remote-https" {
		return fmt.Errorf("%s is not the %s that was installed when the session began", j.policy.Short(meant), t.Name)
	}
	if c := j.approval(); c != nil && c.Piped {
		return nil // The user has agreed to who gets the output.
	}
	if rules.MayPrintSecret(r.argv) && !j.engine.Checker.Lifted(rules.SecretPrint) {
		return errors.New("it would print a secret")
	}
	// The user's own deny patterns hold for scripts too. What a call may read is up to its box.
	v := engine.Under(j.engine.Config, j.engine.Options()).Checker.Args(r.argv, r.dir)
	if v.Verdict == rules.Deny && !v.Rule.SandboxEnforces() {
		return errors.New(v.Reason)
	}
	return nil
}

// toolPath is a tool's PATH: the git and ssh that it runs come back to the supervisor.
func (s *supervisor) toolPath() string {
	if s.tools.Shims == "" {
		return s.trustedPath()
	}
	return s.tools.Back() + ":" + s.trustedPath()
}
