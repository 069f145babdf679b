package sandboxes

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/wrapper/environ"
	"guard/wrapper/protocol"
)

// rcVariables returns the variables that the settings of Node's package managers refer to. Yarn stops if one is unset.
func (s *Set) rcVariables(g grant.Grant) (names []string) {
	if !g.Settings {
		return nil
	}
	for _, dir := range append([]string{s.call.Policy.Home}, s.call.Scope.Projects...) {
		for _, name := range [...]string{".npmrc", ".yarnrc.yml"} {
			content, _ := fsys.Read(filepath.Join(dir, name))
			names = append(names, grant.RCVariables(grant.RC(content, g.Registries))...)
		}
	}
	return names
}

// HasRegistryLogin reports whether an install with this grant would get a token, from a variable or from a file.
func (s *Set) HasRegistryLogin(g grant.Grant) bool {
	isWithheld := func(name string) bool { return environ.Has(s.call.Withheld, name) }
	return slices.ContainsFunc(s.rcVariables(g), isWithheld) || slices.ContainsFunc(s.Protected(), holdsRegistryLogin)
}

func holdsRegistryLogin(m policy.Match) bool {
	if !grant.IsRC(m) {
		return false
	}
	content, _ := fsys.Read(m.Path)
	return grant.RC(content, true) != grant.RC(content, false)
}

const npmUserConfig = "npm_config_userconfig"

// NPMSettings returns the variable that gives npm the settings of the .npmrc files that are hidden from sb, if any.
//
// A back end without views has to hide an .npmrc that holds a token. npm would go on without a word,
// and ask the public registry for the user's private packages. So it is pointed at a copy without the token.
func (s *Set) NPMSettings(sb *Sandbox, r *protocol.Request) ([]string, error) {
	wantsSettings := (sb.Grant.Settings || sb.Grant.Masked) && !sb.Grant.Registries // An install gets the real files.
	userFile := filepath.Join(s.call.Policy.Home, ".npmrc")
	chosen := cmp.Or(environ.Get(r.Env, npmUserConfig), environ.Get(r.Env, "NPM_CONFIG_USERCONFIG"), userFile)
	if s.call.Capabilities().Views || !wantsSettings || chosen != userFile {
		return nil, nil
	}
	projectFile := filepath.Join(fsys.FindUp(cmp.Or(r.Dir, s.call.Dir), "package.json"), ".npmrc")
	isHidden := func(path string) bool {
		return slices.ContainsFunc(s.Protected(), func(m policy.Match) bool { return m.Path == path && !sb.Opens(m) })
	}
	files := []string{userFile}
	if isHidden(projectFile) {
		files = append(files, projectFile) // It comes last, because the later of two settings counts.
	} else if !isHidden(userFile) {
		return nil, nil
	}
	var settings string
	for _, path := range files {
		content, _ := fsys.Read(path)
		settings += grant.RC(content, false) + "\n"
	}
	copyPath := filepath.Join(s.call.Policy.Data, fmt.Sprintf("npmrc-%.8x", sha256.Sum256([]byte(settings))))
	if !fsys.IsFile(copyPath) {
		if err := fsys.WriteCache(copyPath, []byte(settings)); err != nil {
			return nil, fmt.Errorf("cannot give npm its settings: %w", err)
		}
	}
	return []string{npmUserConfig + "=" + copyPath}, nil
}

// WithoutNPMSettings drops the variable that [Set.NPMSettings] gave to a caller. A new sandbox gets its own.
func (s *Set) WithoutNPMSettings(env []string) []string {
	if fsys.Within(environ.Get(env, npmUserConfig), s.call.Policy.Data) {
		return environ.Without(env, npmUserConfig)
	}
	return env
}
