// Package rewrite changes parts of a shell script, and keeps every other byte as it is.
package rewrite

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// ErrBinary is returned by [Parse] for a text with CRLF that also holds nearly every control character.
var ErrBinary = errors.New("it is binary data, not text")

// Parse reads a bash or zsh script. Offsets in the result refer to text, and its literals keep every CR.
func Parse(text string) (*syntax.File, error) {
	if !strings.Contains(text, "\r\n") {
		return parseBashOrZsh(text)
	}
	// The parser drops the CR of a CRLF, which a shell does not. So it is shown another byte in place of each CR.
	standIn, ok := unusedControl(text)
	if !ok {
		return nil, ErrBinary
	}
	file, err := parseBashOrZsh(strings.ReplaceAll(text, "\r", standIn))
	if err != nil {
		return nil, err
	}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Lit:
			node.Value = strings.ReplaceAll(node.Value, standIn, "\r")
		case *syntax.SglQuoted:
			node.Value = strings.ReplaceAll(node.Value, standIn, "\r")
		}
	}
	return file, nil
}

// unusedControl returns a control character that means nothing to a shell, and that text does not hold.
func unusedControl(text string) (string, bool) {
	for c := '\r' + 1; c < ' '; c++ {
		if !strings.ContainsRune(text, c) {
			return string(c), true
		}
	}
	return "", false
}

func parseBashOrZsh(text string) (*syntax.File, error) {
	file, bashErr := syntax.NewParser().Parse(strings.NewReader(text), "")
	if bashErr == nil {
		return file, nil
	}
	file, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(text), "")
	if zshErr != nil {
		return nil, bashErr
	}
	return file, nil
}

// Literal returns a word's value, if it has no expansion in it.
func Literal(word *syntax.Word) (string, bool) {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			return "", false
		}
	}
	fields, err := expand.Fields(nil, word)
	return strings.Join(fields, " "), err == nil
}

// An Edit replaces the bytes from Start up to End with Text.
type Edit struct {
	Start, End uint
	Text       string
}

// Apply returns text with the edits made. An edit that lies inside an earlier one is dropped.
func Apply(text string, edits []Edit) string {
	byStart := func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) }
	var result strings.Builder
	var done uint
	for _, e := range slices.SortedStableFunc(slices.Values(edits), byStart) {
		if e.Start >= done {
			result.WriteString(text[done:e.Start] + e.Text)
			done = e.End
		}
	}
	return result.String() + text[done:]
}
