package hook

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
)

// Attachment returns the action for a file that goes along with a prompt. nameOnly is [engine.Attach.NameOnly].
func Attachment(path string, nameOnly bool) engine.Action {
	const next = "Name it without the @. The agent can then read it with its secrets masked."
	return engine.Attach{Path: path, Source: "the prompt", Next: next, NameOnly: nameOnly}
}

// Attachments returns an action for each file that a prompt mentions, which the agent would send along with it.
func Attachments(e *engine.Engine, prompt string) (actions []engine.Action) {
	vouched := strings.Contains(prompt, rules.SendAnyway)
	for name := range Mentions(prompt) {
		if path := e.Abs(name); fsys.IsFile(path) {
			actions = append(actions, Attachment(path, vouched))
		}
	}
	return actions
}

// Mentions yields the paths that @path or @"path" in text may stand for.
func Mentions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for {
			before, after, found := strings.Cut(text, "@")
			if !found {
				return
			}
			text = after
			path := mentionedPath(after)
			if path == "" || !startsWord(before) {
				continue
			}
			if !yield(path) {
				return
			}
			// The full stop or bracket that follows a mention may or may not be part of it.
			isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
			bare := strings.TrimRightFunc(path, isPunctuation)
			if bare != path && bare != "" && !yield(bare) {
				return
			}
		}
	}
}

// startsWord reports whether an @ after this text begins a word, as the one in an address does not.
func startsWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	isWidePunctuation := last > unicode.MaxASCII && unicode.IsPunct(last) // Chinese and Japanese put no space after it.
	return before == "" || unicode.IsSpace(last) || isWidePunctuation
}

// mentionedPath returns the path at the start of the text after an @, without any #L1-2.
func mentionedPath(text string) string {
	line, _, _ := strings.Cut(text[:min(len(text), fsys.MaxPath)], "\n")
	path, quoted := strings.CutPrefix(line, `"`)
	if quoted {
		path, _, _ = strings.Cut(path, `"`)
	} else {
		const escapedSpace = "\x00"
		path = strings.ReplaceAll(line, `\ `, escapedSpace)
		if end := strings.IndexFunc(path, unicode.IsSpace); end >= 0 {
			path = path[:end]
		}
		path = strings.ReplaceAll(path, escapedSpace, " ")
	}
	path, _, _ = strings.Cut(path, "#")
	return path
}
