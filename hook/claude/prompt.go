package claude

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/engine"
	"guard/internal/fsys"
	"guard/internal/rules"
)

// taskNotice starts what the client sends in the user's name when a background task has news.
// The task's output has been redacted, and nobody is there to send the message again.
const taskNotice = "<task-notification>"

// prompt answers UserPromptSubmit. It checks the text, and each file that the client would send along with it.
func (c *handler) prompt() (*answer, error) {
	if err := c.loadEngine(); err != nil {
		return nil, err
	}
	// This comes first, since a message that is blocked for another reason has to pass when it is sent again.
	changed, err := c.hideChanges()
	if err != nil {
		return nil, err
	}
	text := c.event.Prompt
	var actions []engine.Action
	for name := range mentions(text) {
		if path := c.engine.Abs(name); fsys.IsFile(path) {
			actions = append(actions, engine.Attach{
				Path:     path,
				Source:   "the prompt",
				Next:     "Name it without the @. The agent can then read it with its secrets masked.",
				NameOnly: strings.Contains(text, rules.SendAnyway),
			})
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(text), taskNotice) {
		actions = append(actions, engine.Prompt{Text: text})
	}
	if command, isSlash := strings.CutPrefix(text, "/"); isSlash && strings.TrimSpace(command) != "" {
		actions = append(actions, c.skillFiles(strings.Fields(command)[0])...)
	}
	actions = slices.Concat(actions, c.instructions(), c.staleInstructions())
	if len(changed) > 0 {
		actions = append(actions, c.alreadyQuoted(changed[0]))
	}
	if a, err := c.block(actions...); a != nil || err != nil {
		return a, err
	}
	return c.askToRead(), nil
}

// mentions yields the paths that @path or @"path" in text may stand for.
func mentions(text string) iter.Seq[string] {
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
			bare := strings.TrimRightFunc(path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			if bare != path && bare != "" && !yield(bare) {
				return
			}
		}
	}
}

// startsWord reports whether an @ after this text begins a word, as the one in an address does not.
func startsWord(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || unicode.IsSpace(last) || last > unicode.MaxASCII && unicode.IsPunct(last)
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
