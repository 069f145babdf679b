// Package script is guard exec --caller: it runs the script of the agent's shell again, confined.
// The agent's profile knows the script's form.
package script

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"guard/internal/agent"
	"guard/internal/callerline"
	"guard/internal/consent"
	"guard/internal/grant"
	"guard/internal/secret"
	"guard/internal/shell"
	"guard/internal/words"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/protocol"
)

// Read takes apart the script of the shell that started guard exec --caller with args, and redeems any approval in it.
// It sets c.Script and c.Approved, and adds the script's secret variables to c.Withheld.
func Read(c *call.Info, r *protocol.Request, args []string) (*agent.Script, error) {
	last := len(r.ShellArgv) - 1
	if last < 2 || !slices.ContainsFunc(r.ShellArgv[:last], words.List("-c -lc").Has) {
		return nil, agent.ErrOtherScript
	}
	script, err := agent.ParseScript(c.Agents, r.ShellArgv[last])
	if err != nil {
		return nil, err
	}
	if len(args) > 0 && args[0] != script.Nonce {
		return nil, agent.ErrOtherScript
	}
	c.Withheld = environ.With(c.Withheld, script.Secrets...)
	c.Script = shell.Analyze(script.Command, c.ShellOptions(c.Dir))
	approvals := consent.Approvals(c.Policy.State)
	switch {
	case script.Nonce != "" && script.Inline:
		c.Approved, err = approvals.Redeem(script.Nonce, callerline.Key(script.Command))
		if err != nil {
			err = consent.NotPrompted(script.Nonce)
		}
	case script.Nonce != "":
		c.Approved, err = approvals.Redeem(script.Nonce, script.Command)
	case !script.PassedHook && approvals.ClearDue(c.SessionID()):
		err = consent.ErrNotAsked // The hook wanted a prompt, and the agent ran the command without its rewrite.
	}
	return script, err
}

// Prepare turns r into the request that runs the script again, in the same shell.
func Prepare(c *call.Info, r *protocol.Request, script *agent.Script, planner *grant.Planner) {
	// These commands follow the setup, because that brings back what the user's start-up files export, and sets PATH.
	prelude := []string{unsetCommand(environ.Names(c.Withheld))}
	if name := filepath.Base(r.ShellProgram); name == "dash" || name == "busybox" { // Codex lets the model choose sh.
		prelude[0] = strings.TrimPrefix(prelude[0], `\builtin `)
	}
	if script.MayExportSecrets {
		prelude = append(prelude, fmt.Sprintf(`\builtin eval "$(%s %s)"`, shell.Quote(c.Policy.Self), UnsetCommand))
	}
	if shims := c.WithShims(""); shims != "" {
		prelude = append(prelude, "PATH="+shell.Quote(shims)+`"$PATH"`)
	}
	command := script.Command
	if c.Socket != protocol.NoSocket {
		var aliases []string
		command, aliases = route(command, sourcesWithNeeds(planner, c.Script), c.Policy.Self)
		prelude = append(prelude, aliases...)
	}

	// Single quotes keep every byte as it is, in both shells and any locale.
	quoted := "'" + strings.ReplaceAll(command, "'", `'\''`) + "'"
	r.Program, r.Argv = r.ShellProgram, slices.Clone(r.ShellArgv)
	r.Argv[len(r.Argv)-1] = script.Setup + "{ " + strings.Join(prelude, "; ") + "; :; } && eval " + quoted + script.Rest
	if level, err := strconv.Atoi(environ.Get(r.Env, "SHLVL")); err == nil {
		r.Env = environ.With(r.Env, "SHLVL="+strconv.Itoa(level-1)) // The second shell adds one again.
	}
	if script.CwdFile != "" && c.Capabilities().DeniesNewSiblings {
		createCwdFile(script.CwdFile, c.Dir)
	}
}

// createCwdFile makes the file that the script ends by writing, for a back end under which the shell could not.
func createCwdFile(path, dir string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, _ = f.WriteString(dir + "\n")
		f.Close()
	}
}

// UnsetCommand is the hidden subcommand that prints [Unset] for its own environment.
const UnsetCommand = "__unset"

// Unset returns the shell command that drops the secret variables of an environment.
func Unset(env []string) string {
	_, withheld := secret.Partition(environ.Without(env, protocol.Variable))
	return unsetCommand(environ.Names(withheld))
}

func unsetCommand(names []string) string {
	names = slices.DeleteFunc(names, func(name string) bool { return !syntax.ValidName(name) })
	if len(names) == 0 {
		return ":"
	}
	return `\builtin unset -v ` + strings.Join(names, " ")
}
