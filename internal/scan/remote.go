package scan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// This file finds out what a remote already has, so that a secret that is out is not reported with every push.

// mostArguments bounds the number of commits and of files that are passed to git grep.
const mostArguments = 256

// withoutPublished drops the secrets that the remote already has: anywhere in the commits that the push builds on,
// or in the same file of another branch, such as the one that a rebase replaces.
func (r Repository) withoutPublished(push Push, found []Finding) ([]Finding, error) {
	lines, err := r.Lines(push.revisions(), "rev-list", "--boundary", "--stdin")
	var bases []string
	for _, line := range lines {
		if id, ok := strings.CutPrefix(line, "-"); ok {
			bases = append(bases, id)
		}
	}
	found = r.withoutSecretsIn(bases, []string{":(top)"}, found)
	var files []string
	for _, f := range found {
		file := ":(top,literal)" + f.Path
		if f.Path != "" && len(files) < mostArguments && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return r.withoutSecretsIn(push.Has, files, found), err
}

// withoutSecretsIn drops the secrets that some files of some commits already hold,
// as they do when a line has only been moved or reformatted.
func (r Repository) withoutSecretsIn(commits, pathspecs []string, found []Finding) []Finding {
	var parts []string // A private key is searched for line by line.
	for _, f := range found {
		parts = append(parts, strings.Fields(f.value)...)
	}
	if len(commits) == 0 || len(pathspecs) == 0 || len(parts) == 0 {
		return found
	}
	slices.Sort(parts)
	// git grep also fails if nothing matches. Ignoring any other failure is safe, since more is then reported.
	present, _ := r.Lines(slices.Compact(parts), slices.Concat(
		[]string{"grep", "-F", "-I", "-h", "-o", "--no-color", "--no-line-number", "--no-column", "-f", "-"},
		commits[:min(len(commits), mostArguments)], []string{"--"}, pathspecs)...)
	slices.Sort(present)
	isNew := func(part string) bool {
		_, ok := slices.BinarySearch(present, part)
		return !ok
	}
	return slices.DeleteFunc(found, func(f Finding) bool {
		return f.Type == Secret && !slices.ContainsFunc(strings.Fields(f.value), isNew)
	})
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

// Branches asks a remote for the tips of its branches, and fetches those that are new, without changing any ref.
// An empty remote means the one that git push would choose. If the remote does not answer, Branches returns nothing.
func (r Repository) Branches(remote string) []string {
	if remote == "" {
		chosen, _ := r.Lines(nil, "branch", "--no-color", "--no-column",
			"--format=%(if)%(HEAD)%(then)%(push:remotename)%(end)")
		remote = cmp.Or(strings.Join(chosen, ""), "origin")
	}
	urls, err := r.Lines(nil, "remote", "get-url", "--push", "--all", "--", remote)
	if err != nil {
		urls = []string{remote}
	}
	if len(urls) != 1 { // A push goes to every URL, and what one has says nothing of the others.
		return nil
	}
	_, _ = r.Lines(nil, "fetch", "--dry-run", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules",
		"--", urls[0], "+refs/heads/*:refs/guard/*")
	tips, _ := r.Lines(nil, "ls-remote", "--heads", "--", urls[0])
	for i, line := range tips {
		tips[i], _, _ = strings.Cut(line, "\t")
	}
	return r.Existing(tips)
}
