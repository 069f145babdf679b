package git

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"guard/internal/words"
)

// helpTopics returns the commands whose options a row has to cover.
func helpTopics(sub string) []string {
	switch sub {
	case "filter-repo", "submodule": // These are scripts, which cannot list their options.
		return nil
	case "stash":
		return []string{"stash push", "stash save"}
	case "worktree":
		return []string{"worktree add", "worktree remove"}
	case "reflog":
		return []string{"reflog expire", "reflog delete"}
	case "notes":
		return []string{"notes add"}
	}
	return []string{sub}
}

// TestSyntaxAgainstGit has the installed git list each subcommand's options, and parses every spelling that it accepts.
func TestSyntaxAgainstGit(t *testing.T) {
	run, dir := newRepository(t)
	checked := 0
	for _, s := range syntaxes {
		for sub := range strings.FieldsSeq(s.name + " " + s.twin) {
			for _, topic := range helpTopics(sub) {
				at := dir
				if sub == "diff" {
					at = t.TempDir() // git diff lists its options only outside a repository.
				}
				ask := func(option string) string {
					out, err := run.Output(at, append(strings.Fields(topic), option)...)
					if failure, ok := errors.AsType[*Error](err); ok && option == "-h" {
						return string(out) + failure.Stderr
					}
					return string(out)
				}
				checked += checkLongOptions(t, sub, ask("--git-completion-helper-all"))
				checkShortOptions(t, sub, ask("-h"))
			}
		}
	}
	if checked < 1000 {
		t.Errorf("git listed only %d spellings", checked)
	}
}

// checkLongOptions takes a list in which an option that needs a value ends in "=".
// It returns how many spellings it tried.
func checkLongOptions(t *testing.T, sub, listing string) (checked int) {
	t.Helper()
	// These take the next argument if there is one, which the list does not show.
	const unmarked words.List = "--contains --no-contains --with --without --merged --no-merged --points-at --file"
	s := syntaxOf(sub)
	options := slices.DeleteFunc(strings.Fields(listing), func(o string) bool { return len(o) <= 2 || o[0] != '-' })
	for _, option := range options {
		name, takesValue := strings.CutSuffix(option, "=")
		takesValue = takesValue || unmarked.Has(name)
		positive, negated := strings.CutPrefix(name, "--no-")
		shortest := len("--x")
		if negated {
			shortest = len("--no-x")
		}
		for n := len(name); n >= shortest; n-- {
			alsoStartsSo := func(other string) bool { return other != option && strings.HasPrefix(other, name[:n]) }
			ambiguous := slices.ContainsFunc(options, alsoStartsSo)
			if n < len(name) && (ambiguous || s.exact) {
				break
			}
			checked++
			got := Parse("", []string{sub, name[:n], "next"}).Options[0]
			want := name[:n]
			switch {
			case s.flags.Has(name), s.values.Has(name), s.flags.Has("--" + positive):
				want = name
			case negated:
				want = got.Name // Nothing asks about it, and not every option of the row can be negated.
			}
			if got.Name != want || (got.Value == "next") != takesValue {
				t.Errorf("git %s %s, which is %s: got %+v", sub, name[:n], option, got)
			}
		}
	}
	return checked
}

// checkShortOptions takes a usage text, with lines such as "    -m, --message <message>".
func checkShortOptions(t *testing.T, sub, usage string) {
	t.Helper()
	line := regexp.MustCompile(`(?m)^    (-\w)(?:, --(?:\[no-\])?[\w-]+)?( [<(]|\[)?`)
	for _, m := range line.FindAllStringSubmatch(usage, -1) {
		name, s := m[1], syntaxOf(sub)
		required, optional := strings.HasPrefix(m[2], " "), m[2] == "["
		if s.values.Has(name) != required || s.attached.Has(name) != optional {
			t.Errorf("git %s: the table disagrees with %q", sub, m[0])
		}
	}
}

// TestGlobalOptionsAgainstGit checks that git and Parse find the subcommand in the same place.
func TestGlobalOptionsAgainstGit(t *testing.T) {
	run, dir := newRepository(t)
	usage, _ := run.Output(dir, "--help")
	synopsis, _, _ := strings.Cut(string(usage), "<command>")
	options := regexp.MustCompile(`-[-\w]+`).FindAllString(synopsis, -1)
	values := map[string]string{"-c": "a.b=c", "--config-env": "a.b=HOME", "--attr-source": "HEAD"}
	accepted := 0
	for _, option := range append(options, strings.Fields(string(globalValues))...) {
		value, ok := values[option]
		if !ok {
			value = "."
		}
		for _, global := range [][]string{{option}, {option, value}} {
			args := slices.Concat(global, []string{"rev-parse", "--sq-quote", "ran"})
			if out, _ := run.Output(dir, args...); string(out) != " 'ran'\n" {
				continue
			}
			accepted++
			if c := Parse(dir, args); c.Sub != "rev-parse" {
				t.Errorf("git %v: the subcommand is %q", args, c.Sub)
			}
		}
	}
	if accepted < 10 {
		t.Errorf("git accepted only %d options", accepted)
	}
}
