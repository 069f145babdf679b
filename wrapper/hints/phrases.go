package hints

import (
	"slices"
	"strings"

	"guard/internal/secret"
	"guard/internal/words"
)

// This file recognises what programs print. A parameter called lower is one line of output in lower case.

var denialPhrases = [...]string{
	"permission denied", "no permission to", "read-only file system", "resource busy", "operation not permitted",
	"eperm", "eacces", "erofs", "ebusy", "permissionerror",
}

// privilegePhrases are what sudo says when it cannot become root.
var privilegePhrases = [...]string{
	`"no new privileges"`, "must be owned by uid 0", "is owned by uid 65534",
	"join the existing user namespace", // rootless podman
}

func containsAny(text string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// saysDenied reports whether a line says that access to something was refused.
func saysDenied(lower string) bool { return containsAny(lower, denialPhrases[:]) }

// saysNoPrivileges reports whether a line comes from a program that needs to be setuid, or to mount.
func saysNoPrivileges(lower string) bool {
	return containsAny(lower, privilegePhrases[:]) || words.List("newuidmap: bwrap:").Any(lower, strings.HasPrefix)
}

// saysUnset reports whether a line of tail complains of a variable.
func saysUnset(tail, name string) bool {
	const complaints words.List = "not no unset missing undefined unbound required requires must need empty error " +
		"set provide"
	for line := range strings.Lines(tail) {
		if mentions(line, name) && complaints.HasAny(secret.Words(strings.ReplaceAll(line, name, ""))) {
			return true
		}
	}
	return false
}

// saysUnloaded reports whether a line says that a program found no .env. Loaders seldom pass the reason on.
func saysUnloaded(lower string, failed bool) bool {
	const (
		failures words.List = "error failed cannot could couldn unable no not"
		loading  words.List = "load loading loaded read reading open find found"
	)
	if !strings.Contains(lower, ".env") {
		return false
	}
	if strings.Contains(lower, " env (0) from ") { // Node's dotenv has loaded no variable.
		return true
	}
	if !failed || strings.Contains(lower, `"`) { // A line with a double quote is more likely source code.
		return false
	}
	said := secret.Words(lower)
	return failures.HasAny(said) && loading.HasAny(said)
}

// mentions reports whether text has name as a whole word or path element. ".env.local" does not mention ".env".
func mentions(text, name string) bool {
	inName := func(i int) bool { return 0 <= i && i < len(text) && isNameByte(text[i]) }
	for from := 0; name != ""; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(name)
		hasExtension := strings.HasPrefix(text[end:], ".") && inName(end+1)
		if !inName(start-1) && !inName(end) && !hasExtension {
			return true
		}
		from = end
	}
	return false
}

func isNameByte(b byte) bool {
	isLetter := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '_' || b == '-'
}
