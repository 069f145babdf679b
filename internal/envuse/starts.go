package envuse

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/programs"
)

// MayStart reports whether argv, run in dir, is a call of program, or of a launcher such as npx or npm run
// whose arguments or script name it.
func MayStart(argv []string, dir, program string) bool {
	names := func(word string) bool { // as in node_modules/.bin/firebase and firebase-tools@latest
		rest, ok := strings.CutPrefix(filepath.Base(word), program)
		return ok && (rest == "" || rest[0] == '-' || rest[0] == '@')
	}
	if !programs.NodeLaunchers.Has(filepath.Base(argv[0])) {
		return names(argv[0])
	}
	scripts := readManifest(dir).Scripts
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"';&|(", r) }
	return slices.ContainsFunc(argv[1:], func(arg string) bool {
		return names(arg) || slices.ContainsFunc(strings.FieldsFunc(scripts[arg], isSeparator), names)
	})
}
