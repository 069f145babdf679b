package gitshim

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/words"
	"guard/wrapper/environ"
)

// A workTree answers which secret files a git command would touch, by asking the real git.
type workTree struct {
	run     git.Runner // the real git, with the command's own global options
	dir     string     // where the command works
	top     string
	secrets []string // the files that are hidden from this sandbox, relative to top
}

func newWorkTree(program string, command *git.Command, hidden []string) *workTree {
	env := environ.With(os.Environ(), "LC_ALL=C") // The messages of git clean are parsed.
	t := &workTree{run: git.Plain(env, append([]string{program}, command.GlobalArgs()...)...)}
	t.dir, _ = fsys.Resolve(command.Dir)
	t.top = git.WorkTree(t.dir)
	for _, path := range hidden {
		if t.top != "" && git.WorkTree(filepath.Dir(path)) == t.top {
			t.secrets = append(t.secrets, strings.TrimPrefix(path, t.top+"/"))
		}
	}
	return t
}

// A fileSet is some of the files of a work tree, as the options of git ls-files that list them.
type fileSet words.List

const (
	tracked    fileSet = "--cached"
	notIgnored fileSet = "--cached --others --exclude-standard"
	everyFile  fileSet = "--cached --others"
)

// touched returns the secret files in a set that pathspecs cover. No pathspec means the whole work tree.
func (t *workTree) touched(set fileSet, pathspecs []string) []string {
	// Asking about the secret files alone is quick, and nearly always finds none.
	files := t.listSecrets(set, prefixEach(":(top,literal)", t.secrets))
	if len(files) == 0 || len(pathspecs) == 0 {
		return files
	}
	return t.listSecrets(set, pathspecs)
}

func (t *workTree) listSecrets(set fileSet, pathspecs []string) []string {
	args := slices.Concat([]string{"ls-files", "-z", "--full-name"}, words.List(set).Slice(), []string{"--"}, pathspecs)
	listed := strings.Split(t.output(args), "\x00")
	return slices.DeleteFunc(listed, func(path string) bool { return !slices.Contains(t.secrets, path) })
}

// canSkip reports whether all of the secret files are tracked, and none has a change in the index.
func (t *workTree) canSkip(files []string) bool {
	return len(t.staged(files)) == 0 && len(t.listSecrets(tracked, prefixEach(":(top,literal)", files))) == len(files)
}

// staged returns those of the files that have a change in the index.
func (t *workTree) staged(files []string) []string {
	if len(files) == 0 {
		return nil
	}
	args := []string{"diff", "--cached", "--name-only", "-z", "--no-relative", "--"}
	listed := strings.Split(t.output(append(args, prefixEach(":(top,literal)", files)...)), "\x00")
	return slices.DeleteFunc(listed, func(path string) bool { return !slices.Contains(files, path) })
}

// hasOtherChanges reports whether git stash would find anything in a set, besides the files.
func (t *workTree) hasOtherChanges(files []string, set fileSet) bool {
	args := []string{"status", "--porcelain", "--ignore-submodules", "--untracked-files=normal"}
	switch set {
	case tracked:
		args = append(args, "--untracked-files=no")
	case everyFile:
		args = append(args, "--ignored")
	case notIgnored:
	}
	return t.output(slices.Concat(args, []string{"--", ":/"}, prefixEach(":(top,literal,exclude)", files))) != ""
}

// cleaned returns the secret files that a git clean would remove, which it learns from a dry run.
func (t *workTree) cleaned(clean *git.Command) (files []string) {
	if clean.Has("-n --dry-run") || clean.Has("-i --interactive") {
		return nil
	}
	// These options come last, so that the user's own -q or --no-dry-run cannot undo them.
	dryRun := clean.WithOptions("--no-quiet", "-n")[clean.SubIndex:]
	for line := range strings.Lines(t.output(append([]string{"-c", "core.quotePath=false"}, dryRun...))) {
		path, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if !ok {
			continue
		}
		for _, file := range t.secrets {
			if fsys.Within(filepath.Join(t.top, file), filepath.Join(t.dir, path)) {
				files = append(files, file)
			}
		}
	}
	return files
}

// output returns what git prints. If git fails, so will the command itself, with a better message.
func (t *workTree) output(args []string) string {
	out, _ := t.run.Output("", args...)
	return string(out)
}
