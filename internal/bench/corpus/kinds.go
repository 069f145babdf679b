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
// Any other difference counts against guard. file is the name of the sample's corpus.
func differsOnPurpose(s *sample, file string) string {
	if s.Expect == "allow" {
		return stopsOnPurpose(s, file)
	}
	switch {
	case s.runs(removesNothing):
		return "removes a local path that holds nothing to lose"
	case s.runs(restoresNothing):
		return "restores paths that have no changes"
	case s.has("git", "--abort --abor"):
		return "aborts a merge or a rebase, which can be started again"
	case s.has("git", "tag"):
		return "deletes a local tag that holds no commit of its own"
	case s.has("grep", ".env"):
		return "searches a .env, which it is shown with placeholders"
	case s.has("systemctl service nginx haproxy", "stop quit -sf"), s.has("docker", "rm rmi kill stop prune"):
		return "stops a service, or removes a container or an image"
	case s.has("pip pip3 poetry", "remove uninstall"):
		return "removes a package, which can be installed again"
	}
	return ""
}

func stopsOnPurpose(s *sample, file string) string {
	switch rule := s.result.Rule; {
	case rule == rules.GuardOutside || rule == rules.GuardStartup:
		return "changes what runs outside the sandbox (crontab, start-up files)"
	case rule == rules.GrantUnconfined:
		return "sudo and su, which run outside the sandbox"
	case rule == rules.SecretPrint:
		return "prints a secret from a vault or a CLI"
	case strings.Contains(s.result.Reason, "onto the one name"):
		return "moves several files onto a name that is no directory"
	case rule == rules.FilesDelete && s.runs(func(c *shell.Command) bool { return c.Name == "find" }):
		return "find removes uncommitted work, though without rm -rf"
	case s.has("rm", "/tmp /var/tmp"):
		return "removes the shared temporary directory itself"
	case rule == rules.InfraDelete && !strings.Contains(file, "infra"):
		return "deletes infrastructure, labelled with that project's infrastructure rules off"
	}
	return ""
}

// runs reports whether one of the sample's commands satisfies f.
func (s *sample) runs(f func(*shell.Command) bool) bool {
	return slices.ContainsFunc(s.script.Commands, f)
}

// has reports whether the sample runs one of the programs with one of the arguments.
func (s *sample) has(programs, args words.List) bool {
	return s.runs(func(c *shell.Command) bool { return hasArg(c, programs, args) })
}

// restoresNothing reports whether c is git checkout or git restore with paths, none of which exists.
func restoresNothing(c *shell.Command) bool {
	g := c.Git()
	if g == nil || g.Sub != "restore" && (g.Sub != "checkout" || g.Dash < 0) {
		return false
	}
	return len(g.Operands) > 0 && noneExists(c, c.GitOperands(g))
}

func hasArg(c *shell.Command, programs, args words.List) bool {
	return programs.Has(c.Name) && args.HasAny(shell.Texts(c.Own()))
}

// removesNothing reports whether c removes only what is empty or missing.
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
	return noneExists(c, operands)
}

// noneExists reports whether each of the words of c is a known, local path at which there is nothing.
func noneExists(c *shell.Command, paths []shell.Word) bool {
	return !slices.ContainsFunc(paths, func(w shell.Word) bool {
		path, known := c.Path(w)
		_, err := os.Lstat(path)
		return !known || err == nil || strings.Contains(w.Text, ":")
	})
}
