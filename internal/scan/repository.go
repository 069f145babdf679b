package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"guard/internal/git"
)

// Git runs git with some input, and has read take its output. It fails if either does.
type Git func(input io.Reader, read func(output io.Reader) error, args ...string) error

// A Repository is where git runs.
type Repository struct {
	Top string // of the work tree, if there is one
	Git Git
}

// run runs git so that it sees objects as a push sends them, without replacement refs, and quotes unusual paths.
func (r Repository) run(input io.Reader, read func(io.Reader) error, args ...string) error {
	return r.Git(input, read, append([]string{"--no-replace-objects", "-c", "core.quotePath=true"}, args...)...)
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

// Local returns the repository around dir, with git run as this process is.
func Local(dir string) Repository {
	return Repository{git.WorkTree(dir), func(input io.Reader, read func(io.Reader) error, args ...string) error {
		cmd := exec.Command("git", args...)
		var said bytes.Buffer
		cmd.Dir, cmd.Stdin, cmd.Stderr = dir, input, &said
		out, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return err
		}
		err = read(out)
		out.Close()
		if ended := cmd.Wait(); ended != nil && (err == nil || said.Len() > 0) {
			return GitError(said.String(), ended)
		}
		return err
	}}
}

// GitError says why git failed, given what it wrote to standard error.
func GitError(said string, ended error) error {
	if first, _, _ := strings.Cut(strings.TrimSpace(said), "\n"); first != "" {
		return errors.New("git: " + strings.TrimPrefix(first, "fatal: "))
	}
	return fmt.Errorf("git: %w", ended)
}

// Existing returns the IDs of those objects that the repository has.
func (r Repository) Existing(ids []string) []string {
	lines, _ := r.Lines(ids, "cat-file", "--batch-check=%(objectname)")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " ") })
}
