package gemini

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/fsys"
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

	// printers open no file, so their arguments are only text.
	printers words.List = "echo expr false id pwd seq tr true uname which whoami"
	// readers only read the files that they are given.
	readers words.List = "cat cd cut grep head ls nl numfmt paste rev stat tac tail wc"
	// checkedReaders only read with some arguments, which [argumentsOnlyRead] tells.
	checkedReaders words.List = "base64 find git sed uniq"
)

// installedMark returns the random part of the mark in the text of guard's policy file, or "".
func installedMark(policyText string) string {
	_, rest, _ := strings.Cut(policyText, markStart)
	mark, _, _ := strings.Cut(rest, "/")
	return mark
}

// readOnlyRegex matches the command and the directory of a marked call, in Gemini's JSON.
func readOnlyRegex(mark string) string {
	programs := strings.ReplaceAll(string(printers+" "+readers+" "+checkedReaders), " ", "|")
	return "(?:" + programs + `)[ "].*"dir_path":"[^"]*` + markStart + mark + `/\.\."`
}

// onlyReads reports whether a command, with guard's line, is one that Gemini would run unasked without that line.
func onlyReads(rewritten, dir, project string) bool {
	command, nonce := callerline.Cut(rewritten)
	argv := loneCommand(command)
	if nonce != "" || len(argv) == 0 {
		return false
	}
	project, _ = fsys.Resolve(project)
	leavesProject := func(path string) bool {
		real, _ := fsys.Resolve(fsys.Abs(path, "", dir))
		return strings.HasPrefix(path, "~") || !fsys.Within(real, project)
	}
	program, args := argv[0], argv[1:]
	switch {
	case leavesProject("."):
		return false
	case printers.Has(program):
		return true
	case program == "cd" && len(args) == 0, !readers.Has(program) && !argumentsOnlyRead(program, args):
		return false
	}
	return !slices.ContainsFunc(args, func(arg string) bool { return slices.ContainsFunc(pathsIn(arg), leavesProject) })
}

// pathsIn returns the parts of an argument that may name a file, as in FILE, --file=FILE and -nfFILE.
func pathsIn(arg string) []string {
	if _, value, found := strings.Cut(arg, "="); found && strings.HasPrefix(arg, "--") {
		return []string{arg, value}
	}
	if _, value, found := strings.Cut(arg, "f"); found && strings.HasPrefix(arg, "-") {
		return []string{arg, value}
	}
	return []string{arg}
}

// argumentsOnlyRead reports whether one of [checkedReaders] neither writes nor runs anything with these arguments.
func argumentsOnlyRead(program string, args []string) bool {
	switch program {
	case "base64":
		return !hasOption(args, "-o --o")
	case "find":
		return !hasOption(args, "-exec -ok -delete -fls -fprint")
	case "git":
		return gitOnlyReads(args)
	case "sed": // sed -n 3,9p FILE
		isPrint := func(script string) bool { return script != "p" && strings.TrimLeft(script, "0123456789,") == "p" }
		return len(args) == 3 && args[0] == "-n" && isPrint(args[1]) && !strings.HasPrefix(args[2], "-")
	case "uniq": // A second file is the output.
		isOption := func(arg string) bool { return arg != "-" && strings.HasPrefix(arg, "-") }
		return len(slices.DeleteFunc(slices.Clone(args), isOption)) <= 1 && !slices.Contains(args, "--")
	}
	return false
}

func gitOnlyReads(args []string) bool {
	const listsBranches words.List = "--list -l --show-current -a --all -r --remotes -v -vv --verbose"
	if len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	switch args[0] {
	case "diff", "log", "show", "status":
		return !hasOption(args, "-c --config-env --ou --ext --exec --textconv --paginate")
	case "branch":
		changes := func(arg string) bool { return !listsBranches.Has(arg) && !strings.HasPrefix(arg, "--format=") }
		return !slices.ContainsFunc(args[1:], changes)
	}
	return false
}

// hasOption reports whether an argument starts like one of the options.
func hasOption(args []string, starts words.List) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return starts.Any(arg, strings.HasPrefix) })
}

// loneCommand returns the words of a script that is one simple command in which a shell would expand nothing.
func loneCommand(script string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 || strings.Contains(script, "\r") {
		return nil
	}
	return hook.LiteralWords(file.Stmts[0], 0)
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
