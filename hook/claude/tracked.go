package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/engine"
	"guard/internal/policy"
	"guard/internal/rules"
	"guard/internal/secret"
	"guard/internal/shell"
)

// The client tracks each file that its Write or Edit tool has changed, until a Read of it. Before every request it
// compares such a file's modification time with the one that it remembers. If the file is newer, the request quotes
// the changed lines and eight lines around them, and no hook sees that text. It does not track what a shell writes.
//
// guard keeps a secret out of that quotation in two ways. A file that is meant for secrets has to be made from the
// shell. For any other, guard sets the modification time back for as long as the client looks: from the last hook
// before a request to the first one after it. The agent is told to Read the file, which ends the tracking.

// awaitsSecret objects to a tool's write that leaves a place for the user to paste a secret into.
func (c *handler) awaitsSecret(path, text string) []engine.Action {
	name := filepath.Base(path)
	isForSecrets := c.engine.Policy.Classify(name) != policy.Ordinary || strings.HasSuffix(name, ".tfvars")
	// An env file counts whatever is in it now. Once it holds a secret, no Read can end the tracking.
	judged := c.engine.Policy.Judge(c.engine.Abs(path)).Kind
	awaits := judged == policy.Project || isForSecrets && hasBlankSecret(text)
	if !awaits || c.engine.Policy.Exempt(path) {
		return nil
	}
	short := c.engine.Checker.Short(path)
	return []engine.Action{engine.Objection{
		Rule:    rules.SecretQuoted,
		Subject: path,
		Reason: short + " is meant for a secret, and after a " + c.event.Tool +
			" Claude Code would quote to the model whatever the user saves into it",
		Next: "Write it with Bash, which Claude Code does not track: cat > " + shell.QuotePath(short) + " <<'EOF'",
	}}
}

// hasBlankSecret reports whether a line of text gives a secret's name a placeholder or an empty string.
func hasBlankSecret(text string) bool {
	for line := range strings.Lines(text) {
		name, value, isAssignment := strings.Cut(line, "=")
		if !isAssignment {
			name, value, _ = strings.Cut(line, ":")
		}
		value = strings.Trim(value, " \t\r\n,")
		if !isAssignment && value == "" {
			continue // It opens a section of a YAML file.
		}
		value = strings.Trim(value, `"'`)
		isReference := strings.HasPrefix(value, "$") // The secret stays in a variable.
		isBlank := value == "" || secret.Placeholder(value)
		if isBlank && !isReference && secret.Name(strings.Trim(name, " \t\"'")) {
			return true
		}
	}
	return false
}

// hideChanges sets back the time of each tracked file that has changed and holds a secret. It returns their paths.
func (c *handler) hideChanges() (paths []string, err error) {
	j := c.journal()
	for _, file := range j.tracked() {
		info, err := os.Stat(file.Path)
		if err != nil || info.ModTime().UnixNano() <= file.Written {
			continue
		}
		if err := c.loadEngine(); err != nil {
			return nil, err
		}
		if len(c.engine.SecretsInFile(file.Path)) == 0 || c.engine.Checker.Lifted(rules.SecretQuoted) {
			continue
		}
		if err := j.hold(file, info.ModTime()); err != nil {
			return nil, fmt.Errorf("cannot keep Claude Code from quoting a secret in %s: %w\n"+
				"take the secret out of that file, or start a new session", c.Dirs.Short(file.Path), err)
		}
		paths = append(paths, file.Path)
	}
	return paths, nil
}

// beforeRequest answers PostToolBatch, which is the last event before the client looks at its tracked files.
func (c *handler) beforeRequest() (*answer, error) {
	if _, err := c.hideChanges(); err != nil {
		return nil, err
	}
	return c.askToRead(), nil
}

// askToRead tells the agent of the changes that guard has hidden, in place of the client's own note.
func (c *handler) askToRead() *answer {
	var names []string
	for _, file := range c.journal().held() {
		names = append(names, file.Path)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	text := "guard: " + strings.Join(slices.Compact(names), ", ") + " changed on disk. " +
		"The change is not quoted here, because the file holds a secret. Use the Read tool on it now, before you go on."
	return &answer{Specific: specific{Event: c.event.Name, Context: text}}
}

// alreadyQuoted blocks a prompt for a file that was saved between two turns.
// The client looks at its tracked files before it calls the hook for a prompt, so that request has the quotation.
func (c *handler) alreadyQuoted(path string) engine.Action {
	return engine.Objection{
		Rule:    rules.SecretQuoted,
		Subject: path,
		Reason: "the message was not sent, because Claude Code had added the changes to " +
			c.engine.Checker.Short(path) +
			", which holds a secret",
		Next: "Send it again. It will then go without them.",
	}
}

// beforeCompaction answers PreCompact. After a compaction, older clients send the latest files that a tool has used
// again, whole and past every hook.
func (c *handler) beforeCompaction() (*answer, error) {
	var actions []engine.Action
	for _, path := range c.journal().used() {
		actions = append(actions, engine.Attach{
			Path:   path,
			Source: "a compaction in this version of Claude Code",
			Next:   "Run claude update and resume the session, or take the secret out of that file.",
		})
	}
	if d, err := c.decide(actions...); err != nil || d.Verdict == rules.None {
		return nil, err
	}
	if !runningVersion().Before(versionWithoutResend) {
		return nil, nil
	}
	return c.block(actions...)
}
