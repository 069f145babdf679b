package call

import (
	"os"
	"slices"
	"strings"

	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
)

// CommandLine writes a command for a message, with any secret in it masked. A long one is cut to its program.
func CommandLine(argv []string) string {
	const longest = 120
	line := quoteAll(argv)
	if len(line) > longest {
		return shell.Quote(argv[0]) + " ..."
	}
	return secret.Mask(line)
}

// Retry returns what a hint puts after "guard exec FLAGS --" to do the call's job: its command if it has one
// of substance, and otherwise the whole line in a shell of its own.
func (c *Info) Retry() string {
	main := slices.DeleteFunc(slices.Clone(c.Script.Commands), isIncidental)
	if len(main) != 1 || !standsAlone(main[0]) {
		return secret.Mask(shell.AsOneCommand(c.Script.Source))
	}
	command := main[0]
	argv := shell.Texts(command.Args)
	if command.Name == "guard" && command.Inner > 0 {
		argv = argv[command.Inner:]
	}
	if len(command.Env) > 0 { // The command's own variables stay, since they may choose an account.
		argv = slices.Concat([]string{"env"}, shell.Texts(command.Env), argv)
	}
	return secret.Mask(shell.AsOneCommand(quoteAll(argv)))
}

// standsAlone reports whether a command's arguments and variables are all that there is to it.
func standsAlone(c *shell.Command) bool {
	usesFiles := slices.ContainsFunc(c.Redirects, func(r shell.Redirect) bool { return r.Path.Text != os.DevNull })
	isKnown := c.Name != "" && shell.AllKnown(c.Args) && shell.AllKnown(c.Env)
	return isKnown && !usesFiles && c.Stdin.Text == ""
}

// isIncidental reports whether a command is started by another, or trims a pipe's output.
func isIncidental(c *shell.Command) bool {
	trimsOutput := c.Stdin.Text != "" && words.List("head tail grep").Has(c.Name)
	return c.Via != nil || trimsOutput
}

func quoteAll(argv []string) string {
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i] = shell.Quote(arg)
	}
	return strings.Join(quoted, " ")
}
