package agent

import (
	"slices"
	"strings"
)

// Masks describes an agent's own sandbox that shows commands made-up credentials, and swaps in the real ones as
// requests leave. Those are no secrets, and hiding them would keep the user's set-up from working.
type Masks struct {
	// Mark is in each made-up value.
	Mark string
	// Variable reports whether the user has asked for a variable to be masked.
	Variable func(name string, getenv func(string) string) bool
	// Files returns the files that are masked for this process.
	Files func(getenv func(string) string) []string
}

// IsMask reports whether a value is one that an agent's sandbox has made up.
func IsMask(agents []*Profile, value string) bool {
	return slices.ContainsFunc(agents, func(a *Profile) bool {
		return a.Masks != nil && strings.Contains(value, a.Masks.Mark)
	})
}

// MasksVariable reports whether an agent's sandbox gives commands a made-up value for a variable.
// Where it does not after all, the real value is withheld like any other secret.
func MasksVariable(agents []*Profile, name string, getenv func(string) string) bool {
	return slices.ContainsFunc(agents, func(a *Profile) bool {
		return a.Masks != nil && a.Masks.Variable(name, getenv)
	})
}

// MaskedFiles returns the files that an agent's sandbox shows this process with made-up values.
func MaskedFiles(agents []*Profile, getenv func(string) string) (files []string) {
	for _, a := range agents {
		if a.Masks != nil {
			files = append(files, a.Masks.Files(getenv)...)
		}
	}
	return files
}
