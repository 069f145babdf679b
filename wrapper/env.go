package wrapper

import (
	"path/filepath"
	"slices"

	"guard/internal/cmdline"
	"guard/internal/envfile"
	"guard/internal/policy"
)

// envCommand does the work of guard env for a confined caller. It does so in a box that opens
// .env files and nothing else, so that no symlink can lead it to a store or to guard's settings.
// On macOS, where a thread cannot be confined, the editor's own checks have to do.
func (j *job) envCommand() error {
	e, err := cmdline.ParseEnv(j.request.argv[2:])
	if err != nil {
		return err
	}
	editor := envfile.Editor{Policy: j.policy, Dir: j.request.dir, Scope: j.scope, Hide: j.hideEverywhere}
	b := new(box)
	for _, m := range j.protected() {
		if m.Kind == policy.Project && m.Class.IsDotenv() {
			b.grant.Paths = append(b.grant.Paths, m.Path)
		}
	}
	editor.Follows = func(link string) bool { return slices.Contains(b.grant.Paths, link) } // It is pinned, and its target hidden.
	j.mu.Lock()
	plan := j.planFor(b)
	j.mu.Unlock()
	var out, changed string
	c, err := enter(j.backend, plan, func([]string) (err error) {
		out, changed, err = editor.Do(e)
		return err
	})
	if err != nil {
		return &Failure{1, err.Error()}
	}
	c.Close()
	if changed != "" {
		editor.Remember(changed)
		j.learn(changed, j.policy.Classify(filepath.Base(changed)))
	}
	tell(j.conn, exited, "0", out)
	return nil
}
