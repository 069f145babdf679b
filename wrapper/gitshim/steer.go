package gitshim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/git"
	"guard/internal/shell"
	"guard/internal/term"
	"guard/wrapper/protocol"
)

// A steering decides what becomes of one git command in a work tree that has secret files.
// Each of its methods for a subcommand returns the arguments to run git with, or why it must not start.
type steering struct {
	*git.Command
	argv []string
	tree *workTree
}

func (s *steering) steer() ([]string, error) {
	switch s.Sub {
	case "add", "stage":
		return s.add()
	case "diff":
		return s.diff()
	case "commit":
		return s.commit()
	case "stash":
		return s.stash()
	case "clean":
		return s.clean()
	}
	return s.overwrite()
}

func (s *steering) add() ([]string, error) {
	if len(s.Operands) == 0 && !s.Has("-A --all") && !s.Has("-u --update") {
		return s.argv, nil
	}
	set := notIgnored
	if s.Has("-u --update") {
		set = tracked
	} else if s.Has("-f --force") {
		set = everyFile
	}
	return s.leaveOut(s.tree.touched(set, s.Operands), "if it should never be committed, put it in .gitignore"), nil
}

func (s *steering) diff() ([]string, error) {
	mayNameTwoCommits := len(s.Operands) > 1 && s.Dash != 0 && s.Dash != 1
	namesRange := strings.Contains(s.Operand(0), "..")
	readsNoFile := s.OnlyComparesFiles()
	if mayNameTwoCommits || namesRange || readsNoFile {
		return s.argv, nil
	}
	var pathspecs []string
	if s.Dash >= 0 {
		pathspecs = s.Operands[s.Dash:]
	} else if s.exists(s.Operand(0)) { // Without "--", an operand that is no file may be a commit.
		pathspecs = s.Operands
	}
	files := s.tree.touched(tracked, pathspecs)
	if s.Has("--cached --staged") {
		// git reads a staged file from the work tree to save time, and shows one that it cannot open as emptied.
		files = s.tree.staged(files)
	}
	return s.leaveOut(files, "guard env shows a .env masked"), nil
}

func (s *steering) commit() ([]string, error) {
	if !s.Has("-a --all") {
		return s.argv, nil
	}
	files := s.tree.touched(tracked, nil)
	if len(files) == 0 || s.tree.canSkip(files) {
		s.tell(files, "") // [RunSkipping] leaves them out.
		return s.argv, nil
	}
	// A change that is staged already would be committed all the same. Of two contrary options, git takes the last.
	rest := s.commandLine([]string{"add", "-u"}) + " && " + s.commandLine(s.WithOptions("--no-all")[s.SubIndex:])
	return s.stop(files, "to commit the rest, with what is staged of the secret files: "+rest)
}

// stashPush reports whether a git stash takes changes out of the work tree, and returns the paths that it names.
func stashPush(c *git.Command) (pushes bool, pathspecs []string) {
	verb, pathspecs := "push", c.Operands
	if len(c.Operands) > 0 && c.Dash != 0 {
		verb, pathspecs = c.Operands[0], c.Operands[1:]
	}
	if verb == "save" {
		verb, pathspecs = "push", nil // Its operands are the message.
	}
	return verb == "push" && !c.Has("-S --staged"), pathspecs
}

func (s *steering) stash() ([]string, error) {
	pushes, pathspecs := stashPush(s.Command)
	if !pushes {
		return s.argv, nil
	}
	set := tracked
	if s.Has("-a --all") {
		set = everyFile
	} else if s.Has("-u --include-untracked") {
		set = notIgnored
	}
	files := s.tree.touched(set, pathspecs)
	if len(files) == 0 {
		return s.argv, nil
	}
	if len(pathspecs) == 0 && s.tree.canSkip(files) {
		// If git stashed nothing, the "git stash pop" that usually follows would take an older entry.
		if !s.tree.hasOtherChanges(files, set) {
			return s.stop(files, "nothing else has changed")
		}
		s.tell(files, "") // [RunSkipping] leaves them out.
		return s.argv, nil
	}
	rest := []string{"stash", "push"}
	for _, option := range s.Options {
		rest = append(rest, option.Name)
		if option.Value != "" {
			rest = append(rest, option.Value)
		}
	}
	if s.Dash != 0 && s.Operand(0) == "save" && len(s.Operands) > 1 {
		rest = append(rest, "-m", strings.Join(s.Operands[1:], " "))
	}
	others := slices.DeleteFunc(slices.Clone(pathspecs), s.isAmong(files))
	if len(pathspecs) > 0 && len(others) == 0 {
		return s.stop(files, "")
	}
	rest = slices.Concat(rest, []string{"--"}, others, excluding(files))
	return s.stop(files, "to stash the rest: "+s.commandLine(rest))
}

func (s *steering) clean() ([]string, error) {
	pattern := "/"
	if s.Has("-X") {
		pattern = "!/" // With -X, the files that a pattern matches are the ones to go.
	}
	files := s.tree.cleaned(s.Command)
	var options []string
	for _, file := range files {
		options = append(options, "-e", pattern+file)
	}
	return s.stop(files, "to clean the rest: "+s.commandLine(s.WithOptions(options...)[s.SubIndex:]))
}

// overwrite steers reset, switch, checkout and restore.
func (s *steering) overwrite() ([]string, error) {
	discards := s.Has("--hard") || s.Has("-f --force") || s.Has("--discard-changes")
	namesNoPath := s.Sub == "reset" || len(s.Operands) <= 1 && s.Dash < 0
	takesPaths := s.Sub == "checkout" || s.Sub == "restore"
	indexOnly := s.Has("-S --staged") && !s.Has("-W --worktree")
	const restoreRest = "to restore the rest: "
	switch {
	case discards && namesNoPath:
		files := s.tree.touched(tracked, nil)
		if target := s.Operand(0); s.Sub == "switch" || target != "" && target != "HEAD" {
			return s.stop(files, "") // Restoring files would not move to that commit.
		}
		rest := append([]string{"restore", "--staged", "--worktree", "--", ":/"}, excluding(files)...)
		return s.stop(files, restoreRest+s.commandLine(rest))
	case takesPaths && len(s.Operands) > 0 && !indexOnly:
		files := s.tree.touched(tracked, s.Operands)
		if slices.ContainsFunc(files, s.names) {
			return s.stop(files, "")
		}
		return s.stop(files, restoreRest+s.commandLine(slices.Concat(s.Args[s.SubIndex:], excluding(files))))
	}
	return s.argv, nil
}

// commandLine writes a call of git for a hint, with the global options of the command that is steered.
func (s *steering) commandLine(args []string) string {
	return "git" + quoteEach(" ", "", slices.Concat(s.GlobalArgs(), args))
}

// excluding returns the pathspecs that leave files out.
func excluding(files []string) []string { return prefixEach(":(top,exclude)", files) }

func (s *steering) exists(operand string) bool {
	_, err := os.Lstat(filepath.Join(s.tree.dir, operand))
	return err == nil
}

// isAmong returns a test for an operand that names one of the files.
func (s *steering) isAmong(files []string) func(operand string) bool {
	return func(operand string) bool {
		file, _ := filepath.Rel(s.tree.top, filepath.Join(s.tree.dir, operand))
		return slices.Contains(files, file)
	}
}

// leaveOut returns the command's arguments with some files excluded, and says so.
// A command that names one of them is left alone: it fails, and gets the supervisor's hint.
func (s *steering) leaveOut(files []string, advice string) []string {
	if len(files) == 0 || slices.ContainsFunc(files, s.names) {
		return s.argv
	}
	s.tell(files, advice)
	argv := s.argv
	if len(s.Operands) == 0 {
		argv = append(argv, ":/") // An exclusion alone would mean the working directory.
	}
	return append(argv, prefixEach(":(top,literal,exclude)", files)...)
}

// tell says that the command leaves files out, if there are any.
func (s *steering) tell(files []string, advice string) {
	if len(files) > 0 {
		notice := s.tree.report(protocol.LeftOut{Sub: s.Sub, Files: files}) + "\n" + advice
		fmt.Fprint(os.Stderr, term.Message(strings.TrimSpace(notice)))
	}
}

// names reports whether one of the operands is the file.
func (s *steering) names(file string) bool {
	return slices.ContainsFunc(s.Operands, s.isAmong([]string{file}))
}

// stop refuses the command if it would touch any file. It offers the alternative, if there is one.
func (s *steering) stop(files []string, alternative string) ([]string, error) {
	if len(files) == 0 {
		return s.argv, nil
	}
	lines := []string{s.tree.report(protocol.LeftOut{Sub: s.Sub, Files: files, NotStarted: true})}
	if alternative != "" {
		lines = append(lines, alternative)
	}
	if wouldRecordSecrets := s.Sub == "commit" || s.Sub == "stash"; !wouldRecordSecrets {
		lines = append(lines, "to ask the user, who would lose them: "+s.withFiles(files))
	}
	return nil, &protocol.Failure{Status: 1, Reason: strings.Join(lines, "\n")}
}

// withFiles returns the command under the guard exec that gives it the files.
func (s *steering) withFiles(files []string) string {
	cwd, _ := os.Getwd()
	cwd, _ = fsys.Resolve(cwd)
	line := "guard exec"
	for _, file := range files {
		relative, _ := filepath.Rel(cwd, filepath.Join(s.tree.top, file))
		line += " --with " + shell.Quote(relative)
	}
	return line + " -- git" + quoteEach(" ", "", s.Args)
}

func prefixEach(prefix string, list []string) (prefixed []string) {
	for _, s := range list {
		prefixed = append(prefixed, prefix+s)
	}
	return prefixed
}

// quoteEach writes, for each item, the separator and then prefix and item as one shell word.
func quoteEach(separator, prefix string, list []string) string {
	var text strings.Builder
	for _, s := range list {
		text.WriteString(separator + shell.Quote(prefix+s))
	}
	return text.String()
}
