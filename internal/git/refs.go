package git

import (
	"bufio"
	"io"
	"strings"
)

// Refs has the object that each ref names, by the ref's full name.
type Refs map[string]string

// ReadPackedRefs reads a packed-refs file.
func ReadPackedRefs(file io.Reader) (Refs, error) {
	refs := Refs{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		// The other lines are the header, and the commits that annotated tags point to.
		if object, name, _ := strings.Cut(lines.Text(), " "); strings.HasPrefix(name, "refs/") {
			refs[name] = object
		}
	}
	return refs, lines.Err()
}
