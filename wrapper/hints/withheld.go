package hints

import (
	"slices"
	"strings"

	"guard/internal/grant"
	"guard/wrapper/environ"
)

// withheldVariables returns a note on the secret variables that the command line uses and was not given, or "".
// It does not depend on the status or the output, since a shell takes an unset variable for an empty one.
func (a *Advisor) withheldVariables() string {
	granted := a.sandboxes.Granted()
	used := grant.Referenced(a.call.Script.Source, environ.Names(a.call.Withheld))
	names := slices.DeleteFunc(used, func(name string) bool {
		return slices.Contains(granted.Vars, name) || strings.Contains(a.call.Script.Source, name+"=")
	})
	if len(names) == 0 || granted.Unconfined {
		return ""
	}
	state := "unset"
	if granted.Masked {
		state = "unset, or a placeholder,"
	}
	subject := names[0] + " is a secret, so it was "
	if len(names) > 1 {
		subject = strings.Join(names, " and ") + " are secrets, so each was "
	}
	return subject + state + " here although the user has set it\n" +
		"to ask the user: guard exec --with " + strings.Join(names, " --with ") + " -- " + a.call.Retry()
}
