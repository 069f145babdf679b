package grant

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/shell"
)

// Check gives the verdict on a script: the static rules', and the questions that its grants raise.
// approves says that a yes has to reach the supervisor.
func (p *Planner) Check(k *rules.Checker, s *shell.Script, dir string) (r rules.Result, approves bool) {
	needs := p.Needs(s)
	checker := *k
	checker.Granted = func(c *shell.Command) bool {
		return slices.ContainsFunc(needs, func(q Question) bool {
			return (q.Masked || len(q.Paths) > 0) && (c == q.Command || slices.Contains(slices.Collect(c.Launchers()), q.Command))
		})
	}
	checker.Duplicate = func(path string) bool {
		path = p.asProtected(path)
		return slices.ContainsFunc(needs, func(q Question) bool { return slices.Contains(q.Remove, path) && !slices.Contains(q.Loses, path) })
	}
	var questions []rules.Question
	for _, q := range needs {
		if q.Ask == "" {
			continue
		}
		question := rules.Question{Rule: rules.GrantSecret, Command: q.Command, Does: q.Ask, Routine: q.Offer}
		switch {
		case q.Unconfined:
			question.Rule = rules.GrantUnconfined
		case q.Command.Name == "guard" && q.Command.Args[1].Text == "scan":
			question.Rule = rules.GrantFinding
		case len(q.Loses) > 0 || q.Discards:
			question.Rule = rules.GrantDiscard
		case q.Offer && shell.AllKnown(q.Command.Args):
			question.Next = fmt.Sprintf("Approve to allow it once. To allow it for good: guard trust %s%s",
				shell.Quote(consent.TrustEntry{Command: shell.Texts(q.Command.Args)}.Subject()), p.Retry(q.Need, q.Command.Dir))
		}
		questions = append(questions, question)
	}
	r = checker.Script(s, dir, questions...)
	return r, r.Verdict == rules.Ask && (len(questions) > 0 || r.Rule == rules.SecretPipe)
}

// Approves reports whether the user's yes to a script covers argv, run in dir.
// It returns the script's command that argv is, or nil.
func Approves(s *shell.Script, argv []string, dir string) *shell.Command {
	for _, c := range s.Commands {
		// What only running can tell may be any arguments, but never the program or guard's own flags.
		if len(c.Args) == 0 || !c.Args[0].Known || c.Name == "guard" && !shell.AllKnown(c.Own()) && c.Args[1].Text != "env" {
			continue
		}
		real, _ := fsys.Resolve(c.Dir)
		if filepath.Base(c.Args[0].Text) == filepath.Base(argv[0]) && (c.Dir == "" || real == dir) && matches(c.Args[1:], argv[1:]) {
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
