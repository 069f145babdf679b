package cmdline

import (
	"flag"
	"fmt"
	"io"
)

// Install is the arguments of guard install or guard uninstall.
type Install struct {
	Remove     bool   // it is uninstall
	Agent      string // an agent's program, or "all"; empty for the default one
	Project    bool
	Managed    bool // for every user of the machine
	MCP        bool // confine MCP servers too; for uninstall, end only that
	DryRun     bool
	StaticOnly bool
}

// ParseInstall reads the arguments that follow verb, which is "install" or "uninstall".
func ParseInstall(verb string, args []string) (Install, error) {
	in := Install{Remove: verb == "uninstall"}
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&in.Agent, "agent", "", "")
	flags.BoolVar(&in.Project, "project", false, "")
	flags.BoolVar(&in.Managed, "managed", false, "")
	flags.BoolVar(&in.MCP, "mcp", false, "")
	flags.BoolVar(&in.DryRun, "dry-run", false, "")
	if !in.Remove {
		flags.BoolVar(&in.StaticOnly, "static-only", false, "")
	}
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	return in, err
}

// Weakens reports whether the call takes some of guard's protection away.
func (in Install) Weakens() bool { return !in.DryRun && (in.Remove || in.StaticOnly) }
