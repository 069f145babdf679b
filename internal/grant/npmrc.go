package grant

import (
	"path/filepath"
	"strings"

	"guard/internal/policy"
	"guard/internal/secret"
)

// IsRC reports whether a protected file is an rc file: the settings of a Node package manager, such as .npmrc.
func IsRC(m policy.Match) bool {
	isProjectSettings := m.Kind == policy.Project && m.Class == policy.Settings
	return m.Tool == "npm" || isProjectSettings && filepath.Base(m.Path) != "kubeconfig"
}

const publicRegistry = "//registry.npmjs.org/"

// RC returns the content of an rc file without its logins. If registries is set, it keeps those that installing needs.
// The public registry's token is one of them only if a scope is sent there by name, as private packages are.
func RC(content string, registries bool) string {
	hasPrivateScope := false
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "@") && strings.Contains(line+"/", publicRegistry) {
			hasPrivateScope = true
		}
	}
	var b strings.Builder
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\ufeff"))
		isComment := strings.HasPrefix(trimmed, "#") || strings.HasPrefix(trimmed, ";")
		isForInstalling := hasPrivateScope || !strings.HasPrefix(trimmed, publicRegistry)
		if registries && isForInstalling && !isComment {
			b.WriteString(line)
		} else {
			b.WriteString(withoutLogin(line))
		}
	}
	return b.String()
}

func withoutLogin(line string) string {
	spans := secret.Find(line)
	switch {
	case len(spans) == 0:
		return line
	case spans[0].Name == "URL password": // The registry's address has to stay.
		return line[:spans[0].Start] + secret.StandIn("x") + line[spans[len(spans)-1].End:]
	}
	// A placeholder will not do here: a registry refuses a wrong token even for public packages.
	return ""
}

// RCVariables returns the variables that an rc file refers to, as in //host/:_authToken=${NPM_TOKEN}.
func RCVariables(content string) (names []string) {
	for _, after := range strings.Split(content, "${")[1:] {
		if end := strings.IndexAny(after, "}?:-"); end > 0 {
			names = append(names, after[:end])
		}
	}
	return names
}
