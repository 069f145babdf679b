package engine

import (
	"math"
	"strings"
	"unicode"

	"guard/internal/fsys"
	"guard/internal/rules"
)

// Edited says that a tool has replaced text in a file. The engine reads the file back,
// since another hook or an editor may have undone the change.
type Edited struct {
	Path     string
	Old, New string
	All      bool   // every occurrence was to be replaced
	Original string // the content before the edit, or empty if that is not known
}

func (a Edited) decide(e *Engine, d *Decision) error {
	if max(len(a.Old), len(a.New)) < e.Config.EditMinimum {
		return nil
	}
	path := e.Abs(a.Path)
	problem := "the file cannot be read"
	if content, err := fsys.ReadUpTo(path, math.MaxInt64); err == nil {
		problem = a.problem(content)
	}
	if problem != "" {
		d.Tighten(e.Checker.Finding(rules.EditVerify, path, "after the edit of "+e.Policy.Short(path)+", "+problem))
	}
	return nil
}

// problem says what is wrong with the content that the file has after the edit, or returns "".
func (a Edited) problem(content string) string {
	if strings.Contains(content, "\x00") {
		return "" // The file is UTF-16, which the tool converts.
	}
	normalize := withoutFormatting
	if normalize(a.Old) == normalize(a.New) { // The edit is about formatting, so that has to be compared.
		normalize = withoutCR
		a.New = strings.TrimRight(a.New, " \t\r\n")
	}
	content = normalize(content)
	switch {
	case !strings.Contains(content, normalize(a.New)):
		return "the new text is not in the file"
	case a.leftOldText(content, normalize):
		return "text that should be gone is still there"
	}
	return ""
}

// leftOldText reports whether the normalized content has the old text more often than it should.
func (a Edited) leftOldText(content string, normalize func(string) string) bool {
	old, exact := normalize(a.Old), withoutCR(a.Old)
	if old == "" {
		return false
	}
	if original := withoutCR(a.Original); strings.Contains(original, exact) {
		times := 1
		if a.All {
			times = -1
		}
		expected := normalize(strings.Replace(original, exact, a.New, times))
		return strings.Count(content, old) > strings.Count(expected, old)
	}
	// Without the original, only an edit that leaves no occurrence at all can be checked.
	leavesNone := a.All && !strings.Contains(normalize(a.New), old)
	return leavesNone && old == exact && strings.Contains(content, old)
}

func withoutCR(s string) string { return strings.ReplaceAll(s, "\r", "") }

// withoutFormatting drops what the tool, or a formatter in another hook, changes by itself:
// white space, line ends, the style of quotes, and optional punctuation.
func withoutFormatting(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("\"'‘’“”,;\ufeff", r) {
			return -1
		}
		return r
	}, s)
}
