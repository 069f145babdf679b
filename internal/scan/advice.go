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

	if f, ok := first(func(f Finding) bool { return f.Type == File }); ok {
		steps = append(steps, "put a protected file in .gitignore, and stop tracking it: git rm --cached -- "+shell.Quote(f.Path))
	}
	if f, ok := first(func(f Finding) bool { return !inTag(f) && !byPerson(f) }); ok && f.Commit == "" {
		steps = append(steps, "take the values out of the files; a program can read a secret from its environment")
	} else if ok {
		steps = append(steps, "take the values out of the files; a further commit would still send these, so on their branch join them into a new one: "+
			"git reset --soft "+short(f.Commit)+" && git commit -a --amend --allow-empty -m MESSAGE")
	}
	if f, ok := first(byPerson); ok {
		step := "set git's user.name and user.email to what may be public"
		if base := short(f.Commit) + "^"; f.Commit != "" {
			if f.root {
				base = "--root"
			}
			step += ", then on that branch: git rebase -r " + base + " --exec 'git commit --amend --allow-empty --no-edit --reset-author'"
		}
		steps = append(steps, step)
	}
	if _, ok := first(inTag); ok {
		steps = append(steps, "make the tag again without it: git tag -f -a NAME -m MESSAGE 'NAME^{}'")
	}
	return steps
}

// MostShown is how many findings a stopped push lists.
const MostShown = 20

// AllowCommand returns the command that waves the first findings through.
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
