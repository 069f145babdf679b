package main

import (
	"fmt"
	"os"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/doctor"
	"guard/internal/engine"
	"guard/internal/grant"
	"guard/internal/term"
)

// trustShared shows, accepts or takes back the repository's list.
// Accepting takes the list's ID, so that what is accepted is what the user has seen.
func trustShared(user *engine.Engine, t cmdline.Trust) error {
	project := user.Planner.ProjectOf(realDir(user))
	acceptances := consent.Acceptances(user.Policy.Dirs)
	if t.Remove {
		if err := acceptances.Remove(project.Repository); err != nil {
			return err
		}
		fmt.Printf("No version of %s is accepted here now.\n", consent.SharedFile)
		return nil
	}
	list, err := consent.ReadShared(project.Top)
	switch {
	case err != nil:
		return err
	case t.Accept != "" && t.Accept != list.ID:
		return grant.ErrListChanged
	case list.ID == "":
		return usageError("no script or command given, and this project lists none in a " + consent.SharedFile)
	}
	entries, err := sharedEntries(project.Top, list)
	if err != nil {
		return err
	}
	if t.Accept != "" {
		if err := acceptances.Add(project.Repository, list, entries); err != nil {
			return err
		}
	}
	printShared(user, list, entries)
	if acceptances.Has(project.Repository, list) {
		fmt.Println("You have accepted this list. It holds until it changes.")
	} else {
		fmt.Println("It gives nothing until you accept it: " + list.AcceptCommand())
	}
	return nil
}

// sharedEntries returns what guard trust would store for each of a list's commands, at the top of the work tree.
func sharedEntries(top string, list consent.SharedList) (entries []consent.TrustEntry, err error) {
	if err := os.Chdir(top); err != nil {
		return nil, err
	}
	atTop, err := loadEngine()
	if err != nil {
		return nil, err
	}
	for _, command := range list.Commands {
		entry, err := trustEntry(atTop, cmdline.Trust{Subject: command})
		if err != nil {
			return nil, fmt.Errorf("%s lists %q, but %w", consent.SharedFile, command, err)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func printShared(user *engine.Engine, list consent.SharedList, entries []consent.TrustEntry) {
	if len(entries) > 0 {
		fmt.Printf("%s lets these commands, and any code that they run, use secrets:\n", consent.SharedFile)
	}
	for _, e := range entries {
		fmt.Printf("    %s: %s\n", term.Safe(e.Subject()), term.Safe(describeTrusted(user, e)))
	}
	if len(list.Findings) > 0 {
		fmt.Printf("%s lets these findings be pushed, as false alarms:\n", consent.SharedFile)
	}
	for line := range strings.Lines(list.Findings.String()) {
		fmt.Printf("    %s\n", term.Safe(strings.TrimSpace(line)))
	}
}

// sharedChecks warns of a repository's list that gives nothing.
func sharedChecks(user *engine.Engine) []doctor.Check {
	project := user.Planner.ProjectOf(realDir(user))
	check := doctor.Check{Name: "shared list", Status: doctor.Warning}
	switch list, err := consent.ReadShared(project.Top); {
	case err != nil:
		check.Detail, check.Fix = err.Error(), "mend the file, which gives nothing until then"
	case list.ID == "":
		return nil
	case consent.Acceptances(user.Policy.Dirs).Has(project.Repository, list):
		check.Status, check.Detail = doctor.OK, consent.SharedFile+" is accepted"
	default:
		check.Detail, check.Fix = "you have not accepted "+consent.SharedFile+" as it is now", "run guard trust"
	}
	return []doctor.Check{check}
}
