// Package hints reads the end of a command's output, and says what to do if guard is the likely cause of a failure.
package hints

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"guard/internal/agent"
	"guard/internal/grant"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/words"
	"guard/wrapper/call"
	"guard/wrapper/environ"
)

// Sandboxes is what an [Advisor] needs to know about the call's sandboxes.
type Sandboxes interface {
	Protected() []policy.Match
	Granted() grant.Grant
	Planner() *grant.Planner
}

// An Advisor gives the hint for one call.
type Advisor struct {
	call        *call.Info
	sandboxes   Sandboxes
	wasOpened   func(policy.Match) bool
	failureNote atomic.Pointer[string]
	note        atomic.Pointer[string]
}

// New returns the Advisor for a call. wasOpened reports whether the supervisor has seen an open of a protected path.
// The call is told of those anyway, so a hint is only for what it cannot see, such as a removal.
func New(c *call.Info, sandboxes Sandboxes, wasOpened func(policy.Match) bool) *Advisor {
	return &Advisor{call: c, sandboxes: sandboxes, wasOpened: wasOpened}
}

// OnFailure sets the hint for the case that the command fails, whatever it prints.
func (a *Advisor) OnFailure(hint string) { a.failureNote.Store(&hint) }

// Always sets the hint for the case that the command succeeds too, since its result may be wrong all the same.
func (a *Advisor) Always(hint string) { a.note.Store(&hint) }

// Hint returns what to say after a command whose output ended in tail, or "".
func (a *Advisor) Hint(tail string, status int) string {
	if note := a.note.Load(); note != nil {
		return *note
	}
	return cmp.Or(a.fromOutput(tail, status), a.withheldVariables())
}

// fromOutput returns the hint that the end of a command's output calls for, or "".
func (a *Advisor) fromOutput(tail string, status int) string {
	failed := status != 0
	if note := a.failureNote.Load(); failed && note != nil {
		return *note
	}
	var unloaded string // the first line which says that no .env was loaded
	var denials []string
	for line := range strings.Lines(tail) {
		lower := strings.ToLower(line)
		switch {
		case strings.HasPrefix(line, "guard: "): // guard has already given its reason.
		case saysNoPrivileges(lower):
			return "sudo, other setuid programs and mounts do not work in the sandbox\n" +
				"to ask the user: guard exec --unconfined -- " + a.call.Retry()
		case strings.Contains(lower, "sandbox_apply: operation not permitted"):
			return "this program makes a sandbox of its own, and on macOS those do not nest\n" +
				"switch that off (--disable-sandbox, --no-sandbox), or ask the user: guard exec --unconfined -- " +
				a.call.Retry()
		case saysDenied(lower) && (failed || strings.Contains(line, ": ")):
			if hint := a.deniedPath(line); hint != "" {
				return hint
			}
			denials = append(denials, line)
		case !a.call.Capabilities().SeesOpens && unloaded == "" && saysUnloaded(lower, failed):
			unloaded = line
		}
	}
	if a.namesHiddenEnvFile(unloaded) {
		return a.deniedPath(unloaded)
	}
	if !failed {
		return ""
	}
	return cmp.Or(a.agentSandbox(tail), a.newSibling(denials), a.unsetVariable(tail), a.placeholders(tail))
}

// namesHiddenEnvFile reports whether a line names an env file that no sandbox of the call could read in any form.
func (a *Advisor) namesHiddenEnvFile(line string) bool {
	m, ok := a.namedIn(line)
	granted := a.sandboxes.Granted()
	wasReadable := granted.Masked || granted.Opens(m) || granted.Unconfined
	return ok && m.Class.IsDotenv() && !wasReadable
}

// agentSandbox explains a failure that the agent's own sandbox caused, and that the hook did not predict.
func (a *Advisor) agentSandbox(tail string) string {
	outer := agent.Enclosing(a.call.Agents)
	if outer == nil || !outer.Sandbox.Caused(tail) || !a.mayLeave(outer) {
		return ""
	}
	return outer.Title + "'s sandbox probably caused this\n" + outer.Sandbox.RetryAdvice
}

// mayLeave reports whether the call may be retried outside the sandbox of the agent outer.
func (a *Advisor) mayLeave(outer *agent.Profile) bool {
	project := a.call.Dir
	if dirs := agent.SessionDirs(os.Getenv); len(dirs) > 0 {
		project = dirs[0]
	}
	return outer.Sandbox.MayLeave(project)
}

// newSibling explains denials that may come from a back end which denies new files beside a protected one.
func (a *Advisor) newSibling(denials []string) string {
	mayBeSibling := func(line string) bool {
		isAboutSystem := words.List("/etc/ /usr/ /root/ /var/lib/ (publickey").Any(line, strings.Contains)
		return !isAboutSystem || strings.Contains(line, a.call.Policy.Home)
	}
	if !a.call.Capabilities().DeniesNewSiblings || !slices.ContainsFunc(denials, mayBeSibling) {
		return ""
	}
	return "here guard has only Landlock, so beside a protected file a new one works from the next command on, " +
		"and none can be removed\n" +
		"run the command again, or work in a subdirectory; guard doctor says how to lift this"
}

// unsetVariable explains a complaint about a variable that guard has withheld.
func (a *Advisor) unsetVariable(tail string) string {
	granted := a.sandboxes.Granted()
	for _, name := range environ.Names(a.call.Withheld) {
		if saysUnset(tail, name) && !granted.Masked && !slices.Contains(granted.Vars, name) {
			return fmt.Sprintf("%s is a secret, so it is unset here\n"+
				"to ask the user for it: guard exec --with %[1]s -- %s", name, a.call.Retry())
		}
	}
	return ""
}

// placeholders explains a failure whose output shows one of the placeholders that the command was given.
func (a *Advisor) placeholders(tail string) string {
	if a.call.Capabilities().SeesOpens && len(a.call.Withheld) == 0 { // The notes name every placeholder in a file.
		return ""
	}
	if !a.sandboxes.Granted().Masked || !secret.HasStandIn(strings.ReplaceAll(tail, secret.RedactionTag, "")) {
		return ""
	}
	return "this ran with placeholders for its secrets\n" +
		"to ask the user for the real values: guard exec --with .env -- " + a.call.Retry()
}
