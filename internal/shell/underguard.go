package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// UnderGuard returns a command, for a hint, that runs the whole of line under guard exec with the flags.
//
// A line that is more than one plain command goes to a shell of its own. Put straight after "--", its other commands
// would run without the flags, and its variables would be expanded by a shell that does not have them.
// A line too long for a message is left for the reader to fill in.
func UnderGuard(flags, line string) string {
	return "guard exec " + flags + " -- " + AsOneCommand(line)
}

// AsOneCommand returns what follows "--" in [UnderGuard].
func AsOneCommand(line string) string {
	const longest = 200
	line = strings.TrimSpace(line)
	// The new flags take the place of these, which would keep the command from the real values.
	for _, earlier := range [...]string{"guard exec --masked -- ", "guard exec --without-secrets -- "} {
		line = strings.TrimPrefix(line, earlier)
	}
	switch {
	case len(line) > longest || strings.ContainsAny(line, "\n\r"):
		return "bash -c 'THE WHOLE COMMAND LINE'"
	case isPlainCommand(line):
		return line
	}
	return "bash -c '" + strings.ReplaceAll(line, "'", `'\''`) + "'"
}

// isPlainCommand reports whether line is one call of a program, with no assignment, expansion or input file.
func isPlainCommand(line string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) != 1 || file.Stmts[0].Negated {
		return false
	}
	call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Assigns) > 0 {
		return false
	}
	switch call.Args[0].Lit() {
	case "source", ".", "eval", "exec", "command": // These exist only in a shell.
		return false
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst:
			return false
		case *syntax.Redirect:
			if node.Op != syntax.DplOut { // Any but 2>&1 and its like may name the file that the flags give.
				return false
			}
		}
	}
	return true
}
