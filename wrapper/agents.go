package wrapper

import (
	"slices"

	"guard/internal/cmdline"
)

// agentVariables are the variables that coding agents set for the commands that they run.
var agentVariables = [...]string{
	"AI_AGENT",                       // a convention that several agents share
	"CLAUDECODE",                     // Claude Code
	"CODEX_THREAD_ID",                // Codex
	"CODEX_SANDBOX",                  // Codex, in its sandbox on macOS
	"CODEX_SANDBOX_NETWORK_DISABLED", // Codex, in its sandbox
	"COPILOT_CLI",                    // Copilot CLI
	"CURSOR_AGENT",                   // Cursor
	"GEMINI_CLI",                     // Gemini CLI
	"OPENCODE",                       // OpenCode
}

// redactsAll reports whether the first caller's output is filtered even where it goes to a file or a pipe.
// It is settled once, before the command starts, so nothing that the command does to its variables changes it.
func (r *request) redactsAll() bool {
	e, err := cmdline.ParseExec(r.argv[2:])
	isSet := func(name string) bool { return getenv(r.env, name) != "" }
	return err != nil || e.Caller || e.Redact || slices.ContainsFunc(agentVariables[:], isSet)
}
