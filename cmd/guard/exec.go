package main

import (
	"errors"
	"flag"

	"guard/hook/claude"
	"guard/internal/cmdline"
	"guard/wrapper/caller"
	"guard/wrapper/protocol"
)

const execUsage = `Usage: guard exec [--masked | --without-secrets] [--with NAME|PATH]... [--unconfined]
                  [--redact | --mcp] -- COMMAND [ARG]...

Runs a command with credentials unreadable and secret variables unset.
A program that opens a secret file, such as .env, is stopped before it can run on without it.
Tools such as ssh, gh and aws still work, each with only its own credential.
Output to a terminal or to an agent is redacted. Otherwise a file or a pipe gets it untouched.

    --masked           show .env files and secret variables, with placeholders for the secrets
    --without-secrets  let the open of a secret file fail, and the command go on
    --with NAME        give it a real secret: a path, a variable, or a tool's credential (aws, gh, npm, ...)
    --unconfined       give it everything, as sudo and rootless containers need
    --redact           redact output to a file or a pipe too
    --mcp              the same for a stdio MCP server, whose messages stay valid JSON

When the agent uses --with or --unconfined, you are asked first.
The exit status is the command's, or 77 if it was stopped at a secret file, 125 if guard failed,
126 if it could not run, 127 if it was not found.

Examples:
    guard exec --without-secrets -- ./untrusted-setup.sh
    guard exec --masked -- python3 -c 'import app'
    guard exec --with .env -- npm run dev
`

func runExec(args []string) error {
	e, err := cmdline.ParseExec(args)
	if errors.Is(err, flag.ErrHelp) {
		return err
	} else if err != nil {
		return flagError(err)
	}
	run := func() { err = ended(caller.Exec(args, e)) }
	if !e.Caller {
		run()
		return err
	}
	h, hookErr := newHook(false)
	if hookErr != nil {
		return hookErr
	}
	if adapterErr := claude.AroundCommand(h, run); adapterErr != nil {
		printError(adapterErr) // The command has run, so its own status stands.
	}
	return err
}

// ended turns how a command that guard ran has ended into what a subcommand returns.
func ended(status int, err error) error {
	if failure, ok := errors.AsType[*protocol.Failure](err); ok {
		printError(err)
		return exitStatus(failure.Status)
	} else if err != nil {
		return err
	}
	return exitStatus(status)
}
