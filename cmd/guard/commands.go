package main

import (
	"guard/internal/words"
	"guard/wrapper/protocol"
)

// A command is one of guard's subcommands. To add one, give it a file and a row in commands.
type command struct {
	name    string
	summary string
	usage   string
	run     func(args []string) error

	flags words.List // its options, for completion
	verbs words.List // the words that may follow its name, for completion

	outside bool // it needs what a sandbox hides, so in one the supervisor runs it
	failure int  // the exit status when run returns an error, if not 1
}

var commands = [...]command{
	{
		name: "install", summary: "wire guard into a coding agent", usage: installUsage, run: runInstall,
		flags: "--agent --project --managed --mcp --dry-run --static-only",
	},
	{
		name: "uninstall", summary: "take guard out of a coding agent", usage: uninstallUsage, run: runUninstall,
		flags: "--agent --project --managed --mcp --dry-run",
	},
	{
		name: "doctor", summary: "prove that each layer works here, and list what is protected",
		usage: doctorUsage, run: runDoctor, flags: "--agent --json", outside: true,
	},
	{
		name: "exec", summary: "run a command with secrets out of its reach", usage: execUsage, run: runExec,
		flags: "--masked --without-secrets --with --unconfined --redact --mcp", failure: protocol.StatusFailed,
	},
	{
		name: "env", summary: "show or change a .env without seeing its secrets", usage: envUsage, run: runEnv,
		flags: "--json --file", verbs: "set unset copy",
	},
	{
		name: "trust", summary: "let a script or command use secrets", usage: trustUsage, run: runTrust,
		flags: "--with --project --accept --remove --list --json", outside: true,
	},
	{name: "allow", summary: "say Yes to a call about which the agent could not ask", usage: allowUsage, run: runAllow},
	{
		name: "undo", summary: "bring back the files that a command destroyed", usage: undoUsage, run: runUndo,
		flags: "--list --json --dry-run --to --drop --all", outside: true,
	},
	{
		name: "scan", summary: "find secrets in files, in what is staged, or in a push", usage: scanUsage, run: runScan,
		flags: "--staged --push --json --ignore --allow", failure: 2,
	},
	{
		name: "check", summary: "show the verdict on a command, without running it", usage: checkUsage, run: runCheck,
		flags: "--json --rules", outside: true, failure: 2,
	},
	{
		name: "log", summary: "show what was stopped, when and why", usage: logUsage, run: runLog,
		flags: "--since --json --exit-code -f", outside: true,
	},
	{
		name: "hook", summary: "answer an agent's hook event", usage: hookUsage, run: runHook,
		flags: "--agent --event --static-only --confirm", failure: 2,
	},
	{
		// It has no run, because printing the script reads this table, and Go allows no such cycle.
		name: "completion", summary: "print a completion script for bash or zsh", usage: completionUsage,
		verbs: "bash zsh",
	},
	{name: "version", summary: "print the version", usage: versionUsage, run: runVersion, flags: "--json"},
}
