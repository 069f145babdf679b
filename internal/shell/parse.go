package shell

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// tooNested starts the error with which the parser gives up at its own limit.
const tooNested = "nesting is deeper than"

// script follows shell source text. It tries bash's grammar, then zsh's, and then guesses.
func (a *analyzer) script(src string, sc scope) {
	if len(src) > maxSource {
		a.Truncated = true
	}
	if !a.descend(&sc) {
		return
	}
	sc.src = src
	for _, lang := range [...]syntax.LangVariant{syntax.LangBash, syntax.LangZsh} {
		file, err := syntax.NewParser(syntax.Variant(lang)).Parse(strings.NewReader(src), "")
		if err == nil {
			a.stmts(file.Stmts, sc)
			return
		}
		if problem, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(problem.Text, tooNested) {
			a.Truncated = true
			return
		}
	}
	a.guess(src, sc)
}

// guess finds commands in text that does not parse, by splitting it at separators and spaces.
// Such text cannot be ignored, because a shell still runs the lines before a syntax error.
func (a *analyzer) guess(src string, sc scope) {
	isSeparator := func(r rune) bool { return strings.ContainsRune("\n;&|()`", r) }
	first := len(a.Commands)
	for part := range strings.FieldsFuncSeq(src, isSeparator) {
		if args := a.guessArgs(part); len(args) > 0 {
			a.run(&Command{Args: args, Source: strings.TrimSpace(part)}, sc)
		}
	}
	for _, c := range a.Commands[first:] {
		c.Guessed = true
	}
}

// guessArgs splits one command at its spaces. A word that the shell would expand becomes unknown.
func (a *analyzer) guessArgs(text string) (args []Word) {
	for field := range strings.FieldsSeq(text) {
		if a.Truncated {
			break
		}
		if len(args) == 0 && (syntax.IsKeyword(field) || isAssignment(field)) {
			continue
		}
		field = strings.Trim(field, `"'`)
		if startsAtHome(field) || strings.Contains(field, "$") {
			field = unknown + field
		}
		args = append(args, a.word(field))
	}
	return args
}

func startsAtHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

func isAssignment(s string) bool {
	name, _, ok := strings.Cut(s, "=")
	return ok && syntax.ValidName(name)
}

// source returns the text of a statement without its here-documents.
func source(s *syntax.Stmt, src string) string {
	from, to := s.Pos().Offset(), uint(0)
	if s.Cmd != nil {
		to = s.Cmd.End().Offset()
	}
	for _, r := range s.Redirs {
		to = max(to, r.Word.End().Offset())
	}
	if from > to || to > uint(len(src)) {
		return ""
	}
	return newWord(src[from:to], nil).Text
}

// clauseSource is like [source] for a clause, such as export or [[, whose statement is not at hand.
func clauseSource(cmd syntax.Command, src string) string {
	return source(&syntax.Stmt{Cmd: cmd, Position: cmd.Pos()}, src)
}
