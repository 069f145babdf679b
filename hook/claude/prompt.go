package claude

import (
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/engine"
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
	actions := hook.Attachments(c.engine, text)
	if !strings.HasPrefix(strings.TrimSpace(text), taskNotice) {
		actions = append(actions, engine.Prompt{Text: text})
	}
	if command, isSlash := strings.CutPrefix(text, "/"); isSlash && strings.TrimSpace(command) != "" {
		actions = append(actions, c.skillFiles(strings.Fields(command)[0])...)
	}
	actions = slices.Concat(actions, c.instructions(), c.instructionsMark().Objections())
	if len(changed) > 0 {
		actions = append(actions, c.alreadyQuoted(changed[0]))
	}
	if a, err := c.block(actions...); a != nil || err != nil {
		return a, err
	}
	return c.askToRead(), nil
}
