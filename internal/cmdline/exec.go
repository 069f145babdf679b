// Package cmdline parses guard's own arguments. The program, the static check and the supervisor
// all use it, so they cannot disagree about what a call of guard means.
package cmdline

import (
	"errors"
	"flag"
	"io"
)

// Exec is the arguments of guard exec.
type Exec struct {
	Caller         bool     // run the calling shell's script; the form that the hook writes
	OwnGit         bool     // Argv is a question of guard's own to git; the form that the static check uses
	Masked         bool     // show placeholders for secrets
	WithoutSecrets bool     // let a secret file fail to open, in place of stopping the command or asking
	Unconfined     bool     // run outside the sandbox
	Redact         bool     // filter output to a file or a pipe too
	MCP            bool     // the command is a stdio MCP server, whose messages are redacted one by one
	With           []string // the paths, variables and tools to grant
	Argv           []string
}

// ParseExec reads the arguments that follow "guard exec".
func ParseExec(args []string) (Exec, error) {
	var e Exec
	flags := flag.NewFlagSet("exec", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&e.Caller, "caller", false, "")
	flags.BoolVar(&e.OwnGit, "own-git", false, "")
	flags.BoolVar(&e.Masked, "masked", false, "")
	flags.BoolVar(&e.WithoutSecrets, "without-secrets", false, "")
	flags.BoolVar(&e.Unconfined, "unconfined", false, "")
	flags.BoolVar(&e.Redact, "redact", false, "")
	flags.BoolVar(&e.MCP, "mcp", false, "")
	flags.Func("with", "", func(s string) error { e.With = append(e.With, s); return nil })
	err := flags.Parse(args)
	e.Argv, e.Redact = flags.Args(), e.Redact || e.MCP
	switch {
	case err != nil:
		return e, err
	case e.Caller && (flags.NFlag() > 1 || len(e.Argv) > 1):
		return e, errors.New("--caller is the form that the hook writes, and takes no command")
	case !e.Caller && len(e.Argv) == 0:
		return e, errors.New("no command to run")
	case e.OwnGit && (flags.NFlag() > 1 || e.Argv[0] != "git"):
		return e, errors.New("--own-git is the form in which guard runs git, and takes no other flag or program")
	case e.WithoutSecrets && (e.Masked || e.Unconfined):
		return e, errors.New("--without-secrets goes with neither --masked nor --unconfined")
	case e.Unconfined && (e.Masked || len(e.With) > 0):
		return e, errors.New("--unconfined already gives everything: leave out --with and --masked")
	}
	return e, nil
}
