package engine

import (
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
		if problem != "" && a.isReformatted(content) {
			return nil
		}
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

// isReformatted reports whether content has the edit in another form. A formatter sorts imports, keys and class names,
// adds and drops brackets, and respells numbers. An edit that itself only reorders cannot be checked this way.
func (a Edited) isReformatted(content string) bool {
	old, original := withoutCR(a.Old), withoutCR(a.Original)
	change := difference(tokens(old), tokens(a.New))
	if len(change) == 0 {
		return false
	}
	times := strings.Count(original, old)
	if times == 0 || old == "" {
		return a.hasNewLines(content) || a.hasNewWords(content)
	}
	if !a.All {
		times = 1
	}
	if wordChange := difference(wordsOf(old), wordsOf(a.New)); len(wordChange) > 0 {
		return showsWordChange(original, content, wordChange, times)
	}
	found := difference(tokens(original), tokens(content))
	for token, n := range change {
		if found[token] != times*n {
			return false
		}
	}
	return true
}

// showsWordChange reports whether the words of content differ from the original's as change, made so many times, says.
// A formatter may drop a word that the edit repeats, as in a second import, so one that is added need only be there.
func showsWordChange(original, content string, change map[string]int, times int) bool {
	before, now := count(wordsOf(original)), count(wordsOf(content))
	hasChanged := false
	for word, n := range change {
		if n > 0 && now[word] == 0 || n < 0 && now[word] > before[word]+times*n {
			return false
		}
		hasChanged = hasChanged || n < 0 || now[word] > before[word]
	}
	return hasChanged
}

// hasNewWords reports whether content has the words of the new text in their order, which the old text had not.
func (a Edited) hasNewWords(content string) bool {
	joined := func(text string) string { return " " + strings.Join(slices.Collect(wordsOf(text)), " ") + " " }
	written, old, now := joined(a.New), joined(a.Old), joined(content)
	leftOld := a.All && !strings.Contains(written, old) && strings.Contains(now, old)
	return !strings.Contains(old, written) && strings.Contains(now, written) && !leftOld
}

// hasNewLines is [Edited.isReformatted] without the original content. Each line that the edit writes has to be there,
// with its words in any order, and no line that it removes.
func (a Edited) hasNewLines(content string) bool {
	now, written := lineSet(content), lineSet(a.New)
	for line := range written {
		if !now[line] {
			return false
		}
	}
	for line := range lineSet(a.Old) {
		if now[line] && !written[line] {
			return false
		}
	}
	return len(written) > 0
}

// lineSet returns the lines of text that have tokens, each as its sorted tokens.
func lineSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		if sorted := slices.Sorted(tokens(line)); len(sorted) > 0 {
			set[strings.Join(sorted, " ")] = true
		}
	}
	return set
}

func count(items iter.Seq[string]) map[string]int {
	counts := map[string]int{}
	for item := range items {
		counts[item]++
	}
	return counts
}

// difference returns how much more often each item is in after than in before, unless that is 0.
func difference(before, after iter.Seq[string]) map[string]int {
	change := count(after)
	for item := range before {
		change[item]--
	}
	maps.DeleteFunc(change, func(_ string, n int) bool { return n == 0 })
	return change
}

// wordsOf yields the tokens that start with a letter, in lower case. A formatter changes little else than their order.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range tokens(text) {
			word := strings.Trim(token, "_") // In Markdown, underscores take the place of stars.
			if first, _ := utf8.DecodeRuneInString(word); unicode.IsLetter(first) && !yield(strings.ToLower(word)) {
				return
			}
		}
	}
}

// tokens yields the words of text, and each other character that is no matter of formatting.
func tokens(text string) iter.Seq[string] {
	isSymbol := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }
	return func(yield func(string) bool) {
		for field := range strings.FieldsFuncSeq(text, isFormatting) {
			for field != "" {
				end := strings.IndexFunc(field, isSymbol)
				switch end {
				case -1:
					end = len(field)
				case 0:
					_, end = utf8.DecodeRuneInString(field)
				}
				if !yield(field[:end]) {
					return
				}
				field = field[end:]
			}
		}
	}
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
		if isFormatting(r) {
			return -1
		}
		return r
	}, s)
}

func isFormatting(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'‘’“”,;\ufeff", r)
}
