package wrapper

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/claude"
	"guard/internal/policy"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// hint returns what to say after a command, if guard is the likely cause of a failure in the end of its output.
func (s *supervisor) hint(tail string, status int) string {
	s.mu.Lock()
	note, given := s.note, s.given
	s.mu.Unlock()
	if status != 0 && note != "" {
		return note
	}
	denied, unloaded := false, ""
	for line := range strings.Lines(tail) {
		switch lower := strings.ToLower(line); {
		case strings.HasPrefix(line, "guard: "): // It has said why.
		case strings.Contains(lower, `"no new privileges"`), strings.Contains(lower, "must be owned by uid 0"),
			strings.Contains(lower, "is owned by uid 65534"), strings.HasPrefix(lower, "newuidmap:"), strings.HasPrefix(lower, "bwrap: "):
			return "sudo, other setuid programs and mounts do not work in the sandbox\n" +
				"to ask the user: guard exec --unconfined -- " + s.retry()
		case strings.Contains(lower, "sandbox_apply: operation not permitted"):
			return "this program makes a sandbox of its own, and on macOS those do not nest\n" +
				"switch that off (--disable-sandbox, --no-sandbox), or ask the user: guard exec --unconfined -- " + s.retry()
		case isDenial(lower) && (status != 0 || strings.Contains(line, ": ")):
			if hint := s.deniedPath(line); hint != "" {
				return hint
			}
			denied = denied || s.besideProtected(line)
		case unloaded == "" && saysUnloaded(lower, status):
			unloaded = line
		}
	}
	if m, ok := s.namedIn(unloaded); ok && m.Class.IsDotenv() && !given.Masked && !given.Opens(m) && !given.Unconfined {
		return s.deniedPath(unloaded)
	}
	if status == 0 {
		return ""
	}
	if hint := s.clientSandboxHint(tail); hint != "" {
		return hint
	}
	if denied && s.backend.Name() == "landlock" {
		return "here guard has only Landlock, so beside a protected file a new one works from the next command on, and none can be removed\n" +
			"run the command again, or work in a subdirectory; guard doctor says how to lift this"
	}
	for _, name := range namesOf(s.withheld) {
		if saysUnset(tail, name) && !given.Masked && !slices.Contains(given.Vars, name) {
			return fmt.Sprintf("%s is a secret, so it is unset here\nto ask the user for it: guard exec --with %[1]s -- %s", name, s.retry())
		}
	}
	if secret.HasStandIn(strings.ReplaceAll(tail, secret.RedactionTag, "")) && given.Masked {
		return "this ran with placeholders for its secrets\nto ask the user for the real values: guard exec --with .env -- " + s.retry()
	}
	return ""
}

// inClientSandbox is only a sign. Nothing but a hint, or a check that follows, may depend on it.
func inClientSandbox() bool { return os.Getenv("SANDBOX_RUNTIME") == "1" }

func (s *supervisor) mayLeaveClientSandbox() bool {
	if !inClientSandbox() {
		return false
	}
	box := claude.ReadSandbox(s.policy.Dirs, append(sessionDirs(), s.dir)[0])
	return box.MayLeave
}

// clientSandboxHint explains a failure that Claude Code's own sandbox caused, and that the hook did not foresee.
func (s *supervisor) clientSandboxHint(tail string) string {
	signs := [...]string{"read-only file system", "erofs", "could not lock config file", "can only add regular files", "operation not permitted"}
	for line := range strings.Lines(strings.ToLower(tail)) {
		inTemp := words.List("'/tmp/ \"/tmp/ ‘/tmp/ `/tmp/").Any(line, strings.Contains) || strings.Contains(" "+line, " /tmp/") // Its fix is $TMPDIR.
		if !inTemp && slices.ContainsFunc(signs[:], func(sign string) bool { return strings.Contains(line, sign) }) && s.mayLeaveClientSandbox() {
			return "Claude Code's sandbox probably caused this\n" + claude.RetryAdvice
		}
	}
	return ""
}

// saysUnset reports whether a line of output complains of a variable.
func saysUnset(tail, name string) bool {
	const complaints words.List = "not no unset missing undefined unbound required requires must need empty error set provide"
	for line := range strings.Lines(tail) {
		if mentions(line, name) && complaints.HasAny(secret.Words(strings.ReplaceAll(line, name, ""))) {
			return true
		}
	}
	return false
}

// saysUnloaded reports whether a line of output is a program's word that it found no .env.
// Loaders seldom pass the reason on. A line with a double quote is more likely source code.
func saysUnloaded(lower string, status int) bool {
	if !strings.Contains(lower, ".env") {
		return false
	}
	said := secret.Words(lower)
	return strings.Contains(lower, " env (0) from ") || status != 0 && !strings.Contains(lower, `"`) &&
		words.List("error failed cannot could couldn unable no not").HasAny(said) && words.List("load loading loaded read reading open find found").HasAny(said)
}

func isDenial(lower string) bool {
	for _, text := range [...]string{"permission denied", "no permission to", "read-only file system", "resource busy", "operation not permitted", "eperm", "eacces", "erofs", "ebusy", "permissionerror"} {
		if strings.Contains(lower, text) {
			return true
		}
	}
	return false
}

// namedIn returns the protected path that a line of output most likely means.
func (s *supervisor) namedIn(line string) (best policy.Match, found bool) {
	dirs := []string{s.dir}
	for _, c := range slices.Backward(s.script.Commands) {
		if c.Dir != "" && !slices.Contains(dirs, c.Dir) {
			dirs = slices.Insert(dirs, len(dirs)-1, c.Dir)
		}
	}
	longest := 0
	for _, m := range s.protected() {
		score := 0
		if strings.Contains(line, m.Path) {
			score = len(dirs) * (len(m.Path) + 1)
		} else if m.Kind == policy.Project && mentions(line, filepath.Base(m.Path)) {
			score = 1
		}
		for i, dir := range dirs { // The longest spelling counts, and then the last directory that the call went to.
			if rel, _ := filepath.Rel(dir, m.Path); score > 0 && mentions(line, rel) {
				score = max(score, len(dirs)*(len(rel)+1)-i)
			}
		}
		if score > longest {
			best, longest = m, score
		}
	}
	return best, longest > 0
}

const (
	searchers words.List = "grep egrep ugrep rg ag ack wc"
	copiers   words.List = "cat cp mv dd install tar zip rsync scp git error fatal"
)

// deniedPath explains a line of output that names a protected path.
func (s *supervisor) deniedPath(line string) string {
	planner := s.planner()
	if m, ok := s.namedIn(line); ok {
		name := planner.Name(m.Path, s.dir)
		with := fmt.Sprintf("guard exec --with %s -- %s", shell.QuotePath(name), s.retry())
		program, _, _ := strings.Cut(line, ":")
		program = filepath.Base(program)
		switch {
		case m.Tool != "" && !confinesThreads && s.mayLeaveClientSandbox():
			return fmt.Sprintf("%s cannot be given its credential inside Claude Code's sandbox\n%s", m.Tool, claude.RetryAdvice)
		case m.Kind == policy.State || m.Kind == policy.ReadOnly:
			return fmt.Sprintf("%s is %s, which no command may change\nthe user can, in another terminal", name, m.What)
		case m.Kind == policy.Project && (strings.Contains(line, "checking context") || strings.Contains(line, "error from sender")):
			return fmt.Sprintf("%s holds secrets, so Docker cannot put it into the build's context\nlist it in .dockerignore, and build again", name)
		case m.Class.IsDotenv() && searchers.Has(program):
			return fmt.Sprintf("%s holds secrets, so %s left it out and did the rest; guard env %s shows it masked", name, program, shell.QuotePath(name))
		case m.Class.IsDotenv():
			hint := fmt.Sprintf("%s holds secrets, so it is unreadable here; guard env %s shows it masked\n"+
				"if the command needs the real values, ask the user: %s", name, shell.QuotePath(name), with)
			if !copiers.Has(program) {
				hint += "\nif placeholders will do, and it builds nothing: guard exec --masked -- " + s.retry()
			}
			return hint
		}
		return fmt.Sprintf("%s is protected (%s)\nif the command needs it, ask the user: %s", name, m.What, with)
	}
	for tool, configs := range s.tools.Configs {
		for _, path := range configs {
			if strings.Contains(line, path) && planner.HasCredential(planner.Tool(tool), s.protected()) {
				return fmt.Sprintf("%s is read-only here, because %s takes commands from it\nto ask the user: guard exec --unconfined -- %s",
					s.policy.Short(path), strings.TrimSuffix(tool, "-remote-https"), s.retry())
			}
		}
	}
	return ""
}

// besideProtected reports whether a line of output may be about a file that Landlock alone cannot allow.
func (s *supervisor) besideProtected(line string) bool {
	// A line without an absolute path is about the working directory.
	return !words.List("/etc/ /usr/ /root/ /var/lib/ (publickey").Any(line, strings.Contains) || strings.Contains(line, s.policy.Home)
}

// mentions reports whether text has name as a word or a path's element.
func mentions(text, name string) bool {
	inName := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i] | 0x20
		return 'a' <= c && c <= 'z' || '0' <= text[i] && text[i] <= '9' || text[i] == '_' || text[i] == '-'
	}
	for from := 0; ; {
		i := strings.Index(text[from:], name)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(name)
		if !inName(start-1) && !inName(end) && (!strings.HasPrefix(text[end:], ".") || !inName(end+1)) {
			return true
		}
		from = end
	}
}

// retry is the command to put in a hint: the call's own, if that was a single one.
func (s *supervisor) retry() string {
	top := slices.DeleteFunc(slices.Clone(s.script.Commands), func(c *shell.Command) bool {
		return c.Via != nil || c.Name == "cd" || c.Stdin.Text != "" && words.List("head tail grep").Has(c.Name)
	})
	if len(top) != 1 || top[0].Name == "" || !shell.AllKnown(top[0].Args) {
		return "COMMAND"
	}
	c := top[0]
	if c.Name == "guard" && c.Inner > 0 {
		return s.commandLine(shell.Texts(c.Args[c.Inner:]))
	}
	if len(c.Env) > 0 { // They may choose an account.
		if !shell.AllKnown(c.Env) {
			return "COMMAND"
		}
		return s.commandLine(slices.Concat([]string{"env"}, shell.Texts(c.Env), shell.Texts(c.Args)))
	}
	return s.commandLine(shell.Texts(c.Args))
}
