package engine

import (
	"fmt"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/internal/secret"
)

// Prompt sends a message of the user's to the model.
type Prompt struct{ Text string }

func (a Prompt) decide(e *Engine, d *Decision) error {
	if strings.Contains(a.Text, rules.SendAnyway) {
		return nil
	}
	if found := e.secretsIn(a.Text, secret.Chosen); len(found) > 0 {
		reason := "the message was not sent, because it holds a secret (" + summary(found) + ")"
		d.Tighten(e.Checker.Finding(rules.SecretPrompt, found[0].Kind, reason))
	}
	return nil
}

// Attach has the agent itself send a file to the model, with no tool result that guard could redact.
type Attach struct {
	Path   string
	Source string // what makes the agent send it, for messages: "the prompt"
	Next   string // the sentence that says how to go on
	// NameOnly says that the user vouches for the content. A protected file is stopped all the same.
	NameOnly bool
}

func (a Attach) decide(e *Engine, d *Decision) error {
	path := e.Abs(a.Path)
	d.Tighten(e.Checker.Attach(path, a.Source, a.Next))
	if d.Verdict == rules.Deny || a.NameOnly {
		return nil
	}
	if found := e.SecretsInFile(path); len(found) > 0 {
		reason := fmt.Sprintf("%s would send %s to the model, and it holds a secret (%s)",
			a.Source, e.Checker.Short(path), summary(found))
		next := a.Next + " For a false alarm, run " + scan.AllowCommand(found)
		if step := scan.ListAdvice(found); step != "" {
			next += " (" + step + ")"
		}
		d.Tighten(e.Checker.Advise(rules.SecretQuoted, path, reason, next))
	}
	return nil
}

// SecretsInFile returns the secrets in the first [fsys.MaxFile] bytes of a file, unless the settings exempt it.
// Agents attach far less than that.
func (e *Engine) SecretsInFile(path string) []scan.Finding {
	if e.Policy.Exempt(path) {
		return nil
	}
	text, _ := fsys.Read(path) // The agent cannot send what cannot be read.
	return e.secretsIn(secret.Narrow(text), secret.Generated)
}

// secretsIn returns the secrets in a text, without those that the user has called false alarms.
func (e *Engine) secretsIn(text string, least secret.Level) []scan.Finding {
	options := scan.Options{Policy: e.Policy, Level: least}
	if secret.MayTell(text) { // Reading the user's own values takes longer than all the rest.
		options.Known = e.knownValues()
	}
	found := scan.New(options).Text(text)
	if len(found) == 0 {
		return nil
	}
	allowed, proposed, _ := e.falseAlarms() // Without the lists, more is stopped and not less.
	for i := range found {
		_, found[i].Proposed = proposed[found[i].ID]
	}
	return slices.DeleteFunc(found, func(f scan.Finding) bool {
		_, isAllowed := allowed[f.ID]
		return isAllowed
	})
}

// summary describes findings without their values: "GitHub token, on line 2, and 1 more".
func summary(found []scan.Finding) string {
	text := fmt.Sprintf("%s, on line %d", found[0].Kind, found[0].Line)
	if len(found) > 1 {
		text += fmt.Sprintf(", and %d more", len(found)-1)
	}
	return text
}
