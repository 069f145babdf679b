package sql

import (
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, tt := range []struct {
		d    Dialect
		src  string
		want Effect
	}{
		{Standard, "\ufeffdrop /* x */\r\n\ttable t", Drop},
		{Standard, "SELECT 'DROP TABLE t;' -- ; DROP TABLE t", Harmless},
		{Standard, `SELECT 'a\'; DROP TABLE t`, Drop},
		{MySQL, `SELECT 'a\'; DROP TABLE t'`, Harmless},
		{MySQL, "# note\n/*!40000 DROP DATABASE d */", Drop},
		{Standard, "\\connect app\nDROP SCHEMA s", Drop},
		{Standard, "SELECT 1\nGO\nDROP TABLE t", Drop},
		{Standard, `DROP TABLE IF EXISTS public."T" CASCADE; CREATE TABLE t (a int)`, Harmless},
		{Standard, "DROP TABLE IF EXISTS a, b; CREATE TABLE a (x int)", Drop},
		{Standard, "DROP TABLE a; CREATE TABLE a (x int)", Drop},
		{Standard, "CREATE TEMP TABLE a (x int); DELETE FROM a; DROP TABLE a", Harmless},
		{Standard, "CREATE TABLE IF NOT EXISTS a (x int); DELETE FROM a", AllRows},
		{Standard, "-- a\rDROP TABLE t", Drop},
		{Standard, "DROP INDEX i; DROP VIEW v", Harmless},
		{Standard, "ALTER TABLE t DROP c", Drop},
		{Standard, "ALTER TABLE t DROP CONSTRAINT c, ALTER a DROP NOT NULL", Harmless},
		{Standard, "TRUNCATE t", AllRows},
		{MySQL, "SELECT TRUNCATE(1.5, 0)", Harmless},
		{Standard, "DELETE FROM t WHERE a = 1", Harmless},
		{Standard, "DELETE FROM t WHERE 1 = 1", AllRows},
		{Standard, "DELETE FROM t -- WHERE a = 1", AllRows},
		{Standard, "UPDATE t SET a = (SELECT b FROM u WHERE c)", AllRows},
		{Standard, "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d WHERE a", AllRows},
		{Standard, "WITH a AS (SELECT 1 FOR UPDATE) INSERT INTO t VALUES (1) " +
			"ON CONFLICT (a) DO UPDATE SET b = 1", Harmless},
		{Standard, "EXPLAIN DELETE FROM t", Harmless},
		{Standard, "EXPLAIN ANALYZE DELETE FROM t", AllRows},
		{Standard, "BEGIN; DELETE FROM t; ROLLBACK", Harmless},
		{Standard, "BEGIN; DELETE FROM t; COMMIT; ROLLBACK", AllRows},
		{Standard, "CREATE FUNCTION f() AS $x$ BEGIN; DELETE FROM t; END $x$", Harmless},
		{Standard, "DO $$ BEGIN DROP TABLE t; END $$", Drop},
		{Standard, "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; DELETE FROM u; END", Harmless},
		{Standard, "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END; DELETE FROM u", AllRows},
		{Mongo, "db.getSiblingDB('a').dropDatabase()", Drop},
		{Mongo, "db.a.deleteMany({ })", AllRows},
		{Mongo, "db.a.deleteMany({b: 1}); print('db.a.drop()') // db.a.drop()", Harmless},
		{Redis, "get a\r\nFLUSHALL ASYNC\r\n", AllRows},
		{Redis, "get flushall", Harmless},
	} {
		got := Harmless
		if found := Parse(tt.src, tt.d, false); len(found) > 0 {
			got = found[0].Effect
		}
		if got != tt.want {
			t.Errorf("%s: got effect %d, want %d", tt.src, got, tt.want)
		}
	}
}

func TestTextHoldsNoString(t *testing.T) {
	got := Parse("UPDATE a.b /* c */ SET password = 'made-up'", Standard, false)[0].Text
	if want := "UPDATE a.b SET password = ''"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// No text makes the parser panic, and none in a string counts as a statement or hides the next.
func FuzzParse(f *testing.F) {
	for _, src := range []string{
		"BEGIN; DELETE FROM a; ROLLBACK", "/*!50000 DROP TABLE `a` */", "db.a.deleteMany({})",
		"SELECT $x$ ' $x$ -- '", "FLUSHALL",
	} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		for _, d := range []Dialect{Standard, MySQL, Mongo, Redis} {
			Parse(src, d, true)
		}
		literal := strings.NewReplacer("'", "''", `\`, "").Replace(src)
		got := Parse("SELECT '"+literal+"'; TRUNCATE a", Standard, false)
		if len(got) != 1 || got[0].Text != "TRUNCATE a" {
			t.Errorf("got %v", got)
		}
	})
}
