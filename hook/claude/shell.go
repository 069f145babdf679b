package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"guard/hook"
	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/engine"
	"guard/internal/envread"
	"guard/internal/rules"
	"guard/internal/shell"
	"guard/internal/term"
	"guard/internal/words"
)

// shell answers a call of Bash or Monitor.
//
// A hook's "ask" alone does not bring a prompt. If the call also touches a path that the client calls sensitive,
// such as .git or ~/.bashrc, the client puts its own question in its place, and in bypassPermissions mode then
// asks nothing. So a command that needs a Yes gets three things:
//
//   - a first line that matches an ask rule in the settings, which prompts in every mode;
//   - guard's reason as its description, which every prompt for a command shows;
//   - a nonce in that line, with which guard exec runs it only after [handler.promptIsShown].
func (c *handler) shell() (*answer, error) {
	input, err := c.fields()
	if err != nil {
		return nil, err
	}
	raw, hasCommand := input["command"]
	if !hasCommand && c.event.Tool == "Monitor" && input["ws"] != nil {
		return nil, nil // It watches a WebSocket.
	}
	var typed string
	if !bytes.HasPrefix(raw, []byte(`"`)) || json.Unmarshal(raw, &typed) != nil {
		return nil, fmt.Errorf("the %s call has no command", c.event.Tool)
	}
	// The client runs managed hooks first, and gives the user's hooks their rewrite. If guard is in both,
	// the question has been raised already. The agent cannot know a nonce that is waiting for its prompt.
	if rest, nonce := callerline.Cut(typed); nonce != "" && c.approvals().IsIssued(nonce, rest) {
		return nil, nil
	}
	command := callerline.Without(typed)
	inClientSandbox := c.event.Tool == "Bash" && string(input["dangerouslyDisableSandbox"]) != "true"
	d, err := c.decide(engine.Shell{
		Command:        command,
		InAgentSandbox: func() bool { return inClientSandbox && c.sandboxHidesStore() },
		Owner:          c.commandOwner(),
	})
	if err != nil {
		return nil, err
	}
	if d.Verdict != rules.Deny && inClientSandbox {
		d.Tighten(c.sandboxFailure(d.Script))
	}

	if d.Verdict == rules.Ask {
		d.Result = c.unlessUnprovable(d.Result)
	}

	c.approvals().ClearDue(c.event.Session)
	c.approvals().SetAttended(c.event.Session, c.canAsk())
	a := c.permission(d.Result)
	switch {
	case a == nil:
		return c.confine(input, typed, c.spelledForRules(command), d.Script)
	case a.Specific.Decision == rules.Ask.String():
		return c.ask(a, input, command, d)
	}
	return a, nil
}

func (c *handler) approvals() consent.Approvals { return consent.Approvals(c.Dirs.State) }

// confine is the answer to a command that guard has no objection to.
func (c *handler) confine(input hook.Fields, typed, command string, script *shell.Script) (*answer, error) {
	if !c.StaticOnly && !c.leftToBackstop(script) {
		command = Line(c.Dirs.Self) + "\n" + command
	}
	if command == typed {
		return nil, nil
	}
	input.Set("command", command)
	return c.rewrite(input)
}

// ask adds to a question about a command what makes the client show it.
func (c *handler) ask(a *answer, input hook.Fields, command string, d engine.Decision) (*answer, error) {
	line, key := approvedLine, command
	if c.StaticOnly {
		line, key = confirmLine, "" // guard hook --confirm does not see the command.
	}
	nonce, err := c.approvals().Issue(key, d.Grants, d.Lasting...)
	if err == nil {
		err = c.approvals().SetDue(c.event.Session)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot record an approval: %w\n"+
			"this command needs the user's Yes; the user can run it in a terminal", err)
	}
	// Without the line, the user's own deny rules go on matching, and the backstop holds the command to proof.
	// Only a grant cannot do without its nonce.
	if c.StaticOnly || d.Grants || !c.leftToBackstop(d.Script) {
		command = line(c.Dirs.Self, nonce) + "\n" + command
	}
	input.Set("command", command)
	input.Set("description", term.SafeLines(a.Specific.Reason))
	return a.rewriting(input)
}

// unlessUnprovable turns a question into a refusal if the settings are those of an earlier guard, which lack the hook
// that proves a prompt. The user would otherwise say Yes, and the command would still not run.
func (c *handler) unlessUnprovable(r rules.Result) rules.Result {
	fix := ""
	for _, f := range c.settingsTexts() {
		if strings.Contains(f.text, `PermissionRequest"`) && strings.Contains(f.text, consent.NoncePrefix) {
			return r // nearly always, and without decoding
		}
		settings, _ := decode(f.path, []byte(f.text)) // The client ignores a broken file too.
		w, isWired := settings.Wiring(c.Dirs.Self)
		if !isWired {
			continue
		}
		if !slices.Contains(settings.Missing(w), "the PermissionRequest hook") {
			return r
		}
		fix = w.InstallCommand(f.path)
	}
	if fix == "" || slices.ContainsFunc(parentArgs(), isSettingsFlag) {
		return r
	}
	return r.Refused("That needs the user's Yes, and guard cannot ask until its hooks are brought up to date.",
		"The user has to run `"+fix+"` in another terminal. After that, run the same command again.")
}

// promptIsShown handles PermissionRequest, which the client sends just before it shows a prompt, and only then.
func (c *handler) promptIsShown() error {
	if !shellTools.Has(c.event.Tool) {
		return nil
	}
	var in toolInput
	if err := json.Unmarshal(c.event.ToolInput, &in); err != nil {
		return c.unreadableCall(err)
	}
	c.approvals().ClearDue(c.event.Session)
	command, nonce := callerline.Cut(in.Command)
	if c.StaticOnly {
		command, nonce = "", confirmNonce(in.Command)
	}
	if nonce != "" {
		// If this fails, guard exec refuses the command and says why. With guard wired in twice, one hook is too late.
		_ = c.approvals().Shown(nonce, command)
	}
	return nil
}

// leftToBackstop reports whether a command's text should stay as it is, and can.
//
// It cannot if the command reads an env file. After a plain "grep PORT .env" the client reads that file itself,
// outside the sandbox, and keeps it among the files that it may send again. It does not for a rewritten command.
func (c *handler) leftToBackstop(script *shell.Script) bool {
	if !c.rewriteBreaksRules() || !c.hasBackstop() {
		return false
	}
	isPlain := func(read rules.EnvRead) bool { return !read.Command.Piped }
	return !slices.ContainsFunc(c.engine.Planner.SecretReads(script, envread.Dropped), isPlain)
}

// rewriteBreaksRules reports whether the user has a rule that matches a command's whole text.
func (c *handler) rewriteBreaksRules() bool {
	hasSuchRule := func(f settingsText) bool { return f.matchesWholeCommands(c.Dirs.Self) }
	if slices.ContainsFunc(c.settingsTexts(), hasSuchRule) {
		return true
	}
	return slices.ContainsFunc(parentArgs(), func(arg string) bool {
		return isSettingsFlag(arg) || hasCompoundRule(arg)
	})
}

// isSettingsFlag reports whether an argument of the client gives it settings that guard does not read.
func isSettingsFlag(arg string) bool { return strings.HasPrefix(arg, "--settings") }

// sandboxFailure stops a command that would fail in the client's own sandbox.
func (c *handler) sandboxFailure(script *shell.Script) rules.Result {
	predictor := Predictor{
		Sandbox: c.engine.Config.Sandbox,
		MacOS:   runtime.GOOS == "darwin",
		Git:     c.engine.Checker.Git,
		Read: func() Sandbox {
			box := c.sandbox()
			if box.On {
				box.Writable = append(box.Writable, c.sessionDirs()...)
			}
			return box
		},
	}
	command, why := predictor.PredictSandboxFailure(script)
	if command == nil {
		return rules.Result{}
	}
	const quotedWords = 3
	start := strings.Join(shell.Texts(command.Args[:min(quotedWords, len(command.Args))]), " ")
	reason := "`" + start + "` would fail in Claude Code's sandbox: " + why
	return c.engine.Checker.Advise(rules.SandboxRetry, command.Source, reason, RetryAdvice)
}

// powerShell answers a call of the PowerShell tool, which takes no line of guard's.
func (c *handler) powerShell() (*answer, error) {
	in, err := c.input()
	if err != nil {
		return nil, err
	}
	d, err := c.decide(engine.ForeignShell{Name: "PowerShell", Command: in.Command})
	if err != nil {
		return nil, err
	}
	alwaysPrompts := words.List("default manual acceptEdits").Has(cmp.Or(c.event.Mode, "default"))
	if d.Verdict == rules.Ask && !alwaysPrompts && c.canAsk() {
		d.Result = d.Refused(
			"That needs the user's Yes, and in this permission mode Claude Code may skip the question.",
			"Use the Bash tool instead.")
	}
	a := c.permission(d.Result)
	if a == nil || a.Specific.Decision != rules.Ask.String() {
		return a, nil
	}
	input, err := c.fields()
	if err != nil {
		return nil, err
	}
	input.Set("description", term.SafeLines(d.Message))
	return a.rewriting(input)
}
