package claude

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/agent"
	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/term"
)

// sessionStart briefs the agent, warns the user, and sets up what later events rely on.
func (c *handler) sessionStart() (*answer, error) {
	a := &answer{Specific: specific{Event: c.event.Name, Context: c.Briefing()}}
	if err := c.addBackstop(); err != nil {
		return nil, err
	}
	warnings := []string{c.acceptSettings(), c.staleWiring()}
	if err := errors.Join(c.markInstructions(), c.resumeTracking()); err != nil {
		warnings = append(warnings, term.Message(err.Error())) // The client goes on whatever the exit status is.
	}
	a.SystemMessage = strings.Join(slices.DeleteFunc(warnings, func(w string) bool { return w == "" }), "\n")
	return a, nil
}

// resumeTracking hides the changes that were made while a resumed session was closed.
func (c *handler) resumeTracking() error {
	if c.event.Source != "resume" && c.event.Source != "fork" {
		return nil
	}
	if err := c.journal().noteResumed(); err != nil {
		return err
	}
	_, err := c.hideChanges()
	return err
}

// staleWiring returns a warning if the settings hold the wiring of an earlier guard, or "".
func (c *handler) staleWiring() string {
	for _, file := range Files(c.Dirs, c.project) {
		settings, _ := Read(file) // The client ignores a broken file too.
		if w, wired := settings.Wiring(c.Dirs.Self); wired && len(settings.Missing(w)) > 0 {
			return fmt.Sprintf("guard: %s lacks hooks or rules that this version needs, "+
				"so commands that need a Yes cannot run.\nRun `%s` in another terminal, and restart Claude Code.",
				c.Dirs.Short(file), w.InstallCommand(file))
		}
	}
	return ""
}

// addBackstop puts guard's line into the session's env file, which the client pastes into every command's script.
// That line still confines a command when another hook's rewrite replaces guard's.
func (c *handler) addBackstop() error {
	path := c.Getenv("CLAUDE_ENV_FILE")
	if path == "" || c.StaticOnly {
		return nil
	}
	dirs := strings.Join(c.sessionDirs(), string(filepath.ListSeparator))
	// The client joins this text to what follows with &&, hence the closing colon.
	text := fmt.Sprintf("export %s=%s\n%s\n:\n", agent.DirsVariable, shell.Quote(dirs), Line(c.Dirs.Self))
	old, _ := fsys.Read(path)
	if strings.Contains(old, text) {
		return nil // The session was resumed or compacted.
	}
	if old != "" {
		text = "\n" + text
	}
	if err := appendFile(path, []byte(text)); err != nil {
		return fmt.Errorf("cannot add guard's line to the session's env file: %w", err)
	}
	return nil
}

// hasBackstop reports whether the session's env files hold guard's line.
func (c *handler) hasBackstop() bool {
	if !filepath.IsLocal(c.event.Session) {
		return false
	}
	dir := filepath.Join(userDir(c.Dirs), "session-env", c.event.Session)
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		text, _ := fsys.Read(filepath.Join(dir, entry.Name()))
		return strings.Contains("\n"+text, "\n"+Line(c.Dirs.Self)+"\n")
	})
}

// sessionDirs returns the project and the client's additional directories.
func (c *handler) sessionDirs() []string {
	dirs := []string{c.project}
	for _, file := range Files(c.Dirs, c.project) {
		settings, _ := Read(file) // The client ignores a broken file too.
		dirs = append(dirs, settings.Permissions.AdditionalDirectories...)
	}
	dirs = append(dirs, flagValues(parentArgs(), "--add-dir")...)
	for i, dir := range dirs {
		dirs[i] = filepath.Clean(fsys.Abs(dir, c.Dirs.Home, c.project))
	}
	return dirs
}
