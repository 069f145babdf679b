package hook

import (
	"os"
	"slices"
	"strings"

	"guard/internal/proc"
)

// Attended guesses whether somebody sits at the agent's prompts. A wrong true does no harm: the call is refused
// for want of proof, and the next one like it is denied with the command that allows it.
func (h *Hook) Attended() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	terminal.Close()
	return !AgentHasFlag("-p") && !AgentHasFlag("--prompt")
}

// AgentHasFlag reports whether the agent was started with a flag. The agent is this process's parent,
// or its grandparent if a shell runs the hook.
func AgentHasFlag(flag string) bool {
	isFlag := func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }
	parent := os.Getppid()
	args, _ := proc.Args(parent)
	if len(args) == 3 && args[1] == "-c" {
		grandparent, _ := proc.Parent(parent)
		args, _ = proc.Args(grandparent)
	}
	return slices.ContainsFunc(args, isFlag)
}
