// Package programs holds what guard knows about other programs, as tables with one row for each.
// It decides nothing: the packages that read a table act on it.
//
//	tools*.go        programs that own a credential     read by toolcall, grant, shim and wrapper
//	launchers.go     programs that run another command  read by shell
//	interpreters.go  programs that run inline code      read by shell
//	files.go         which arguments name files         read by rules
//	dotenv.go        who loads .env, and who tests      read by envuse
//	packages.go      package managers                   read by grant
//	walkers.go       who opens files without using them read by atopen and discover
//
// A table for a new question gets a file of its own, with its row type and a Find function.
// To teach guard a program, add a row. If the row cannot say what is special about the program,
// add a field, so that no other package has to compare a name.
//
// The hook starts on every call of an agent, so a table is an array of constants, which the linker lays out.
// A map, a regular expression or a function call in one would cost time at each start.
package programs
