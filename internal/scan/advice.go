package scan

import (
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/shell"
)

// Advice returns the steps that deal with findings, one to a line.
func Advice(found []Finding) (steps []string) {
	first := func(match func(Finding) bool) (Finding, bool) {
		if i := slices.IndexFunc(found, match); i >= 0 {
			return found[i], true
		}
		return Finding{}, false
	}
	inTag := func(f Finding) bool { return f.Part == Tagger || f.Part == TagMessage }
	byPerson := func(f Finding) bool { return f.Part == Author || f.Part == Committer }
	inText := func(f Finding) bool { return !inTag(f) && !byPerson(f) }

	if step := ListAdvice(found); step != "" {
		steps = append(steps, step)
	}
	if f, ok := first(func(f Finding) bool { return f.Type == File }); ok {
		steps = append(steps,
			"put a protected file in .gitignore, and stop tracking it: git rm --cached -- "+shell.Quote(f.Path))
	}
	if f, ok := first(inText); ok {
		steps = append(steps, textAdvice(f))
	}
	if f, ok := first(byPerson); ok {
		steps = append(steps, personAdvice(f))
	}
	if _, ok := first(inTag); ok {
		steps = append(steps, "make the tag again without it: git tag -f -a NAME -m MESSAGE 'NAME^{}'")
	}
	return steps
}

// ListAdvice says that the repository's list would have allowed one of the findings, or returns "".
func ListAdvice(found []Finding) string {
	i := slices.IndexFunc(found, func(f Finding) bool { return f.Proposed })
	if i < 0 {
		return ""
	}
	return found[i].ID + " may be a false alarm: " + consent.SharedFile +
		" lists it, but is not accepted as it is now; to see the list and how to accept it: guard trust"
}

// textAdvice says how to remove a finding from a file or a message, given the oldest such finding.
func textAdvice(f Finding) string {
	const step = "take the values out of the files; "
	if f.Commit == "" {
		return step + "a program can read a secret from its environment"
	}
	return step + "a further commit would still send these, so on their branch join them into a new one: " +
		"git reset --soft " + short(f.Commit) + " && git commit -a --amend --allow-empty -m MESSAGE"
}

// personAdvice says how to change an author or a committer, given the oldest such finding.
func personAdvice(f Finding) string {
	const step = "set git's user.name and user.email to what may be public"
	if f.Commit == "" {
		return step
	}
	base := short(f.Commit) + "^"
	if f.root {
		base = "--root"
	}
	return step + ", then on that branch: git rebase -r " + base +
		" --exec 'git commit --amend --allow-empty --no-edit --reset-author'"
}

// MostShown is how many findings a stopped push lists.
const MostShown = 20

// AllowCommand returns the command that allows the first [MostShown] findings.
func AllowCommand(found []Finding) string {
	var ids []string
	for _, f := range found[:min(len(found), MostShown)] {
		if !slices.Contains(ids, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	return "guard scan --allow " + strings.Join(ids, " ")
}

// Described returns findings as the user is asked about them.
func Described(found []Finding) consent.Findings {
	list := consent.Findings{}
	for _, f := range slices.Backward(found) {
		list[f.ID] = f.What() + " at " + f.Where()
	}
	return list
}
