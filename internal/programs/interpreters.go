package programs

import (
	"strings"

	"guard/internal/words"
)

// An Interpreter takes a program in its arguments or on its standard input.
type Interpreter struct {
	// Names are without a version: python3.12 is python.
	Names words.List

	Code   words.List // flags whose value is the program
	Values words.List // other flags that take a value
	Module string     // the flag that runs an installed module as a command

	Comment   string // what starts a comment that runs to the end of the line
	Backticks bool   // `cmd` runs a shell
	BareCalls bool   // calls need no parentheses
	Awk       bool   // the first operand is the program, which opens files and pipes with awk's operators
}

var interpreters = [...]Interpreter{
	{Names: "python pypy ipython", Code: "-c", Values: "-W -X -m", Module: "-m", Comment: "#"},
	{
		Names:   "node nodejs bun deno tsx ts-node",
		Code:    "-e --eval -p --print -pe",
		Values:  "-r --require --import --input-type --loader",
		Comment: "//",
	},
	{Names: "ruby", Code: "-e", Values: "-r -I -C", Comment: "#", Backticks: true, BareCalls: true},
	{Names: "perl", Code: "-e -E", Values: "-I", Comment: "#", Backticks: true, BareCalls: true},
	{Names: "php", Code: "-r", Values: "-d", Comment: "//", Backticks: true},
	{Names: "awk gawk mawk nawk", Code: "-e --source", Values: "-F -v -f --file", Comment: "#", Awk: true},
}

// FindInterpreter returns the row for a program, whose name may end in a version, or nil.
func FindInterpreter(name string) *Interpreter {
	name = strings.TrimRight(name, "0123456789.")
	for i := range interpreters {
		if interpreters[i].Names.Has(name) {
			return &interpreters[i]
		}
	}
	return nil
}
