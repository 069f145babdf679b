package hook

import (
	"encoding/json"
	"math"
	"strings"
	"unicode"

	"guard/internal/fsys"
	"guard/internal/rules"
)

func (h *Hook) postToolUse(e *event) (*answer, error) {
	switch {
	case e.Tool == "Edit":
		return h.withCheck(e, (*check).verifyEdit)
	case e.Tool == "Read", e.Tool == "Grep", strings.HasPrefix(e.Tool, "mcp__"):
		return h.withCheck(e, (*check).redact)
	}
	return nil, nil
}

// verifyEdit reads an edited file back.
func (c *check) verifyEdit() (*answer, error) {
	in, err := c.event.input()
	if err != nil {
		return nil, err
	}
	var done struct {
		Original     string `json:"originalFile"` // left out for a large file
		UserModified bool   `json:"userModified"`
	}
	_ = json.Unmarshal(c.event.ToolResponse, &done) // Its shape is no contract, and the check can do without it.
	if done.UserModified || max(len(in.OldString), len(in.NewString)) < c.config.EditMinimum {
		return nil, nil
	}
	path := c.rules.Abs(in.FilePath, c.event.Cwd)
	problem := "the file cannot be read"
	if text, err := fsys.ReadUpTo(path, math.MaxInt64); err == nil {
		problem = editProblem(in, done.Original, text)
	}
	if problem == "" {
		return nil, nil
	}
	return c.block(c.rules.Finding(rules.EditVerify, path, "after the edit of "+c.Dirs.Short(path)+", "+problem)), nil
}

// editProblem says what is wrong with now, the content after an edit. The original may be unknown.
func editProblem(in toolInput, original, now string) string {
	if strings.Contains(now, "\x00") {
		return "" // UTF-16, which the client converts
	}
	fold := essence
	if fold(in.OldString) == fold(in.NewString) {
		fold = func(s string) string { return strings.ReplaceAll(s, "\r", "") }
		in.NewString = strings.TrimRight(in.NewString, " \t\r\n")
	}
	old, new, now := fold(in.OldString), fold(in.NewString), fold(now)
	if !strings.Contains(now, new) {
		return "the new text is not in the file"
	}
	original = strings.ReplaceAll(original, "\r", "")
	exact, n := strings.ReplaceAll(in.OldString, "\r", ""), 1
	if in.ReplaceAll {
		n = -1
	}
	left := false
	switch {
	case old == "":
	case strings.Contains(original, exact):
		left = strings.Count(now, old) > strings.Count(fold(strings.Replace(original, exact, in.NewString, n)), old)
	case in.ReplaceAll && !strings.Contains(new, old):
		left = strings.Contains(strings.ReplaceAll(now, "\r", ""), old) && old == exact
	}
	if left {
		return "text that should be gone is still there"
	}
	return ""
}

// essence drops what the client, or a formatter in another hook, changes by itself:
// white space, line ends, the style of quotes, and optional punctuation.
func essence(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("\"'‘’“”,;\ufeff", r) {
			return -1
		}
		return r
	}, s)
}
