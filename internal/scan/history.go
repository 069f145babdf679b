package scan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Git runs git with some input, and has read take its output. It fails if either does.
type Git func(input io.Reader, read func(output io.Reader) error, args ...string) error

// A Repository is where git runs.
type Repository struct {
	Top string // of the work tree, if there is one
	Git Git
}

// run reads objects as they are sent: a replacement ref hides nothing.
func (r Repository) run(input io.Reader, read func(io.Reader) error, args ...string) error {
	return r.Git(input, read, append([]string{"--no-replace-objects", "-c", "core.quotePath=true"}, args...)...)
}

func joined(lines []string) io.Reader {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	return strings.NewReader(text.String())
}

// Lines returns the lines that git prints when it is given those of input.
func (r Repository) Lines(input []string, args ...string) (lines []string, err error) {
	err = r.run(joined(input), func(out io.Reader) error {
		text, err := io.ReadAll(out)
		lines = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
		return err
	}, args...)
	return lines, err
}

// A Push is the objects that are sent with all that they lead to, but for what the remote has. Both are object IDs.
type Push struct{ Sends, Has []string }

func (p Push) revisions() []string {
	list := slices.Clone(p.Sends)
	for _, id := range p.Has {
		list = append(list, "^"+id)
	}
	return list
}

// Commits scans every commit and tag of a push: messages, authors, and each line that any of them adds.
func (s *Scanner) Commits(r Repository, push Push) ([]Finding, error) {
	if s.top = r.Top; len(push.Sends) == 0 {
		return nil, nil
	}
	tags := make(chan error, 1)
	go func() { tags <- s.objects(r, push.tips()) }()
	patch := s.newPatchReader()
	err := r.run(joined(push.revisions()), func(commits io.Reader) error {
		return r.run(commits, patch.read, append([]string{"diff-tree", "--stdin", "--root", "--always", "--cc", "--pretty=raw", "--encoding=UTF-8"}, patchFlags[:]...)...)
	}, "rev-list", "--topo-order", "--stdin")
	if err = errors.Join(err, <-tags, s.objects(r, patch.unseen)); err != nil || len(s.found) == 0 {
		return nil, err
	}
	lines, err := r.Lines(push.revisions(), "rev-list", "--boundary", "--stdin")
	var bases []string
	for _, line := range lines {
		if id, ok := strings.CutPrefix(line, "-"); ok {
			bases = append(bases, id)
		}
	}
	found := r.withoutWhatIsIn(bases, []string{":(top)"}, s.take())
	// A branch that is being replaced, as after a rebase, has it in the same file.
	var files []string
	for _, f := range found {
		if file := ":(top,literal)" + f.Path; f.Path != "" && len(files) < mostArguments && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return r.withoutWhatIsIn(push.Has, files, found), err
}

func (p Push) tips() map[string]Place {
	tips := map[string]Place{}
	for _, id := range p.Sends {
		tips[id] = Place{Commit: id}
	}
	for _, id := range p.Has {
		delete(tips, id)
	}
	return tips
}

// objects scans tags, what they point to, and blobs. Commits are passed over.
func (s *Scanner) objects(r Repository, objects map[string]Place) error {
	if len(objects) == 0 {
		return nil
	}
	targets := map[string]Place{}
	var trees []string
	err := r.run(joined(slices.Collect(maps.Keys(objects))), func(out io.Reader) error {
		in := bufio.NewReader(out)
		for range objects {
			var id, kind string
			var size int64
			if _, err := fmt.Fscanln(in, &id, &kind, &size); err != nil {
				return fmt.Errorf("cannot read the object %s: %s", id, cmp.Or(kind, err.Error()))
			}
			body, at := bufio.NewReader(io.LimitReader(in, size)), objects[id]
			to := io.Discard
			text := s.open(Place{})
			switch kind {
			case "tag":
				if target := s.tagHeader(body, at); target != "" {
					targets[target] = at
				}
				at.Part = TagMessage
				fallthrough
			case "blob":
				at.Line = 1
				text.reopen(at)
				to = text
			case "tree":
				trees = append(trees, id)
			}
			if _, err := io.Copy(to, body); err != nil {
				return err
			}
			text.close()
			_, _ = in.Discard(1) // the newline after each
		}
		return nil
	}, "cat-file", "--batch")
	for _, tree := range trees {
		patch := s.newPatchReader()
		patch.at = objects[tree]
		err = errors.Join(err, r.run(joined(nil), patch.read, slices.Concat([]string{"diff-tree"}, patchFlags[:], []string{emptyTree(tree), tree})...))
	}
	return errors.Join(err, s.objects(r, targets))
}

// tagHeader reads up to a tag's message, and returns what it points to unless that is a commit.
func (s *Scanner) tagHeader(body *bufio.Reader, at Place) (target string) {
	for {
		line, _ := body.ReadString('\n')
		switch word, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); {
		case word == "":
			return target
		case word == "object":
			target = value
		case word == "type" && value == "commit":
			target = ""
		case word == "tagger":
			at.Part = Tagger
			s.scanPerson(at, value)
		}
	}
}

// emptyTree returns the ID of the tree with nothing in it, by the hash that made id.
func emptyTree(id string) string {
	if len(id) == 64 {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// mostArguments bounds the commits and the files that are searched.
const mostArguments = 256

// withoutWhatIsIn drops the secrets that some files of some commits already hold: a line that was moved or reformatted.
func (r Repository) withoutWhatIsIn(commits, pathspecs []string, found []Finding) []Finding {
	var parts []string
	for _, f := range found {
		parts = append(parts, strings.Fields(f.value)...)
	}
	if len(commits) == 0 || len(pathspecs) == 0 || len(parts) == 0 {
		return found
	}
	slices.Sort(parts)
	// No match is a failure too. After any other, more is reported rather than less.
	there, _ := r.Lines(slices.Compact(parts), slices.Concat(
		[]string{"grep", "-F", "-I", "-h", "-o", "--no-color", "--no-line-number", "--no-column", "-f", "-"},
		commits[:min(len(commits), mostArguments)], []string{"--"}, pathspecs)...)
	slices.Sort(there)
	return slices.DeleteFunc(found, func(f Finding) bool {
		return f.Type == Secret && !slices.ContainsFunc(strings.Fields(f.value), func(part string) bool {
			_, ok := slices.BinarySearch(there, part)
			return !ok
		})
	})
}

// Staged scans what the next commit would add, and who it would be by.
func (s *Scanner) Staged(r Repository) ([]Finding, error) {
	s.top = r.Top
	empty, err := r.Lines(nil, "hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return nil, err
	}
	parents, _ := r.Lines(nil, "rev-list", "--no-walk=unsorted", "--ignore-missing", "HEAD", "MERGE_HEAD", "--") // A new branch has none.
	base := slices.Concat(parents, empty)[0]
	if err := r.run(joined(nil), s.newPatchReader().read, slices.Concat([]string{"diff-index", "--cached"}, patchFlags[:], []string{base, "--"})...); err != nil {
		return nil, err
	}
	for _, part := range [...]Part{Author, Committer} {
		// Where git knows of nobody, it makes no commit either.
		if person, _ := r.Lines(nil, "var", "GIT_"+strings.ToUpper(string(part))+"_IDENT"); len(person) > 0 {
			s.scanPerson(Place{Part: part}, person[0])
		}
	}
	return r.withoutWhatIsIn(parents, []string{":(top)"}, s.take()), nil
}

// Fetched reports whether some commit of a push is on a remote-tracking branch.
func (r Repository) Fetched(push Push) bool {
	count := func(args ...string) int {
		lines, _ := r.Lines(push.revisions(), append([]string{"rev-list", "--count", "--stdin"}, args...)...)
		n, _ := strconv.Atoi(strings.Join(lines, ""))
		return n
	}
	return count() != count("--not", "--remotes")
}

// Existing returns those of some objects that the repository has.
func (r Repository) Existing(ids []string) []string {
	lines, _ := r.Lines(ids, "cat-file", "--batch-check=%(objectname)")
	return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, " ") })
}

// Branches asks a remote, or the one that git push would choose, for the tips of its branches, and fetches those that are new.
// No ref changes. Without an answer it returns nothing.
func (r Repository) Branches(remote string) []string {
	if remote == "" {
		chosen, _ := r.Lines(nil, "branch", "--no-color", "--no-column", "--format=%(if)%(HEAD)%(then)%(push:remotename)%(end)")
		remote = cmp.Or(strings.Join(chosen, ""), "origin")
	}
	urls, err := r.Lines(nil, "remote", "get-url", "--push", "--all", "--", remote)
	if err != nil {
		urls = []string{remote}
	}
	if len(urls) != 1 { // What one of them has says nothing of the others.
		return nil
	}
	_, _ = r.Lines(nil, "fetch", "--dry-run", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--", urls[0], "+refs/heads/*:refs/guard/*")
	tips, _ := r.Lines(nil, "ls-remote", "--heads", "--", urls[0])
	for i, line := range tips {
		tips[i], _, _ = strings.Cut(line, "\t")
	}
	return r.Existing(tips)
}
