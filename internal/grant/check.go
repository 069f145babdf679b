package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/shell"
)

// Check gives the verdict on a script: the static rules', and the questions that its grants raise.
// grants says that a Yes would give the script more than the default sandbox does.
func (p *Planner) Check(k *rules.Checker, s *shell.Script, dir string) (r rules.Result, grants bool) {
	needs := p.Needs(s)
	checker := *k
	checker.Granted = func(c *shell.Command) bool {
		chain := append(slices.Collect(c.Launchers()), c)
		return slices.ContainsFunc(needs, func(q Question) bool {
			return (q.Masked || len(q.Paths) > 0) && slices.Contains(chain, q.Command)
		})
	}
	checker.Duplicate = func(path string) bool {
		path = p.asProtected(path)
		return slices.ContainsFunc(needs, func(q Question) bool {
			return slices.Contains(q.Remove, path) && !slices.Contains(q.Loses, path)
		})
	}
	var questions []rules.Question
	for _, q := range needs {
		if q.Ask != "" {
			questions = append(questions, p.question(q))
		}
	}
	r = checker.Script(s, dir, questions...)
	return r, r.Verdict == rules.Ask && (len(questions) > 0 || r.Rule == rules.SecretPipe)
}

// question puts a need that the user has to agree to under its rule.
func (p *Planner) question(q Question) rules.Question {
	c := q.Command
	question := rules.Question{Rule: rules.GrantSecret, Command: c, Does: q.Ask, Routine: q.Offer}
	switch {
	case q.Unconfined:
		question.Rule = rules.GrantUnconfined
	case c.Name == "guard" && c.Args[1].Text == "scan":
		question.Rule = rules.GrantFinding
	case len(q.Loses) > 0 || q.Discards:
		question.Rule = rules.GrantDiscard
	case !shell.AllKnown(c.Args):
	case q.Offer:
		question.Trust = trustCommand(shell.Texts(c.Args)) + p.Retry(q.Need, c.Dir)
	case c.Name == "guard" && c.Args[1].Text == "exec":
		e, _ := cmdline.ParseExec(shell.Texts(c.Args[2:])) // It has a need, so it parses.
		question.Trust = trustCommand(e.Argv) + consent.TrustEntry{With: e.With}.Flags() +
			" (the command then needs no guard exec)"
	}
	return question
}

func trustCommand(argv []string) string {
	return "guard trust " + shell.Quote(consent.TrustEntry{Command: argv}.Subject())
}

// Approves reports whether the user's yes to a script covers argv, run in dir.
// It returns the script's command that argv is, or nil.
func Approves(s *shell.Script, argv []string, dir string) *shell.Command {
	for _, c := range s.Commands {
		// What only running can tell may be any arguments, but never the program or guard's own flags.
		if len(c.Args) == 0 || !c.Args[0].Known {
			continue
		}
		if c.Name == "guard" && !shell.AllKnown(c.Own()) && c.Args[1].Text != "env" {
			continue
		}
		real, _ := fsys.Resolve(c.Dir)
		sameProgram := filepath.Base(c.Args[0].Text) == filepath.Base(argv[0])
		sameDir := c.Dir == "" || real == dir
		if sameProgram && sameDir && matches(c.Args[1:], argv[1:]) {
			return c
		}
	}
	return nil
}

// matches reports whether args could be what the words expanded to.
func matches(list []shell.Word, args []string) bool {
	open := func(w shell.Word) bool {
		return !w.Known || w.Pattern != "" || strings.Contains(w.Text, shell.AnyNumber)
	}
	for len(list) > 0 && !open(list[0]) {
		if len(args) == 0 || args[0] != list[0].Text {
			return false
		}
		list, args = list[1:], args[1:]
	}
	for n := len(list); n > 0 && !open(list[n-1]); n-- {
		if len(args) == 0 || args[len(args)-1] != list[n-1].Text {
			return false
		}
		list, args = list[:n-1], args[:len(args)-1]
	}
	return len(list) > 0 || len(args) == 0
}
