package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/hook/claude"
	"guard/internal/fsys"
	"guard/internal/proc"
	"guard/internal/shell"
)

const briefing = "guard protects this session. Credentials (~/.ssh, ~/.aws, .env and the like) are unreadable to your commands, " +
	"secret variables are unset, and secrets in output are redacted. Do not look for a way round that. " +
	"git push, ssh, gh, cloud CLIs, installs and tests work as usual. " +
	"`guard env [FILE]` shows a .env with its secrets masked, and `guard env set KEY=VALUE` or `guard env copy FROM TO` changes one. " +
	"If a command needs real values, run `guard exec --with .env -- COMMAND` (or --with VARIABLE, or --unconfined), which asks the user."

const staticBriefing = "guard checks this session's tool calls. Do not read credentials (~/.ssh, ~/.aws, .env and the like). " +
	"`%s env [FILE]` shows a .env with its secrets masked. If you need more, ask the user."

func (h *Hook) sessionStart(e *event) (*answer, error) {
	if h.StaticOnly {
		return &answer{Specific: specific{Event: e.Name, Context: fmt.Sprintf(staticBriefing, shell.Quote(h.Dirs.Self))}}, nil
	}
	return &answer{Specific: specific{Event: e.Name, Context: briefing}}, h.addBackstop(e)
}

// addBackstop puts guard's line where the client pastes it into every command's script,
// which holds when another hook's rewrite replaces guard's.
func (h *Hook) addBackstop(e *event) error {
	path := h.Getenv("CLAUDE_ENV_FILE")
	if path == "" {
		return nil
	}
	dirs := strings.Join(h.sessionDirs(e), string(filepath.ListSeparator))
	// The client joins this text to what follows with &&, hence the closing colon.
	text := fmt.Sprintf("export %s=%s\n%s\n:\n", claude.DirsVariable, shell.Quote(dirs), claude.Line(h.Dirs.Self))
	old, _ := fsys.Read(path)
	if strings.Contains(old, text) {
		return nil // a resumed or compacted session
	}
	if len(old) > 0 {
		text = "\n" + text
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot add guard's line to the session's env file: %w", err)
	}
	return nil
}

// hasBackstop reports whether the session's env files hold guard's line.
func (h *Hook) hasBackstop(e *event) bool {
	if !filepath.IsLocal(e.Session) {
		return false
	}
	dir := filepath.Join(h.Dirs.Claude, "session-env", e.Session)
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		text, _ := fsys.Read(filepath.Join(dir, entry.Name()))
		return strings.Contains("\n"+text, "\n"+claude.Line(h.Dirs.Self)+"\n")
	})
}

// sessionDirs returns the project and the client's additional directories.
func (h *Hook) sessionDirs(e *event) []string {
	project := h.project(e)
	dirs := []string{project}
	for _, file := range claude.Files(h.Dirs, project) {
		s, _ := claude.Read(file) // The client ignores a broken file too.
		dirs = append(dirs, s.Permissions.AdditionalDirectories...)
	}
	args, _ := proc.Args(os.Getppid())
	adding := false
	for _, arg := range args {
		if dir, ok := strings.CutPrefix(arg, "--add-dir="); ok {
			dirs = append(dirs, dir)
		} else if strings.HasPrefix(arg, "-") {
			adding = arg == "--add-dir"
		} else if adding {
			dirs = append(dirs, arg)
		}
	}
	for i, dir := range dirs {
		dirs[i] = claude.Abs(dir, h.Dirs.Home, project)
	}
	return dirs
}
