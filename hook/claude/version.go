package claude

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"guard/internal/proc"
)

// A Version is a release of the client, such as "2.1.139". The empty one is unknown.
type Version string

const (
	// MinimumVersion is the first client that passes a hook its arguments. An older one runs plain guard,
	// whose usage error blocks every prompt.
	MinimumVersion Version = "2.1.139"
	// versionWithoutResend is the first client that only names the files in use after a compaction.
	versionWithoutResend Version = "2.1.345"
)

// Before reports whether v is older than other. An unknown version is older than any.
func (v Version) Before(other Version) bool { return slices.Compare(v.numbers(), other.numbers()) < 0 }

func (v Version) numbers() (numbers []int) {
	for part := range strings.SplitSeq(string(v), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	return numbers
}

// versionIn returns the version that the output of claude --version starts with.
func versionIn(text string) Version {
	first, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	first, _, _ = strings.Cut(first, "-")
	if v := Version(first); len(v.numbers()) == 3 {
		return v
	}
	return ""
}

// InstalledVersion asks the claude on the PATH for its version. That is unknown if there is none, as when only
// an IDE or the desktop app brings its own.
func InstalledVersion() Version { return versionOf("claude") }

// runningVersion returns the version of the client that started the hook. Its events do not say it.
func runningVersion() Version {
	program, _ := proc.Program(os.Getppid())
	return versionOf(program)
}

func versionOf(program string) Version {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output()
	return versionIn(string(out))
}

// CheckVersion returns an error for a client that guard cannot work with.
func CheckVersion(v Version) error {
	if v == "" || !v.Before(MinimumVersion) {
		return nil
	}
	return tooOld("Claude Code " + string(v))
}

// CheckStartedWithoutArgs is for a guard that has been started without arguments.
// It returns an error if a client did that in place of calling guard hook.
func CheckStartedWithoutArgs(getenv func(string) string) error {
	if getenv("CLAUDE_PROJECT_DIR") == "" { // The client sets this for hooks, and not for commands.
		return nil
	}
	return tooOld("this Claude Code")
}

// StartedByCursor is also for a guard without arguments. Cursor can run Claude Code's hooks, perhaps without their
// arguments, and would take the status of a usage error for a denial. It sets both variables only for a hook.
func StartedByCursor(getenv func(string) string) bool {
	return getenv("CLAUDE_PROJECT_DIR") != "" && getenv("CURSOR_PROJECT_DIR") != ""
}

func tooOld(client string) error {
	return fmt.Errorf("%s is too old for guard, which needs %s or later\nrun claude update", client, MinimumVersion)
}
