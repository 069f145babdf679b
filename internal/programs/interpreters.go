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

// A Console is a framework's subcommand that runs code with the application, and so its database, at hand.
// The code is the value of a flag, or else the first operand, or else the standard input.
type Console struct {
	Names    words.List
	Verbs    words.List
	Code     words.List // flags whose value is the code
	Values   words.List // other flags that take a value
	Language string     // the [Interpreter] whose syntax is the nearest
}

var consoles = [...]Console{
	{Names: "rails", Verbs: "runner r console c", Values: "-e --environment", Language: "ruby"},
	{Names: "manage.py django-admin flask", Verbs: "shell shell_plus", Code: "-c --command", Language: "python"},
	{Names: "artisan", Verbs: "tinker", Code: "--execute", Values: "--env", Language: "php"},
	{Names: "wp drush", Verbs: "eval php:eval", Language: "php"},
	{Names: "mix", Verbs: "run eval", Code: "-e --eval", Language: "ruby"},
}

// FindConsole returns the row for a program, which may be given by its path, and its subcommand, or nil.
func FindConsole(program, verb string) *Console {
	name := program[strings.LastIndexByte(program, '/')+1:]
	for i := range consoles {
		if consoles[i].Verbs.Has(verb) && consoles[i].Names.Has(name) {
			return &consoles[i]
		}
	}
	return nil
}

// The methods, of database libraries and services' clients in any language, that destroy stored data.
const (
	// DropMethods remove a table, a collection or a database.
	DropMethods words.List = "drop_all drop_table drop_tables drop_database drop_collection dropDatabase " +
		"dropCollection dropTable dropTableIfExists dropIfExists dropAllTables dropSchema"
	// FlushMethods empty a whole store.
	FlushMethods words.List = "flushall flushdb flushAll flushDb truncate_tables"
	// BulkMethods change every record, unless an argument or an earlier call selects some.
	BulkMethods words.List = "destroy_all delete_all deleteMany delete_many deleteAll"
	// QueryMethods do the same when they are called on a whole table. On anything else they have other meanings.
	QueryMethods words.List = "delete destroy forceDelete truncate update update_all"
	// SQLMethods take SQL.
	SQLMethods words.List = "execute executescript exec_driver_sql query raw executeRaw executeRawUnsafe " +
		"statement unprepared exec"
	// ServiceMethods delete something large in a service.
	ServiceMethods words.List = "deleteIndex delete_index clearObjects clear_objects deleteAllDocuments " +
		"delete_all_documents delete_bucket deleteBucket delete_objects delete_table deleteTable delete_stack " +
		"delete_db_instance terminate_instances terminateInstances delete_collection deleteCollection " +
		"delete_by_query deleteByQuery purge_queue delete_queue delete_topics delete_repo"

	// DataMethods are all of those.
	DataMethods = DropMethods + " " + FlushMethods + " " + BulkMethods + " " + QueryMethods + " " + SQLMethods + " " +
		ServiceMethods
)
