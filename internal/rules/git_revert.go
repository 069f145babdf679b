package rules

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
)

// These are the rules about discarding changes without git checkout: another program puts back what git prints.
// Writing new content over a changed file is editing, and passes.

// A writer is a call of git whose output reaches the current command.
type writer struct {
	*shell.Command
	git *git.Command
}

// gitWriters returns the calls of git among the sources, and among the commands that feed them through filters.
func gitWriters(sources []*shell.Command) (found []writer) {
	for _, c := range upstream(sources, func(c *shell.Command) bool { return filters.Has(c.Name) }) {
		if g := c.Git(); g != nil && g.Dir != "" && !c.Remote {
			found = append(found, writer{Command: c, git: g})
		}
	}
	return found
}

// storedVersions yields the operands, such as HEAD:FILE, whose stored content the sources print.
func storedVersions(sources []*shell.Command) iter.Seq2[*git.Command, string] {
	return func(yield func(*git.Command, string) bool) {
		for _, w := range gitWriters(sources) {
			if w.git.Sub != "show" && w.git.Sub != "cat-file" {
				continue
			}
			operands := w.GitOperands(w.git)
			for _, operand := range operands { // The object may be named by $(git rev-parse HEAD:FILE).
				for _, inner := range gitWriters(operand.From) {
					operands = append(operands, inner.GitOperands(inner.git)...)
				}
			}
			for _, operand := range operands {
				if strings.Contains(operand.Text, ":") && !yield(w.git, operand.Text) {
					return
				}
			}
		}
	}
}

// storedFiles returns the files of the work tree whose stored versions the sources print.
func storedFiles(sources []*shell.Command) (files []string) {
	for g, version := range storedVersions(sources) {
		name, start := version[strings.LastIndexByte(version, ':')+1:], realWorkTree(g.Dir)
		if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
			start, _ = fsys.Resolve(g.Dir)
		}
		if start != "" {
			files = append(files, filepath.Join(start, name))
		}
	}
	return files
}

// writeStoredUnknown checks a write to a file that is not known, as in git show "HEAD:$f" > "$f".
func (x *check) writeStoredUnknown(target shell.Word, sources []*shell.Command) {
	for g, version := range storedVersions(sources) {
		if strings.HasSuffix(version, ":"+target.Text) {
			gitCall{check: x, Command: g}.discard(nil, isOwnChange)
		}
	}
}

// isOwnChange reports whether a file has changes that are only in the work tree, and that no merge has made.
// While a merge is unfinished, taking one side of a file is how a conflict is resolved.
func isOwnChange(e git.Entry) bool { return e.Modified() && !e.Conflicted() }

// writeStored checks a write to path of the stored versions of files. If path is none of them, it notes what
// path will hold, since the line may go on to move it into place.
func (x *check) writeStored(path string, files []string) {
	if len(files) == 0 {
		return
	}
	real, _ := fsys.Resolve(path)
	if !slices.Contains(files, real) {
		remember(&x.holdsStored, real, files)
		return
	}
	if exists(real) {
		g := gitCall{check: x, Command: git.Parse(filepath.Dir(real), nil)}
		g.discard([]string{":(literal)" + real}, isOwnChange)
	}
}

// reversePatch checks git apply and patch, in case they take back the changes that git diff lists.
// reverses says that the patch is applied in reverse, and indexToo that it is applied to the index as well.
func (x *check) reversePatch(reverses, indexToo bool, patches []shell.Word) {
	sources := slices.Clone(x.cmd.PipedFrom)
	for _, w := range patches {
		sources = append(sources, w.From...) // a process substitution
	}
	for _, w := range gitWriters(sources) {
		diff := gitCall{check: x, Command: w.git}
		if !strings.HasPrefix(diff.Sub, "diff") || reverses == diff.Has("-R") {
			continue
		}
		revisions := diff.Revisions(diff.onDisk)
		if revisions > 1 || diff.Sub == "diff-tree" {
			continue
		}
		onlyStaged := diff.Has("--cached --staged")
		losesStaged := indexToo && (onlyStaged || revisions > 0)
		diff.discard(pathspecs(w.GitOperands(w.git)[min(revisions, len(diff.Operands)):]), func(e git.Entry) bool {
			return e.Modified() && !onlyStaged || e.Staged() && losesStaged
		})
	}
}

func (g gitCall) apply() {
	onlyReports := g.Has("--check --stat --numstat --summary") && !g.Has("--apply")
	if !onlyReports && !g.Has("--cached") {
		g.reversePatch(g.Has("-R --reverse"), g.Has("--index -3 --3way"), g.operandWords())
	}
}

func (x *check) patch() {
	f := shell.Syntax{Values: "-p --strip -i --input -d --directory -o --output -F -B -r -z"}.Parse(x.cmd.Own())
	if !f.Has("--dry-run -C --check -d --directory -o --output -b --backup") {
		x.reversePatch(f.Has("-R --reverse"), false, f.Values("-i --input"))
	}
}

// untar checks git archive | tar x, in case it unpacks into the directory that was packed.
func (x *check) untar() {
	if len(x.cmd.PipedFrom) == 0 {
		return
	}
	f := tarFlags(x.cmd)
	into := x.cmd.Dir
	if dir, moves := f.Value("-C --directory"); moves {
		into, _ = x.cmd.Path(dir)
	}
	if !f.Has("-x --extract") || f.Has("-k --keep-old-files --skip-old-files -O --to-stdout") {
		return
	}
	for _, w := range gitWriters(x.cmd.PipedFrom) {
		packsCommit := w.git.Sub == "archive" && len(w.git.Operands) > 0
		if !packsCommit || w.git.Dir != into || w.git.Has("--prefix --remote") {
			continue
		}
		specs := pathspecs(w.GitOperands(w.git)[1:])
		if len(specs) == 0 {
			specs = []string{"."}
		}
		gitCall{check: x, Command: w.git}.discard(specs, git.Entry.Modified)
	}
}
