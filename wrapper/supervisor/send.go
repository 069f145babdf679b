package supervisor

import (
	"path/filepath"

	"guard/internal/grant"
	"guard/internal/outgoing"
	"guard/internal/programs"
	"guard/internal/shell"
	"guard/internal/shim"
	"guard/internal/words"
	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/sandboxes"
	"guard/wrapper/sendscan"
)

// scriptShell is the variable that names the shell in which Node's package managers run a package's scripts.
const scriptShell = "npm_config_script_shell"

// checkSends scans what c, the request's command, would post, upload or publish from the sandbox sb.
func (j *job) checkSends(c *shell.Command, sb *sandboxes.Sandbox) (err error) {
	r := j.request
	scanner := sendscan.Scanner{Call: j.call, Sandboxes: j.sandboxes, Known: j.watcher.Redactor, Grant: sb.Grant}
	switch t := j.planner.Tool(filepath.Base(r.Argv[0])); {
	case t != nil && t.Posts:
		j.hasOwnFiles, err = scanner.Post(r)
		return err
	case t != nil && t.Protocol == programs.GitLFS:
		j.hasOwnFiles, err = scanner.Upload(r)
		return err
	}
	publish := outgoing.PublishOf(c)
	if publish == nil {
		return nil
	}
	env := r.Env
	check := func() error { return scanner.Publish(publish, env) }
	// The package's scripts may build it only now. They come back to the supervisor, which then scans again.
	if publish.RunsScripts() && !environ.Has(env, scriptShell) && j.call.Tools.Shims != "" {
		sb.CheckPackage = check
		r.Env = environ.With(env, scriptShell+"="+filepath.Join(j.call.Tools.ShimsForTools(), shim.ConfinedShell))
	}
	return check()
}

// startPublishScript starts one of the scripts of a package that the sender is publishing.
// If the script may have changed the package, it fails unless the package passes another scan.
func (j *job) startPublishScript() (*process.Process, error) {
	const beforePacking words.List = "prepublish prepublishOnly prepack prepare"
	r := j.request
	if beforePacking.Has(environ.Get(r.Env, "npm_lifecycle_event")) {
		j.afterSuccess = j.sender.CheckPackage
	}
	r.Argv[0], r.Env = "sh", environ.Without(r.Env, scriptShell)
	return j.sandboxes.Start(r, sandboxes.Granting(j.inherited.Plus(grant.Grant{Settings: true})))
}
