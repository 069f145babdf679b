package scan

import (
	"io"
	"slices"
	"strings"

	"guard/internal/git"
)

// A Repository is where git runs.
type Repository struct {
	Top string // of the work tree, if there is one
	Dir string // git's working directory
	Git git.Runner
}

// run runs git so that it sees objects as a push sends them, without replacement refs, and quotes unusual paths.
func (r Repository) run(input io.Reader, read func(io.Reader) error, args ...string) error {
	args = append([]string{"--no-replace-objects", "-c", "core.quotePath=true"}, args...)
	return r.Git(git.Request{Dir: r.Dir, Args: args, Stdin: input, Read: read})
}

// asInput returns lines as the standard input of a program.
func asInput(lines []string) io.Reader {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return strings.NewReader(text.String())
}

// Lines returns the lines that git prints when it is given those of input.
func (r Repository) Lines(input []string, args ...string) (lines []string, err error) {
	err = r.run(asInput(input), func(out io.Reader) error {
		text, err := io.ReadAll(out)
		lines = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		return err
	}, args...)
	return lines, err
}

// Local returns the repository around dir, with git run as a child of this process.
func Local(dir string) Repository {
	return Repository{Top: git.WorkTree(dir), Dir: dir, Git: git.Plain(nil, "git")}
}

// Existing returns the IDs of those objects that the repository has.
func (r Repository) Existing(ids []string) []string {
	lines, _ := r.Lines(ids, "cat-file", "--batch-check=%(objectname)")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " ") })
}
