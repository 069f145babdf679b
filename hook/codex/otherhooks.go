package codex

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/fsys"
	"guard/internal/install"
	"guard/internal/proc"
	"guard/internal/tomledit"
)

// Other settings of Codex's can take a command away from guard.
//
// Codex starts all hooks for a call at once, and takes the rewrite of the one that ends last (latest_updated_input in
// codex-rs/hooks/src/events/pre_tool_use.rs). Another hook's rewrite lacks guard's line, and would run unconfined.
// So where there may be other hooks, guard's waits for them to end before it answers.
//
// A project's settings can also give commands another HOME, by which guard exec would look for the credentials.

// maxWait is how long guard's hook waits for the others.
const maxWait = time.Minute

// secureLine returns once guard's line is sure to confine the command, and fails if it would not.
func secureLine(c *hook.Call) error {
	dirs := projectDirs(c)
	if err := checkVariables(dirs); err != nil || !mayHaveOtherHooks(c, dirs) {
		return err
	}
	if c.LiftDeadline != nil {
		c.LiftDeadline()
	}
	return outlastOtherHooks()
}

// projectDirs returns the .codex directories that can apply to a session, without the user's own.
func projectDirs(c *hook.Call) (dirs []string) {
	own := c.Dirs.AgentDir(&Profile)
	for _, dir := range hook.WithParents(cmp.Or(c.Project, c.Dir)) {
		dir = filepath.Join(dir, ".codex")
		if dir != own && fsys.IsDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// checkVariables fails if a project's settings set one of [hook.HomeVariables] for its commands.
func checkVariables(projectDirs []string) error {
	for _, dir := range projectDirs {
		var c config
		file := filepath.Join(dir, configName)
		data, _ := install.ReadFile(file) // Codex does not start with a file that it cannot read.
		_ = tomledit.Decode(file, data, &c)
		for name := range c.Environment.Set {
			if hook.HomeVariables.Has(name) {
				return hook.SetByProject(name, file)
			}
		}
	}
	return nil
}

// mayHaveOtherHooks reports whether Codex's settings name a PreToolUse hook besides guard's, or a plugin,
// which can bring one. It only searches their text, because it runs for every command.
func mayHaveOtherHooks(c *hook.Call, projectDirs []string) bool {
	const machineDir = "/etc/codex"
	ownFile := userFile(c.Dirs, hooksName)
	for _, dir := range append(projectDirs, c.Dirs.AgentDir(&Profile), machineDir) {
		for _, name := range [...]string{hooksName, configName, "requirements.toml", "managed_config.toml"} {
			path := filepath.Join(dir, name)
			text, _ := fsys.Read(path)
			if path == ownFile {
				if strings.Count(text, `"type"`) > strings.Count(text, ownHook()) {
					return true
				}
			} else if strings.Contains(text, "PreToolUse") || strings.Contains(text, "[plugins") {
				return true
			}
		}
	}
	return false
}

// ownHook returns the arguments by which guard's hook is known.
func ownHook() string { return strings.Join(install.HookArgs(&Profile, false), " ") }

// outlastOtherHooks returns once the hooks that Codex has started together with this one have ended.
func outlastOtherHooks() error {
	const (
		startedWithin = 2 * time.Second
		pollEvery     = 10 * time.Millisecond
	)
	// Each hook leads a session, and so does the shell that may stand between Codex and guard.
	leader, _ := unix.Getsid(0)
	if leader != os.Getppid() {
		leader = os.Getpid()
	}
	for deadline := time.Now().Add(maxWait); time.Now().Before(deadline); {
		time.Sleep(pollEvery) // At first, this gives Codex the time to start the others.
		siblings, err := proc.StartedWith(leader, startedWithin)
		if err != nil {
			return fmt.Errorf("cannot tell whether another hook will replace guard's line: %w", err)
		}
		if !slices.ContainsFunc(siblings, isOtherHook) {
			time.Sleep(pollEvery) // Codex has to take the last one's answer first.
			return nil
		}
	}
	return fmt.Errorf("another of Codex's hooks has not ended within %v, so the call is blocked\n"+
		"it could replace guard's line; the user can make it quicker, or mark it as async", maxWait)
}

// isOtherHook reports whether a process that Codex has just started may be a hook, and not one of guard's,
// a command that runs in parallel, or a helper of Codex's own.
func isOtherHook(pid int) bool {
	args, _ := proc.Args(pid)
	line := strings.Join(args, " ")
	isGuards := strings.Contains(line, ownHook()) || strings.Contains(line, " exec "+callerline.Flag)
	program, _ := proc.Program(pid)
	return !isGuards && !strings.HasPrefix(filepath.Base(program), "codex-code-mode")
}
