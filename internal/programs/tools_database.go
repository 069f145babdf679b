package programs

import "guard/internal/words"

// postgresSettable leaves out PGHOSTADDR, which sends the password of one host to another address,
// and the variables that name files or libraries.
const postgresSettable words.List = "PGHOST PGPORT PGUSER PGDATABASE PGPASSWORD PGSERVICE PGOPTIONS PGAPPNAME " +
	"PGSSLMODE PGSSLROOTCERT PGCONNECT_TIMEOUT PGCLIENTENCODING PGTZ PGDATESTYLE PGTARGETSESSIONATTRS"

// databaseTools has the rows for database clients.
var databaseTools = [...]Tool{
	{
		Name:     "psql",
		Uses:     "psql",
		Vars:     "PG",
		Settable: postgresSettable,
		Config:   []string{".pg_service.conf"},
		AnyEnv:   true, // A script can read them, with \getenv.
		Behavior: Behavior{Protocol: PostgresShell, Values: PsqlValues},
	},
	{
		Name: "pg_dump",
		Aliases: "pg_dumpall pg_restore pg_amcheck createdb dropdb createuser dropuser " +
			"vacuumdb reindexdb clusterdb",
		Uses:     "psql",
		Vars:     "PG",
		Settable: postgresSettable,
		Config:   []string{".pg_service.conf"},
		Behavior: Behavior{Protocol: Postgres},
	},
	{
		Name:     "pg_basebackup",
		Uses:     "psql",
		Vars:     "PG",
		Settable: postgresSettable,
		Config:   []string{".pg_service.conf"},
		Unsafe:   Calls{Flags: "-R --write-recovery-conf"}, // That file has the password.
		Behavior: Behavior{Protocol: Postgres, Values: "-d -D -h -p -U", Abbreviates: true},
	},
	{
		Name: "mysql",
		Aliases: "mysqldump mysqladmin mysqlshow mysqlcheck mysqlimport " +
			"mariadb mariadb-dump mariadb-admin mariadb-show mariadb-check mariadb-import",
		Uses:     "mysql",
		Vars:     "MYSQL_ MARIADB_ LIBMYSQL_",
		Settable: "MYSQL_PWD MYSQL_HISTFILE MYSQL_PS1 MYSQL_DATABASE MYSQL_USER MYSQL_PASSWORD MYSQL_ROOT_PASSWORD",
		Config:   []string{".my.cnf"},
		Files:    "--defaults-file --defaults-extra-file",
		Unsafe: Calls{
			Flags: "--print-defaults --plugin-dir --default-auth --cleartext-plugin --debug -# --dns-srv-name",
		},
		Behavior: Behavior{
			Protocol:    MySQL,
			Values:      "-h --host -P --port -S --socket -u",
			Attached:    "-p",
			Abbreviates: true,
		},
	},
}

// PsqlValues are the flags of psql that take a value.
const PsqlValues words.List = "-c --command -d --dbname -f --file -v --set --variable -L --log-file -o --output " +
	"-F --field-separator -P --pset -R --record-separator -T --table-attr -h --host -p --port -U --username"
