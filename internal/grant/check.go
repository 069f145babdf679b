package grant

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/consent"
	"guard/internal/envuse"
	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/shell"
)

// A Yes is what the user's approval of a script would give.
type Yes struct {
	Grants  bool                // the script gets more than the default sandbox gives
	Lasting []consent.Agreement // what the prompt says that it covers for the rest of the session
}

// Check gives the verdict on a script: the static rules', and the questions that its grants raise.
func (p *Planner) Check(k *rules.Checker, s *shell.Script, dir string) (r rules.Result, yes Yes) {
	needs, line := p.Needs(s), p.LineNeed(s, dir)
	checker := *k
	checker.MasksReads = true
	checker.Granted = func(c *shell.Command) bool {
		if line.Ask != "" || line.Command != nil && p.takesPartInSourcing(c) {
			return true
		}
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
	asked := withoutRepeats(slices.Concat([]Question{line}, needs, p.hookNeeds(s)), line.Grant)
	var questions []rules.Question
	for _, q := range asked {
		questions = append(questions, p.question(q))
	}
	r = checker.Script(s, dir, questions...)
	yes.Grants = r.Verdict == rules.Ask && (len(questions) > 0 || r.Rule == rules.SecretPipe)
	for _, q := range asked {
		// A prompt has room for two questions. A Yes lasts only for what the user could read.
		if lasts := p.lasts(q); yes.Grants && lasts != "" && strings.Contains(r.Message, lasts) {
			yes.Lasting = append(yes.Lasting, p.agreementsFor(q)...)
		}
	}
	return r, yes
}

// withoutRepeats returns the needs that the user has to agree to. It leaves out an offer that an earlier one
// already makes to the same program, or that the whole line's grant includes. The first need is the line's.
func withoutRepeats(needs []Question, line Grant) (asked []Question) {
	for i, q := range needs {
		sameOffer := func(earlier Question) bool {
			bothCoverOne := len(q.covers) == 1 && len(earlier.covers) == 1
			return bothCoverOne && earlier.covers[0].key == q.covers[0].key && earlier.Includes(q.Grant)
		}
		inLine := i > 0 && q.Offer && isSubset(q.Paths, line.Paths)
		if q.Ask != "" && !inLine && !slices.ContainsFunc(asked, sameOffer) {
			asked = append(asked, q)
		}
	}
	return asked
}

// lasts returns the words of a prompt that say how far a Yes reaches beyond this call, or "".
func (p *Planner) lasts(q Question) string {
	if p.Session == "" || len(q.covers) == 0 {
		return ""
	}
	var names []string
	for _, u := range q.covers {
		names = append(names, "`"+u.name()+"`")
	}
	return "; a Yes covers " + strings.Join(names, " and ") +
		" for the rest of this session, with all of the project's env files"
}

func (p *Planner) agreementsFor(q Question) (list []consent.Agreement) {
	for _, u := range q.covers {
		a := consent.Agreement{Session: p.Session, Repository: u.project.Repository, Program: u.key}
		envFiles := p.EnvFiles(u.dir)
		for _, path := range q.Paths {
			if !slices.Contains(envFiles, path) {
				a.Files = append(a.Files, u.project.relative(path))
			}
		}
		list = append(list, a)
	}
	return list
}

// question puts a need that the user has to agree to under its rule.
func (p *Planner) question(q Question) rules.Question {
	c := q.Command
	question := rules.Question{Rule: rules.GrantSecret, Command: c, Does: q.Ask + p.lasts(q), Routine: q.Offer}
	switch {
	case q.Unconfined:
		question.Rule = rules.GrantUnconfined
	case c.Name == "guard" && len(c.Args) > 1 && c.Args[1].Text == "scan":
		question.Rule = rules.GrantFinding
	case len(q.Loses) > 0 || q.Discards:
		question.Rule = rules.GrantDiscard
	case q.Offer:
		var commands []string
		for _, u := range q.covers {
			commands = append(commands, p.trustCommand(u, q.Paths))
		}
		question.Trust = strings.Join(commands, "; ")
	case c.Name == "guard" && c.Args[1].Text == "exec" && shell.AllKnown(c.Args):
		e, _ := cmdline.ParseExec(shell.Texts(c.Args[2:])) // It has a need, so it parses.
		if program := envuse.Identify(c); program.Known() {
			entry := consent.TrustEntry{Command: program.Command, With: e.With}
			question.Trust = "guard trust " + shell.Quote(entry.Subject()) + entry.Flags() +
				" (the command then needs no guard exec)"
		}
	}
	return question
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
