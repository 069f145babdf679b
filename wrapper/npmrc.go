package wrapper

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/grant"
)

// A back end without views, such as that of macOS, has to hide an .npmrc that holds a token. npm would go on without
// a word, and ask the public registry for the user's private packages. So it is pointed at a copy without the token.

const npmUserConfig = "npm_config_userconfig"

// npmSettings returns the variable that gives npm the settings of the .npmrc files that are hidden from a box, if any.
func (j *job) npmSettings(b *box) ([]string, error) {
	wantsSettings := (b.grant.Settings || b.grant.Masked) && !b.grant.Registries // An install gets the real files.
	userFile := filepath.Join(j.policy.Home, ".npmrc")
	chosen := cmp.Or(getenv(j.request.env, npmUserConfig), getenv(j.request.env, "NPM_CONFIG_USERCONFIG"), userFile)
	if j.backend.Views() || !wantsSettings || chosen != userFile {
		return nil, nil
	}
	projectFile := filepath.Join(fsys.FindUp(cmp.Or(j.request.dir, j.dir), "package.json"), ".npmrc")
	var hidden []string
	for _, m := range j.protected() {
		if (m.Path == userFile || m.Path == projectFile) && !b.opens(m) {
			hidden = append(hidden, m.Path)
		}
	}
	if len(hidden) == 0 {
		return nil, nil
	}
	var settings string
	for _, path := range [...]string{userFile, projectFile} { // The later setting counts.
		if path == userFile || slices.Contains(hidden, path) {
			content, _ := fsys.Read(path)
			settings += grant.RC(content, false) + "\n"
		}
	}
	copyPath := filepath.Join(j.policy.Data, fmt.Sprintf("npmrc-%.8x", sha256.Sum256([]byte(settings))))
	if !fsys.IsFile(copyPath) {
		if err := fsys.WriteCache(copyPath, []byte(settings)); err != nil {
			return nil, fmt.Errorf("cannot give npm its settings: %w", err)
		}
	}
	return []string{npmUserConfig + "=" + copyPath}, nil
}

// withoutNPMSettings drops the variable that [job.npmSettings] gave the caller. A new box gets its own.
func (s *supervisor) withoutNPMSettings(env []string) []string {
	if fsys.Within(getenv(env, npmUserConfig), s.policy.Data) {
		return without(env, npmUserConfig)
	}
	return env
}
