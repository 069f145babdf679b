package grant

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/shell"
)

// ErrListChanged says that guard trust --accept names another list than the one that the repository has.
var ErrListChanged = errors.New("that is not the ID of this repository's " + consent.SharedFile + " as it is now\n" +
	"guard trust shows the list and its ID")

// acceptNeed returns what accepting the shared list with that ID needs, in dir.
// The ID ties the user's Yes to the content that the question showed, whatever the same line changes first.
func (p *Planner) acceptNeed(id, dir string) Need {
	list, _ := consent.ReadShared(p.ProjectOf(dir).Top)
	if list.ID != id {
		return Need{Err: ErrListChanged, Ask: "accepts a list that guard cannot show you: " + ErrListChanged.Error()}
	}
	// The numbers come first, in case the line is cut.
	ask := fmt.Sprintf("accepts %s (false alarms that may be pushed: %d; commands that get the env files: %d)",
		consent.SharedFile, len(list.Findings), len(list.Commands))
	if len(list.Commands) > 0 {
		ask += ": " + strings.Join(list.Commands, "; ")
	}
	return Need{Ask: ask}
}

// awaitsAcceptance reports whether the repository's list has a program, and the user has not accepted that list.
func (p *Planner) awaitsAcceptance(u use) bool {
	list, _ := consent.ReadShared(u.project.Top)
	if consent.Acceptances(p.Policy.Dirs).Has(u.project.Repository, list) {
		return false
	}
	return slices.ContainsFunc(list.Commands, func(line string) bool {
		commands := shell.Analyze(line, shell.Options{Dir: u.project.Top}).Commands
		return len(commands) > 0 && commands[0].Dir != "" && p.useOf(commands[0]).key == u.key
	})
}
