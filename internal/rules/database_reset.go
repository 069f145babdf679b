package rules

import (
	"slices"
	"strings"

	"guard/internal/shell"
)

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
	{programs: "wp", sub: []operand{{is: "db site"}, {is: "reset drop clean empty"}}},
	{programs: "drush", sub: []operand{{is: "sql:drop sql-drop site:install site-install si"}}},
	{programs: "atlas", sub: []operand{{is: "schema"}, {is: "clean"}}},
	{programs: "pg_resetwal", unless: "-n"},
	{programs: "mongoimport", flags: "--drop"},
	{programs: "heroku", sub: []operand{{is: "pg:reset"}}},
	{
		programs: "npm pnpm yarn bun make just task",
		sub:      []operand{{is: "db:reset db:drop db:wipe db-reset db-drop reset-db"}},
	},
}

// databaseReset checks the commands in resets. A test database may be reset freely.
func (x *check) databaseReset() {
	c := x.cmd
	tool := hostedTool(c)
	matches := matchAny(resets[:], c) || tool != nil && matchAny(resets[:], tool)
	selectsTests := func(w shell.Word) bool { return strings.HasSuffix(w.Text, "_ENV=test") }
	if matches && !slices.ContainsFunc(c.Env, selectsTests) {
		x.report(DBReset, x.it()+" would drop or empty a database")
	}
}
