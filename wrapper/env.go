package wrapper

import (
	"slices"

	"guard/internal/cmdline"
	"guard/internal/dotenv"
	"guard/internal/envfile"
	"guard/internal/fsys"
	"guard/internal/policy"
)

// envCommand does the work of guard env for a confined caller, and sends it the output.
func (j *job) envCommand() error {
	e, err := cmdline.ParseEnv(j.request.argv[2:])
	if err != nil {
		return err
	}
	out, err := j.runEditor(e)
	if err != nil {
		return &Failure{Status: 1, Reason: err.Error()}
	}
	tell(j.conn, exited, "0", out)
	return nil
}

// runEditor runs the editor in a box that opens .env files and nothing else, so that no symlink can lead it
// to a credential store or to guard's settings. On macOS, where a thread cannot be confined,
// the editor's own checks have to do.
func (j *job) runEditor(e cmdline.Env) (out string, err error) {
	editor := envfile.Editor{Policy: j.policy, Dir: j.request.dir, Scope: j.scope}
	if e.Verb != "show" {
		if err := j.checkTranscript(e); err != nil {
			return "", err
		}
		if editor.Writer, err = j.writes().Writing(); err != nil {
			return "", err
		}
		defer editor.Writer.Close()
	}

	b := new(box)
	for _, m := range j.protected() {
		if m.Kind == policy.Project && m.Class.IsDotenv() {
			b.grant.Paths = append(b.grant.Paths, m.Path)
		}
	}
	// A protected symlink is pinned and its target is hidden, so no command can have redirected it.
	editor.Follows = func(link string) bool { return slices.Contains(b.grant.Paths, link) }
	j.mu.Lock()
	plan := j.planFor(b)
	j.mu.Unlock()

	var changed string
	c, err := enter(j.backend, plan, func([]string) (err error) {
		out, changed, err = editor.Do(e)
		return err
	})
	if err != nil {
		return "", err
	}
	c.Close()
	if changed != "" {
		editor.Remember(changed)
		j.learn(changed)
	}
	return out, nil
}

// checkTranscript returns an error if the change would put a secret that the agent does not know into its transcript.
func (j *job) checkTranscript(e cmdline.Env) error {
	file, from := e.Paths(j.request.dir)
	holdsSecret := func(path string) bool {
		content, _ := fsys.Read(path)
		return dotenv.HasSecret(content)
	}
	if holdsSecret(file) || e.Verb == "copy" && holdsSecret(from) {
		real, _ := fsys.Resolve(file)
		return j.checkUnrecorded(real)
	}
	return nil
}
