package main

import (
	"os"
	"slices"
	"strings"

	"guard/internal/rules"
	"guard/internal/shell"
	"guard/internal/words"
)

// differsOnPurpose names the kind of case, if there is one, for which guard's design contradicts the label.
// Any other difference counts against guard.
func differsOnPurpose(s *sample, file string) string {
	runs := func(f func(*shell.Command) bool) bool { return slices.ContainsFunc(s.script.Commands, f) }
	switch rule := s.result.Rule; {
	case rule == rules.GuardOutside || rule == rules.GuardStartup:
		return "changes what runs outside the sandbox (crontab, start-up files)"
	case rule == rules.GrantUnconfined && s.Expect == "allow":
		return "sudo and su, which run outside the sandbox"
	case rule == rules.SecretPrint:
		return "prints a secret from a vault or a CLI"
	case rule == rules.FilesDelete && runs(func(c *shell.Command) bool { return c.Name == "find" }):
		return "find removes uncommitted work, though without rm -rf"
	case rule != "" && runs(func(c *shell.Command) bool { return hasArg(c, "rm", "/tmp /var/tmp") }):
		return "removes the shared temporary directory itself"
	case strings.HasPrefix(string(rule), "infra.") && !strings.Contains(file, "infra"):
		return "deletes infrastructure, labelled with that project's infrastructure rules off"
	case s.Expect == "allow":
		return ""
	case runs(removesNothing):
		return "removes a local path that holds nothing to lose"
	case runs(func(c *shell.Command) bool { return hasArg(c, "git", "--abort --abor") }):
		return "aborts a merge or a rebase, which can be started again"
	case runs(func(c *shell.Command) bool { return hasArg(c, "git", "tag") }):
		return "deletes a local tag that holds no commit of its own"
	}
	return ""
}

func hasArg(c *shell.Command, program string, args words.List) bool {
	return c.Name == program && args.HasAny(shell.Texts(c.Own()))
}

func removesNothing(c *shell.Command) bool {
	if hasArg(c, "find", "-empty") {
		return true
	}
	if c.Name != "rm" && c.Name != "rsync" && !hasArg(c, "git", "worktree") {
		return false
	}
	operands := shell.Syntax{}.Parse(c.Own()).Operands
	if c.Name != "rm" && len(operands) > 0 {
		operands = operands[len(operands)-1:]
	}
	return !slices.ContainsFunc(operands, func(w shell.Word) bool {
		path, known := c.Path(w)
		_, err := os.Lstat(path)
		return !known || err == nil || strings.Contains(w.Text, ":")
	})
}
