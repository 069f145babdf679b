package rules

import (
	"regexp"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/sql"
	"guard/internal/words"
)

// A dbClient is a program that sends a script to a database.
type dbClient struct {
	names   words.List
	sub     words.List // if set, one of these must be an operand
	dialect sql.Dialect
	script  words.List // flags whose value is a script
	file    words.List // flags whose value is a script's file
	values  words.List // other flags that take a value

	operandScripts bool // its operands are scripts too
	// embedded is set for SQLite and its like. Their first operand is the database's file,
	// and they read -abc as one flag.
	embedded bool
}

var dbClients = [...]dbClient{
	{names: "psql pgcli usql", script: "-c --command", file: "-f --file", values: "-h -p -U -d -v -o -F -P"},
	{
		names:   "mysql mariadb mycli mysqlsh",
		dialect: sql.MySQL,
		script:  "-e --execute --init-command",
		values:  "-h -P -u -D -S",
	},
	{
		names:          "sqlite3 sqlite duckdb litecli",
		script:         "-cmd -c -s -e",
		file:           "-init -f",
		values:         "-separator -nullvalue",
		operandScripts: true,
		embedded:       true,
	},
	{names: "sqlcmd", script: "-Q -q", file: "-i", values: "-S -U -P -d"},
	{names: "clickhouse clickhouse-client", dialect: sql.MySQL, script: "-q --query", file: "--queries-file"},
	{names: "cqlsh cockroach trino presto spark-sql hive beeline", script: "-e --execute", file: "-f --file"},
	{names: "snowsql snow", script: "-q --query", file: "-f --filename"},
	{names: "sqlplus"},
	{names: "bq", sub: "query", operandScripts: true},
	{names: "turso", sub: "shell", operandScripts: true},
	{
		names:          "wrangler prisma supabase heroku fly flyctl",
		sub:            "execute query pg:psql connect",
		script:         "--command -c",
		file:           "--file -f",
		operandScripts: true,
	},
	{names: "aws gcloud", sub: "execute-statement start-query-execution execute-sql", script: "--sql --query-string"},
	{names: "mongosh mongo", dialect: sql.Mongo, script: "--eval", file: "-f --file", values: "-u -p --host --port"},
	{
		names:   "redis-cli valkey-cli keydb-cli",
		dialect: sql.Redis,
		values:  "-h -p -a -n -u -s -r -i -d --user --pass --pattern --cacert --cert --key --cluster",
	},
}

// database checks commands that destroy a database's content.
func (x *check) database() {
	x.databaseReset()
	x.inlineData()
	for i := range dbClients {
		if client := &dbClients[i]; client.names.Has(x.cmd.Name) {
			x.dbClient(client)
		}
	}
}

// dbClient checks every statement that the current command, which is this client, would send.
func (x *check) dbClient(client *dbClient) {
	f := shell.Syntax{
		Values:   client.script + " " + client.file + " " + client.values,
		Attached: "-p", // mysql -pPASSWORD
		Whole:    client.embedded,
	}.Parse(x.cmd.Own())
	sendsScript := client.sub == "" || client.sub.HasAny(shell.Texts(f.Operands))
	if !sendsScript || f.Has("--help -readonly --dry_run") {
		return
	}
	if client.embedded && x.disposableDatabase(f.Operands) {
		return
	}
	if client.dialect == sql.Redis {
		x.redisBulkDelete(f)
	}
	scripts := client.inlineScripts(f)
	for _, w := range client.scriptFiles(f, scripts) {
		scripts = append(scripts, x.fileText(x.cmd, w))
	}
	scripts = append(scripts, x.stdinText(x.cmd))
	x.statements(strings.Join(scripts, scriptSeparator), client.dialect)
}

// disposableDatabase reports whether an embedded database is in memory, in a temporary file or in a new container.
func (x *check) disposableDatabase(operands []shell.Word) bool {
	if len(operands) == 0 || operands[0].Text == ":memory:" || throwAway(x.cmd) {
		return true
	}
	path, known := x.cmd.Path(operands[0])
	return known && x.scratch(path)
}

// inlineScripts returns the scripts that are on the command line itself.
func (client *dbClient) inlineScripts(f shell.Flags) []string {
	scripts := shell.Texts(f.Values(client.script))
	switch {
	case client.operandScripts:
		return append(scripts, shell.Texts(f.Operands)...)
	case client.dialect == sql.Redis: // The operands together are one command.
		return append(scripts, strings.Join(shell.Texts(f.Operands), " "))
	}
	return scripts
}

// scriptFiles returns the files that the client is told to run, by its arguments or by an inline script.
func (client *dbClient) scriptFiles(f shell.Flags, inline []string) []shell.Word {
	const includeCommands words.List = `.read \i source \.` // of sqlite3, psql and mysql
	files := f.Values(client.file)
	for _, w := range f.Operands {
		if client.dialect == sql.Mongo && strings.HasSuffix(w.Text, ".js") {
			files = append(files, w)
		}
	}
	for _, script := range inline {
		command, path, _ := strings.Cut(strings.TrimSuffix(script, ";"), " ")
		if includeCommands.Has(command) {
			files = append(files, shell.Literal(path))
		}
	}
	return files
}

// redisBulkDelete checks redis-cli --scan | xargs redis-cli del.
func (x *check) redisBulkDelete(f shell.Flags) {
	deletes := words.List("del unlink").Has(strings.ToLower(f.Operand(0)))
	if deletes && slices.ContainsFunc(f.Operands, holdsOutput) {
		x.report(DBAllRows, x.it()+" would delete every key that another command lists")
	}
}

// maxStatements bounds the findings in one script.
const maxStatements = 50

// statements checks a script against the user's patterns and the built-in rules.
func (x *check) statements(script string, d sql.Dialect) {
	for _, st := range sql.Parse(script, d, len(x.Settings.SQL) > 0) {
		x.subject = st.Text
		for _, p := range x.Settings.SQL {
			if p.Pattern.MatchString(st.Text) {
				x.userRule(UserSQL, p.Verdict, p.Reason, x.quote(st.Text)+" matches an SQL pattern in guard's settings")
			}
		}
		exempts := func(re *regexp.Regexp) bool { return re.MatchString(st.Text) }
		if len(x.found) > maxStatements || slices.ContainsFunc(x.Settings.SafeSQL, exempts) {
			continue
		}
		switch st.Effect {
		case sql.Drop:
			x.report(DBDrop, x.quote(st.Text)+" would drop stored data")
		case sql.AllRows:
			x.report(DBAllRows, x.quote(st.Text)+" would delete or overwrite every record")
		case sql.Admin:
			x.report(DBAdmin, x.quote(st.Text)+" would affect the whole server")
		case sql.Harmless:
		}
	}
}
