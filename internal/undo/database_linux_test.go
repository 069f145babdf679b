package undo_test

import (
	"fmt"
	"slices"
	"testing"

	"guard/internal/testenv"
)

// The ways in which sql ends. After a crash the changes are only in the journal.
const crash, closeIt = "os._exit(0)", "db.close()"

// sql returns a command that runs statements on a SQLite database, and prints the rows of the last one.
func sql(database, statements, end string) string {
	return fmt.Sprintf(`python3 -c 'import os, sqlite3; db = sqlite3.connect("%s", isolation_level=None)
for s in "%s".split(";"): rows = db.execute(s).fetchall()
print(rows, flush=True); %s'`, database, statements, end)
}

const (
	createTable = "pragma journal_mode=wal;create table t(x)"
	countRows   = "pragma integrity_check;select count(*) from t"
)

func TestDatabaseComesBackWithItsJournal(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	on(t, observing, func(t *testing.T, w *world) {
		w.Sh(sql("app.db", createTable+";insert into t values(zeroblob(3000000))", closeIt))
		for i, ends := range [][2]string{{closeIt, closeIt}, {closeIt, crash}, {crash, closeIt}, {crash, crash}} {
			w.Sh(sql("app.db", "insert into t values(1)", ends[0]))
			w.ok(sql("app.db", "drop table t", ends[1]))
			w.ok("guard undo")
			w.want(w.ok(sql("app.db", countRows, closeIt)), fmt.Sprintf(`\[\(%d,\)\]`, i+2))
		}
	})
}

func TestReplacedDatabaseComesBackWithItsJournal(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "python3")
	on(t, slices.Concat(observing, blind[:1]), func(t *testing.T, w *world) {
		for i, c := range []struct{ name, script string }{
			{"app.db", "mv old app.db"},
			{"app.db", "cp -p old app.db"},
			{"app.db", ": > app.db"},
			{"app.db", "rm app.db"},
			{"app.db", "mv app.db gone"},
			{"data", "mv old data"},
			{"data", "cp -p old data"},
			{"data", ": > data"},
			{"data", "rm data"},
		} {
			in := fmt.Sprintf("mkdir -p %d && cd %[1]d && ", i)
			w.Sh(in + sql("old", createTable, closeIt) + " && touch -d 2020-01-01 old")
			w.Sh(in + sql(c.name, createTable+";insert into t values(1)", crash))
			w.ok(in + c.script)
			// The next program finds a journal that does not fit, and starts another.
			w.Sh(in + fmt.Sprintf("rm %[1]s-wal %[1]s-shm; ", c.name) + sql(c.name, "pragma journal_mode=wal;create table u(x)", crash))
			w.ok("guard undo")
			if out := w.Run("sh", "-c", in+sql(c.name, countRows, closeIt)).Out; out != "[(1,)]\n" {
				t.Errorf("%s: %s", c.script, out)
			}
		}
	})
}

func TestAJournalByNameAloneIsAnOrdinaryFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Sh("echo plan > travel; echo diary > travel-journal")
	w.ok("echo edit 1<> travel")
	w.Sh("echo more >> travel-journal")
	w.ok("guard undo")
	w.want(w.Read("travel")+w.Read("travel-journal"), "^plan\ndiary\nmore\n$")
	w.want(w.ok("rm travel-journal"), "removed or emptied travel-journal")
}
