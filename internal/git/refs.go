package git

import (
	"bufio"
	"io"
	"strings"
)

// ReadPackedRefs returns the object that each ref in a packed-refs file names.
func ReadPackedRefs(file io.Reader) (map[string]string, error) {
	refs := map[string]string{}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		// The other lines are the header, and the commits that annotated tags point to.
		if object, name, _ := strings.Cut(lines.Text(), " "); strings.HasPrefix(name, "refs/") {
			refs[name] = object
		}
	}
	return refs, lines.Err()
}
