package call

import (
	"slices"
	"strings"

	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// CommandLine writes a command for a message, with any secret in it masked. A long one is cut to its program.
func CommandLine(argv []string) string {
	const longest = 120
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i] = shell.Quote(arg)
	}
	line := strings.Join(quoted, " ")
	if len(line) > longest {
		return quoted[0] + " ..."
	}
	return secret.Mask(line)
}

// Retry returns the command to put in a hint: the call's own if it was a single one, and otherwise "COMMAND".
func (c *Info) Retry() string {
	const placeholder = "COMMAND"
	main := slices.DeleteFunc(slices.Clone(c.Script.Commands), isIncidental)
	if len(main) != 1 || main[0].Name == "" || !shell.AllKnown(main[0].Args) {
		return placeholder
	}
	command := main[0]
	switch {
	case command.Name == "guard" && command.Inner > 0:
		return CommandLine(shell.Texts(command.Args[command.Inner:]))
	case len(command.Env) == 0:
		return CommandLine(shell.Texts(command.Args))
	case !shell.AllKnown(command.Env):
		return placeholder
	}
	// The command's own variables stay, since they may choose an account.
	return CommandLine(slices.Concat([]string{"env"}, shell.Texts(command.Env), shell.Texts(command.Args)))
}

// isIncidental reports whether a command is started by another, changes the directory, or trims a pipe's output.
func isIncidental(c *shell.Command) bool {
	trimsOutput := c.Stdin.Text != "" && words.List("head tail grep").Has(c.Name)
	return c.Via != nil || c.Name == "cd" || trimsOutput
}
