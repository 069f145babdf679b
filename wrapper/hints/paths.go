package hints

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/policy"
	"guard/internal/shell"
	"guard/internal/words"
	"guard/wrapper/platform"
)

const (
	// searchers go on after a file that they cannot read.
	searchers words.List = "grep egrep ugrep rg ag ack wc"
	// copiers would store placeholders as if they were the file. git starts its messages with the last two.
	copiers words.List = "cat cp mv dd install tar zip rsync scp git error fatal"
)

// deniedPath explains a line of output that names a protected path or a tool's read-only config, or returns "".
func (a *Advisor) deniedPath(line string) string {
	planner := a.sandboxes.Planner()
	if m, ok := a.namedIn(line); ok && a.wasOpened(m) {
		return ""
	} else if ok {
		return a.protectedPath(line, m, planner.Name(m.Path, a.call.Dir))
	}
	for name, configs := range a.call.Tools.Configs {
		tool := planner.Tool(name)
		for _, path := range configs {
			if strings.Contains(line, path) && planner.HasCredential(tool, a.sandboxes.Protected()) {
				return fmt.Sprintf("%s is read-only here, because %s takes commands from it\n"+
					"to ask the user: guard exec --unconfined -- %s",
					a.call.Policy.Short(path), cmp.Or(tool.PartOf, name), a.call.Retry())
			}
		}
	}
	return ""
}

// protectedPath explains a line of output about the protected path m, which the hint calls name.
func (a *Advisor) protectedPath(line string, m policy.Match, name string) string {
	quoted := shell.QuotePath(name)
	withGrant := fmt.Sprintf("guard exec --with %s -- %s", quoted, a.call.Retry())
	program, _, _ := strings.Cut(line, ":")
	program = filepath.Base(program)
	isDockerContext := strings.Contains(line, "checking context") || strings.Contains(line, "error from sender")
	// On macOS sandboxes do not nest, so inside an agent's own, guard cannot make one that shows a tool its credential.
	outer := agent.Enclosing(a.call.Agents)
	cannotGrant := outer != nil && !platform.ConfinesThreads

	switch {
	case m.Tool != "" && cannotGrant && a.mayLeave(outer):
		return fmt.Sprintf("%s cannot be given its credential inside %s's sandbox\n%s",
			m.Tool, outer.Title, outer.Sandbox.RetryAdvice)
	case m.Kind == policy.State || m.Kind == policy.ReadOnly:
		return fmt.Sprintf("%s is %s, which no command may change\nthe user can, in another terminal", name, m.What)
	case m.Kind == policy.Project && isDockerContext:
		return name + " holds secrets, so Docker cannot put it into the build's context\n" +
			"list it in .dockerignore, and build again"
	case m.Class.IsDotenv() && searchers.Has(program):
		return fmt.Sprintf("%s holds secrets, so %s left it out and did the rest; guard env %s shows it masked",
			name, program, quoted)
	case m.Class.IsDotenv():
		hint := fmt.Sprintf("%s holds secrets, so it is unreadable here; guard env %s shows it masked\n"+
			"if the command needs the real values, ask the user: %s", name, quoted, withGrant)
		if !copiers.Has(program) {
			hint += "\nif placeholders will do, and it builds nothing: guard exec --masked -- " + a.call.Retry()
		}
		return hint
	}
	return fmt.Sprintf("%s is protected (%s)\nif the command needs it, ask the user: %s", name, m.What, withGrant)
}

// namedIn returns the protected path that a line of output most likely means.
func (a *Advisor) namedIn(line string) (best policy.Match, found bool) {
	dirs := a.workingDirs()
	bestScore := 0
	for _, m := range a.sandboxes.Protected() {
		if score := nameScore(line, m, dirs); score > bestScore {
			best, bestScore = m, score
		}
	}
	return best, bestScore > 0
}

// workingDirs returns the directories that the call's commands ran in, the latest first.
func (a *Advisor) workingDirs() (dirs []string) {
	for _, c := range slices.Backward(a.call.Script.Commands) {
		if c.Dir != "" && c.Dir != a.call.Dir && !slices.Contains(dirs, c.Dir) {
			dirs = append(dirs, c.Dir)
		}
	}
	return append(dirs, a.call.Dir)
}

// nameScore says how well a line names m, or is 0 if it does not.
// A longer spelling scores higher, and among equally long ones, that from an earlier entry of dirs.
func nameScore(line string, m policy.Match, dirs []string) (score int) {
	switch {
	case strings.Contains(line, m.Path):
		score = len(dirs) * (len(m.Path) + 1)
	case m.Kind == policy.Project && mentions(line, filepath.Base(m.Path)):
		score = 1
	default:
		return 0
	}
	for i, dir := range dirs {
		relative, _ := filepath.Rel(dir, m.Path)
		if mentions(line, relative) {
			score = max(score, len(dirs)*(len(relative)+1)-i)
		}
	}
	return score
}
