package gemini

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/fsys"
	"guard/internal/shell"
	"guard/internal/words"
)

// Unless a rule denies it, Gemini runs a lone command that only reads in the project, such as ls, without a prompt.
// It does not do so for a command in a script, which guard's line makes of each one. So the hook marks such a call,
// and a rule of the lowest priority allows these programs with that mark.
//
// The mark is /read-only-RANDOM/.. at the end of the call's dir_path, which leaves the directory the same.
// It is random so that a model cannot add it in a folder that is not trusted, where Gemini runs no hook.

const (
	markStart = "/read-only-"

	readers    words.List = "cat cut echo grep head id ls nl pwd stat tac tail uname wc which whoami"
	gitReaders words.List = "diff log show status"
	// gitFlags are the long flags that may go with those. Others write files or run programs.
	gitFlags words.List = "-- --cached --graph --name-only --name-status --oneline --porcelain --short --staged --stat"
)

// installedMark returns the random part of the mark in the text of guard's policy file, or "".
func installedMark(policyText string) string {
	_, rest, _ := strings.Cut(policyText, markStart)
	mark, _, _ := strings.Cut(rest, "/")
	return mark
}

// readOnlyRegex matches the command and the directory of a marked call, in Gemini's JSON.
func readOnlyRegex(mark string) string {
	either := func(list words.List) string { return "(?:" + strings.ReplaceAll(string(list), " ", "|") + ")" }
	command := "(?:" + either(readers) + "|git " + either(gitReaders) + ")"
	return command + `[ "].*"dir_path":"[^"]*` + markStart + mark + `/\.\."`
}

// onlyReads reports whether a command, with guard's line, is one that Gemini would run unasked without that line.
func onlyReads(rewritten, dir, project string) bool {
	command, nonce := callerline.Cut(rewritten)
	if nonce != "" || strings.ContainsAny(strings.TrimSpace(command), "$`;&|<>(){}*?[~\\\n") {
		return false
	}
	commands := shell.Analyze(command, shell.Options{}).Commands
	if len(commands) != 1 || len(commands[0].Env) > 0 || len(commands[0].Args) == 0 {
		return false
	}
	argv := shell.Texts(commands[0].Args)
	isGit := argv[0] == "git" && len(argv) > 1 && gitReaders.Has(argv[1])
	project, _ = fsys.Resolve(project)
	goesFurther := func(arg string) bool {
		if strings.HasPrefix(arg, "-") {
			return strings.Contains(arg, "/") || isGit && strings.HasPrefix(arg, "--") && !gitFlags.Has(arg)
		}
		real, _ := fsys.Resolve(fsys.Abs(arg, "", dir))
		return !fsys.Within(real, project)
	}
	return (isGit || readers.Has(argv[0])) && !slices.ContainsFunc(append(argv[1:], "."), goesFurther)
}

// markReadOnly adds the mark to the input of a shell call that only reads, and takes any other out.
func markReadOnly(c *hook.Call, input hook.Fields, rewritten string) {
	dir := filepath.Clean(input.Text("dir_path"))
	if input["dir_path"] != nil {
		input.Set("dir_path", dir)
	}
	if !onlyReads(rewritten, fsys.Abs(dir, c.Dirs.Home, c.Dir), c.Dir) {
		return
	}
	policyText, _ := fsys.Read(policyFile(c.Dirs)) // Without the file, Gemini asks.
	if mark := installedMark(policyText); mark != "" {
		input.Set("dir_path", dir+markStart+mark+"/..")
	}
}
