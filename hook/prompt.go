package hook

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/consent"
	"guard/internal/discover"
	"guard/internal/redact"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/secret"
)

// taskNotice starts what the client sends in the user's name when a background task has news.
// Its output has been redacted, and nobody is there to send it again.
const taskNotice = "<task-notification>"

// promptSecrets checks the text of a prompt.
func (c *check) promptSecrets() rules.Result {
	text := c.event.Prompt
	if strings.Contains(text, rules.SendAnyway) || strings.HasPrefix(strings.TrimSpace(text), taskNotice) {
		return rules.Result{}
	}
	options := scan.Options{Policy: c.rules.Policy}
	if secret.MayTell(text) { // Reading the user's own values takes longer than all the rest.
		options.Known = c.known()
	}
	found := scan.New(options).Text(text)
	if len(found) > 0 {
		allowed, _ := consent.FindingStore(c.Dirs).Allowed() // Without them more is blocked, not less.
		found = slices.DeleteFunc(found, func(f scan.Finding) bool { _, ok := allowed[f.ID]; return ok })
	}
	if len(found) == 0 {
		return rules.Result{}
	}
	what := fmt.Sprintf("%s, on line %d", found[0].Kind, found[0].Line)
	if len(found) > 1 {
		what += fmt.Sprintf(", and %d more", len(found)-1)
	}
	return c.rules.Finding(rules.SecretPrompt, found[0].Kind, "the message was not sent, because it holds a secret ("+what+")")
}

// known returns the user's own secret values.
func (c *check) known() *redact.Redactor {
	p := c.rules.Policy
	// What could be found has to do: the formats are looked for either way.
	files, _ := discover.Secrets(p, discover.ScopeOf(c.event.Cwd, []string{c.rules.Project}, nil), c.rules.Git.Output)
	return redact.New(redact.Known(append(p.Stores(), files...), c.Environ()))
}
