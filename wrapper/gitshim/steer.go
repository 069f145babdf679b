package gitshim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	readsNoFile := s.Has("--cached --staged --name-only --name-status --quiet")
	if mayNameTwoCommits || namesRange || readsNoFile {
		return s.argv, nil
	}
	return s.leaveOut(s.tree.touched(tracked, nil), "guard env shows a .env masked"), nil
}

func (s *steering) commit() ([]string, error) {
	if !s.Has("-a --all") {
		return s.argv, nil
	}
	return s.stop(s.tree.touched(tracked, nil), "to commit the rest: git add -u && git commit")
}

func (s *steering) stash() ([]string, error) {
	verb, pathspecs := "push", s.Operands
	if len(s.Operands) > 0 && s.Dash != 0 {
		verb, pathspecs = s.Operands[0], s.Operands[1:]
	}
	if verb != "push" && verb != "save" || s.Has("-S --staged") {
		return s.argv, nil
	}
	if verb == "save" {
		pathspecs = nil // Its operands are the message.
	}
	set, flag := tracked, ""
	if s.Has("-a --all") {
		set, flag = everyFile, " -a"
	} else if s.Has("-u --include-untracked") {
		set, flag = notIgnored, " -u"
	}
	files := s.tree.touched(set, pathspecs)
	return s.stop(files, "to stash the rest: git stash push"+flag+" --"+quoteEach(" ", ":(top,exclude)", files))
}

func (s *steering) clean() ([]string, error) {
	pattern := "/"
	if s.Has("-X") {
		pattern = "!/" // With -X, the files that a pattern matches are the ones to go.
	}
	files := s.tree.cleaned(s.Command)
	return s.stop(files, "to keep it, add"+quoteEach(" -e ", pattern, files))
}

// overwrite steers reset, switch, checkout and restore.
func (s *steering) overwrite() ([]string, error) {
	discards := s.Has("--hard") || s.Has("-f --force") || s.Has("--discard-changes")
	namesNoPath := s.Sub == "reset" || len(s.Operands) <= 1 && s.Dash < 0
	takesPaths := s.Sub == "checkout" || s.Sub == "restore"
	indexOnly := s.Has("-S --staged") && !s.Has("-W --worktree")
	var files []string
	switch {
	case discards && namesNoPath:
		files = s.tree.touched(tracked, nil)
	case takesPaths && len(s.Operands) > 0 && !indexOnly:
		files = s.tree.touched(tracked, s.Operands)
	}
	const rest = "to restore the rest: git restore --staged --worktree -- ."
	return s.stop(files, rest+quoteEach(" ", ":(top,exclude)", files))
}

// leaveOut returns the command's arguments with some files excluded, and says so.
// A command that names one of them is left alone: it fails, and gets the supervisor's hint.
func (s *steering) leaveOut(files []string, advice string) []string {
	if len(files) == 0 || slices.ContainsFunc(files, s.names) {
		return s.argv
	}
	notice := fmt.Sprintf("git %s leaves out %s, which holds secrets\n%s", s.Sub, strings.Join(files, ", "), advice)
	fmt.Fprint(os.Stderr, term.Message(notice))
	argv := s.argv
	if len(s.Operands) == 0 {
		argv = append(argv, ":/") // An exclusion alone would mean the working directory.
	}
	return append(argv, prefixEach(":(top,literal,exclude)", files)...)
}

// names reports whether one of the operands is the file.
func (s *steering) names(file string) bool {
	return slices.ContainsFunc(s.Operands, func(operand string) bool {
		return filepath.Join(s.tree.dir, operand) == filepath.Join(s.tree.top, file)
	})
}

// stop refuses the command if it would touch any file, and offers an alternative.
func (s *steering) stop(files []string, alternative string) ([]string, error) {
	if len(files) == 0 {
		return s.argv, nil
	}
	reason := fmt.Sprintf("git %s was not started: it would fail on %s, which holds secrets\n%s",
		s.Sub, strings.Join(files, ", "), alternative)
	wouldRecordSecrets := s.Sub == "commit" || s.Sub == "stash"
	if !wouldRecordSecrets {
		reason += "\nor, to ask the user: guard exec"
		for _, file := range files {
			relative, _ := filepath.Rel(s.tree.dir, filepath.Join(s.tree.top, file))
			reason += " --with " + shell.Quote(relative)
		}
		reason += " --" + quoteEach(" ", "", s.argv)
	}
	return nil, &protocol.Failure{Status: 1, Reason: reason}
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
