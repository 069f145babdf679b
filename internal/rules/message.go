package rules

import (
	"fmt"
	"strings"

	"guard/internal/fsys"
	"guard/internal/secret"
	"guard/internal/term"
)

// Lengths in bytes at which texts are cut.
const (
	maxMatch  = 400
	maxReason = 300
	maxQuoted = 80
)

// printable returns s on one line, without secrets, cut at limit.
func (x *check) printable(s string, limit int) string {
	// Masking comes before the cut, which could leave half a token unrecognised.
	return term.Safe(shorten(secret.Mask(shorten(s, limit+secret.MaxToken)), limit))
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}

// quote returns a piece of the user's text for use in a sentence.
func (x *check) quote(s string) string { return "`" + x.printable(s, maxQuoted) + "`" }

// it names the current command.
func (x *check) it() string {
	if caller := x.nesting.caller; caller != nil && !strings.Contains(caller.Source, x.cmd.Source) {
		return x.quote(caller.Source) + " runs " + x.quote(x.cmd.Source) + ", which"
	}
	return x.quote(x.cmd.Source)
}

// short writes a path as the user would: from the project or the home directory.
func (x *check) short(path string) string {
	isProject := x.project != "" && x.project != "/" && x.project != x.Policy.Home
	if isProject && path != x.project && fsys.Within(path, x.project) {
		return path[len(x.project)+1:]
	}
	return x.Policy.Short(path)
}

// count writes "1 file" or "2 files".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
