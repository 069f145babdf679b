package supervisor

import (
	"path/filepath"
	"slices"

	"guard/internal/cmdline"
	"guard/internal/dotenv"
	"guard/internal/envfile"
	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// envCommand does the work of guard env for a confined caller, and sends it the output.
func (j *job) envCommand() error {
	e, err := cmdline.ParseEnv(j.request.Argv[2:])
	if err != nil {
		return err
	}
	out, err := j.runEditor(e)
	if err != nil {
		return &protocol.Failure{Status: 1, Reason: err.Error()}
	}
	j.conn.Tell(&protocol.Exited{Stdout: out})
	return nil
}

// runEditor runs the editor in a sandbox that opens .env files and nothing else, so that no symlink can lead it
// to a credential store or to guard's settings. On macOS, where a thread cannot be confined,
// the editor's own checks have to do.
func (j *job) runEditor(e cmdline.Env) (out string, err error) {
	editor := envfile.Editor{Policy: j.call.Policy, Dir: j.request.Dir, Scope: j.call.Scope}
	if e.Verb != "show" {
		if err := j.checkTranscript(e); err != nil {
			return "", err
		}
		editor.Writer, err = j.writes.Writing()
		if err != nil {
			return "", err
		}
		defer editor.Writer.Close()
		j.keepEnvFile(e)
	}
	if e.Verb == "copy" {
		destination, source := e.Paths(j.request.Dir)
		if err := j.sandboxes.CheckCopy(source, destination); err != nil {
			return "", err
		}
	}

	var envFiles []string
	for _, m := range j.sandboxes.Protected() {
		if m.Kind == policy.Project && m.Class.IsDotenv() {
			envFiles = append(envFiles, m.Path)
		}
	}
	// A protected symlink is pinned and its target is hidden, so no command can have redirected it.
	editor.Follows = func(link string) bool { return slices.Contains(envFiles, link) }

	var changed string
	err = j.sandboxes.Confine(sandboxes.Granting(grant.Grant{Paths: envFiles}), func() (err error) {
		out, changed, err = editor.Do(e)
		return err
	})
	if err != nil {
		return "", err
	}
	if changed != "" {
		editor.Remember(changed)
		j.watcher.Learn(changed)
	}
	return out, nil
}

// checkTranscript returns an error if a change would put a secret that the agent does not know into its transcript.
func (j *job) checkTranscript(e cmdline.Env) error {
	file, source := e.Paths(j.request.Dir)
	writesSecret := holdsSecret(file) || e.Verb == "copy" && holdsSecret(source)
	if !writesSecret {
		return nil
	}
	real, _ := fsys.Resolve(file)
	top := git.WorkTree(filepath.Dir(real))
	if !slices.Contains(j.call.Scope.Projects, top) { // An agent records only the work tree that the call runs in.
		return nil
	}
	for _, a := range j.call.Agents {
		if a.Snapshots == nil {
			continue
		}
		if err := a.Snapshots.CheckUnrecorded(top, real, j.sandboxes.SnapshotGit()); err != nil {
			return err
		}
	}
	return nil
}

func holdsSecret(envFile string) bool {
	content, _ := fsys.Read(envFile)
	return dotenv.HasSecret(content)
}
