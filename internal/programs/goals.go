package programs

import (
	"cmp"
	"slices"
	"strings"

	"guard/internal/words"
)

const (
	// GoalRunners run each of their operands as a task, as in "gradle clean test".
	GoalRunners words.List = "gradle gradlew mvn mvnw"
	// GoalRunnerValues are their flags that take the next word as a value.
	GoalRunnerValues words.List = "-x --exclude-task --tests --args --console --warning-mode --max-workers " +
		"-p --project-dir -I --init-script -f --file -pl --projects -P -D -T --threads -s --settings"
)

// MainGoalFirst sorts the goals of one of the [GoalRunners], so that the first says what the call is for.
// Checks come after every other goal, since "gradle test publish" must not pass for a test. Cleaning comes last.
func MainGoalFirst(goals []string) []string {
	rank := func(goal string) int {
		switch name := goalName(goal); {
		case name == "clean":
			return 2
		case CheckVerbs.Has(Family(name)):
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(goals), func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

// goalName returns a goal without the project or the plugin before it: "test" for :app:test.
func goalName(goal string) string { return goal[strings.LastIndexByte(goal, ':')+1:] }
