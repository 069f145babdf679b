// Command guard keeps coding agents away from credentials and from irreversible mistakes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"guard/hook/claude"
	_ "guard/internal/bigstack" // for a faster start
	"guard/internal/term"
	"guard/wrapper/caller"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
	"guard/wrapper/script"
	"guard/wrapper/supervisor"
	"guard/wrapper/toolshim"
)

func main() {
	tuneOnDemand()
	if filepath.Base(os.Args[0]) == claude.PrefixName {
		os.Exit((&command{failure: protocol.StatusFailed}).finish(runPrefix(os.Args[1:])))
	}
	if isShim() {
		os.Exit((&command{failure: protocol.StatusFailed}).finish(ended(toolshim.Run(os.Args, agents))))
	}
	os.Exit(run(os.Args[1:]))
}

// isShim reports whether guard was started through a symlink that has a tool's name.
func isShim() bool {
	name := filepath.Base(os.Args[0])
	if strings.HasPrefix(name, "guard") {
		return false
	}
	program, _ := os.Executable()
	program, _ = filepath.EvalSymlinks(program) // On macOS it is the path of the symlink itself.
	return name != filepath.Base(program)
}

func run(args []string) int {
	if len(args) == 0 {
		if claude.StartedByCursor(os.Getenv) {
			return 0
		}
		if err := claude.CheckStartedWithoutArgs(os.Getenv); err != nil {
			printError(err)
		} else {
			printUsage(os.Stderr)
		}
		return 2
	}
	switch args[0] {
	case caller.SuperviseCommand:
		mode := platform.ParseLaunchMode(args[1:])
		supervisor.Main(supervisor.Options{Mode: mode, Agents: agents, Started: tuneSupervisor()})
		return 0
	case script.UnsetCommand:
		fmt.Println(script.Unset(os.Environ()))
		return 0
	case "--version":
		args[0] = "version"
	}
	if args[0] == "help" || args[0] == "-h" || args[0] == "--help" {
		if len(args) == 1 || args[1] == "help" {
			printUsage(os.Stdout)
			return 0
		}
		args = []string{args[1], "--help"}
	}
	for i := range commands {
		if c := &commands[i]; c.name == args[0] {
			return c.finish(c.start(args[1:]))
		}
	}
	printError(fmt.Errorf("unknown command %q\nrun guard --help for the list", args[0]))
	return 2
}

func (c *command) start(args []string) error {
	if c.outside {
		if status, asked, err := caller.Ask(append([]string{"guard", c.name}, args...), nil); asked {
			return ended(status, err)
		}
	}
	if c.run == nil {
		return runCompletion(args)
	}
	return c.run(args)
}

// finish reports how the command ended, and returns the exit status.
func (c *command) finish(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(c.usage)
		return 0
	}
	if _, ok := errors.AsType[usageError](err); ok {
		printError(fmt.Errorf("%w\nrun guard %s --help for its usage", err, c.name))
		return max(c.failure, 2)
	}
	printError(err)
	return max(c.failure, 1)
}

// An exitStatus ends a command that has already said what there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// A usageError is a mistake in the arguments.
type usageError string

func (e usageError) Error() string { return string(e) }

// parseFlags parses a command's arguments, of which at most maxArgs may follow the flags.
// A negative maxArgs allows any number.
func parseFlags(flags *flag.FlagSet, args []string, maxArgs int) error {
	flags.SetOutput(io.Discard)
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return err
	case err != nil:
		return flagError(err)
	case maxArgs >= 0 && flags.NArg() > maxArgs:
		return usageError(fmt.Sprintf("unexpected argument %q", flags.Arg(maxArgs)))
	}
	return nil
}

// flagError rewords an error of package flag, which writes every option with one dash.
func flagError(err error) usageError {
	problem, name, _ := strings.Cut(err.Error(), ": -")
	if len(name) > 1 {
		name = "--" + name
	} else {
		name = "-" + name
	}
	switch problem {
	case "flag provided but not defined":
		return usageError("unknown flag " + name)
	case "flag needs an argument":
		return usageError(name + " needs a value")
	}
	return usageError(strings.Replace(err.Error(), " for flag -", " for --", 1))
}

func printError(err error) { fmt.Fprint(os.Stderr, term.Message(err.Error())) }

func printUsage(w io.Writer) {
	fmt.Fprint(w, "guard keeps coding agents away from your credentials and from irreversible mistakes.\n\n"+
		"Usage: guard COMMAND [ARGUMENTS]\n\n")
	for i := range commands {
		fmt.Fprintf(w, "    %-10s %s\n", commands[i].name, commands[i].summary)
	}
	fmt.Fprint(w, "\nStart with guard install, then guard doctor. Run guard COMMAND --help for options and examples.\n")
}
