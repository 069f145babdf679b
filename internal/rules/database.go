package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"guard/internal/fsys"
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
	whole   bool       // -abc is one flag
	bare    bool       // operands are scripts too
}

var dbClients = [...]dbClient{
	{names: "psql pgcli usql", script: "-c --command", file: "-f --file", values: "-h -p -U -d -v -o -F -P"},
	{names: "mysql mariadb mycli mysqlsh", dialect: sql.MySQL, script: "-e --execute --init-command", values: "-h -P -u -D -S"},
	{names: "sqlite3 sqlite duckdb litecli", script: "-cmd -c -s -e", file: "-init -f", values: "-separator -nullvalue", whole: true, bare: true},
	{names: "sqlcmd", script: "-Q -q", file: "-i", values: "-S -U -P -d"},
	{names: "clickhouse clickhouse-client", dialect: sql.MySQL, script: "-q --query", file: "--queries-file"},
	{names: "cqlsh cockroach trino presto spark-sql hive beeline", script: "-e --execute", file: "-f --file"},
	{names: "snowsql snow", script: "-q --query", file: "-f --filename"},
	{names: "sqlplus"},
	{names: "bq", sub: "query", bare: true},
	{names: "turso", sub: "shell", bare: true},
	{names: "wrangler prisma supabase heroku fly flyctl", sub: "execute query pg:psql connect", script: "--command -c", file: "--file -f", bare: true},
	{names: "aws gcloud", sub: "execute-statement start-query-execution execute-sql", script: "--sql --query-string"},
	{names: "mongosh mongo", dialect: sql.Mongo, script: "--eval", file: "-f --file", values: "-u -p --host --port"},
	{names: "redis-cli valkey-cli keydb-cli", dialect: sql.Redis, values: "-h -p -a -n -u -s -r -i -d --user --pass --pattern --cacert --cert --key --cluster"},
}

// resets empty or drop a database without any SQL on the command line.
var resets = [...]pattern{
	{programs: "dropdb dropuser pg_dropcluster"},
	{programs: "mysqladmin mariadb-admin", sub: []operand{{is: "drop"}}},
	{programs: "pg_restore", flags: "-c --clean", unless: "-f --file -l --list"},
	{programs: "mongorestore", flags: "--drop"},
	{programs: "prisma", sub: []operand{{is: "migrate"}, {is: "reset"}}},
	{programs: "prisma", sub: []operand{{is: "db"}, {is: "push"}}, flags: "--force-reset --accept-data-loss"},
	{
		programs: "rails rake",
		sub: []operand{{
			is:         "db:truncate_all db:migrate:reset db:seed:replant",
			startsWith: "db:drop db:reset db:purge db:schema:load",
		}},
		unless: "RAILS_ENV=test",
	},
	{programs: "manage.py django-admin django", sub: []operand{{is: "flush reset_db reset_schema"}}},
	{programs: "manage.py django-admin django", sub: []operand{{is: "migrate"}, {anything: true}, {is: "zero"}}},
	{programs: "artisan sail", sub: []operand{{is: "migrate:fresh migrate:reset migrate:refresh db:wipe"}}},
	{
		programs: "console symfony",
		sub:      []operand{{is: "doctrine:database:drop doctrine:schema:drop doctrine:fixtures:load"}},
		unless:   "--append --dump-sql",
	},
	{programs: "supabase", sub: []operand{{is: "db"}, {is: "reset"}}},
	{programs: "supabase", sub: []operand{{is: "stop"}}, flags: "--no-backup"},
	{programs: "mix", sub: []operand{{is: "ecto.drop ecto.reset"}}},
	{programs: "sequelize sequelize-cli", sub: []operand{{is: "db:drop db:migrate:undo:all"}}},
	{programs: "typeorm mikro-orm", sub: []operand{{is: "schema:drop schema:fresh migration:fresh"}}},
	{programs: "knex", sub: []operand{{is: "migrate:rollback"}}, flags: "--all"},
	{programs: "drizzle-kit", sub: []operand{{is: "push"}}, flags: "--force"},
	{programs: "alembic flask", sub: []operand{{is: "downgrade"}, {is: "base"}}},
	{programs: "flyway", sub: []operand{{is: "clean"}}},
	{programs: "liquibase", sub: []operand{{is: "dropAll drop-all"}}},
	{programs: "diesel sqlx", sub: []operand{{is: "database db"}, {is: "drop reset"}}},
	{programs: "dbmate migrate goose", sub: []operand{{is: "drop reset"}}},
	{programs: "dotnet", sub: []operand{{is: "ef"}, {is: "database"}, {is: "drop"}}},
	{programs: "heroku", sub: []operand{{is: "pg:reset"}}},
	{
		programs: "npm pnpm yarn bun make just task",
		sub:      []operand{{is: "db:reset db:drop db:wipe db-reset db-drop reset-db"}},
	},
}

func (x *check) database() {
	c := x.cmd
	if tool := hostedTool(c); matchAny(resets[:], c) || tool != nil && matchAny(resets[:], tool) {
		if !slices.ContainsFunc(c.Env, func(w shell.Word) bool { return strings.HasSuffix(w.Text, "_ENV=test") }) {
			x.report(DBReset, x.it()+" would drop or empty a database")
		}
	}
	for i := range dbClients {
		if client := &dbClients[i]; client.names.Has(c.Name) {
			x.dbClient(client)
		}
	}
}

func (x *check) dbClient(client *dbClient) {
	c := x.cmd
	f := shell.Syntax{Values: client.script + " " + client.file + " " + client.values, Attached: "-p", Whole: client.whole}.Parse(c.Own())
	operands := shell.Texts(f.Operands)
	if client.sub != "" && !client.sub.HasAny(operands) || f.Has("--help -readonly --dry_run") || throwAway(c) && client.whole {
		return
	}
	if client.names.Has("sqlite3") {
		path, known := "", false
		if len(operands) > 0 {
			path, known = c.Path(f.Operands[0])
		}
		if len(operands) == 0 || operands[0] == ":memory:" || known && x.scratch(path) {
			return
		}
	}
	scripts, files := shell.Texts(f.Values(client.script)), f.Values(client.file)
	switch {
	case client.bare:
		scripts = append(scripts, operands...)
	case client.dialect == sql.Redis:
		scripts = append(scripts, strings.Join(operands, " "))
		x.redisSweep(f)
	case client.dialect == sql.Mongo:
		files = append(files, slices.DeleteFunc(slices.Clone(f.Operands), func(w shell.Word) bool { return !strings.HasSuffix(w.Text, ".js") })...)
	}
	for _, script := range scripts {
		// The clients' own ways to run a file.
		if verb, path, _ := strings.Cut(strings.TrimSuffix(script, ";"), " "); words.List(`.read \i source \.`).Has(verb) {
			files = append(files, shell.Literal(path))
		}
	}
	for _, w := range files {
		scripts = append(scripts, x.fileText(c, w))
	}
	x.statements(strings.Join(append(scripts, x.input(c)), "\n;\n"), client.dialect)
}

// redisSweep checks redis-cli --scan | xargs redis-cli del.
func (x *check) redisSweep(f shell.Flags) {
	if words.List("del unlink").Has(strings.ToLower(f.Operand(0))) && slices.ContainsFunc(f.Operands, func(w shell.Word) bool { return len(w.From) > 0 }) {
		x.report(DBAllRows, x.it()+" would delete every key that another command lists")
	}
}

// input returns what c reads on its standard input, as far as text and files tell.
func (x *check) input(c *shell.Command) string {
	text := c.Stdin.Text
	for l := c; l != nil; l = l.Via {
		for _, r := range l.Redirects {
			if !r.Write {
				text += "\n;\n" + x.fileText(l, r.Path)
			}
		}
	}
	for _, from := range c.Stdin.From {
		if from.Name == "" || words.List("cat pv sed grep envsubst").Has(from.Name) {
			for _, u := range argumentUses(from) {
				text += "\n;\n" + x.fileText(from, u.path)
			}
			if len(from.Stdin.From) == 0 {
				text += "\n;\n" + x.input(from)
			}
		}
	}
	return text
}

// maxScript is how much of a script's file is read.
const maxScript = 16 << 20

// fileText returns what the file w will hold when c reads it: what the line writes there, or what it holds now.
func (x *check) fileText(c *shell.Command, w shell.Word) string {
	var text strings.Builder
	for _, from := range w.From {
		text.WriteString(from.Output().Text)
	}
	path, ok := c.Path(w)
	if !ok {
		return text.String()
	}
	for _, writer := range x.script[:x.index] {
		if into, ok := writer.Path(writer.Into); ok && into == path {
			text.WriteString(writer.Output().Text)
		}
	}
	if x.judge(path).Kind.Unreadable() {
		return ""
	}
	if content, _ := fsys.ReadUpTo(path, maxScript+1); content != "" {
		if len(content) > maxScript {
			x.advise(ShellLimit, fmt.Sprintf("%s is larger than %d MB, too large to check", x.short(path), maxScript>>20),
				"Approve only if the database can take whatever it holds.")
		}
		text.WriteString("\n;\n" + decodeText(content))
	}
	return text.String()
}

// decodeText drops a byte order mark, and the zero bytes that UTF-16 puts between the letters of keywords.
func decodeText(text string) string {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return strings.ReplaceAll(text[2:], "\x00", "")
	}
	return strings.TrimPrefix(text, "\ufeff")
}

// maxStatements bounds the findings in one script.
const maxStatements = 50

func (x *check) statements(script string, d sql.Dialect) {
	for _, st := range sql.Parse(script, d, len(x.Settings.SQL) > 0) {
		x.subject = st.Text
		for _, p := range x.Settings.SQL {
			if p.Pattern.MatchString(st.Text) {
				x.userRule(UserSQL, p.Verdict, p.Reason, x.quote(st.Text)+" matches an SQL pattern in guard's settings")
			}
		}
		if len(x.found) > maxStatements || slices.ContainsFunc(x.Settings.SafeSQL, func(re *regexp.Regexp) bool { return re.MatchString(st.Text) }) {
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
