package undo_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// storeKB returns the size of the store, once the supervisors have compacted it.
func (w *world) storeKB() int {
	w.t.Helper()
	testenv.Eventually(w.t, "the store is compacted", func() bool {
		queued, _ := os.ReadDir(w.Path("~/.local/state/guard/undo/to-compact"))
		return len(queued) == 0
	})
	size, _, _ := strings.Cut(w.Sh("du -sk ~/.local/state/guard/undo 2> /dev/null; true"), "\t")
	kilobytes, err := strconv.Atoi(size)
	if err != nil {
		w.t.Fatal(err)
	}
	return kilobytes
}

func (w *world) wantStoreBelow(kilobytes int, after string) {
	w.t.Helper()
	if size := w.storeKB(); size >= kilobytes {
		w.t.Fatalf("after %s the store has %d KB, want less than %d", after, size, kilobytes)
	}
}

// ids lists the calls, newest first.
func (w *world) ids() []string {
	return strings.Fields(w.Sh(`guard undo --list --json | cut -d'"' -f4`))
}

func TestLargeFileCostsOnlyWhatChanges(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Sh("head -c 1000000 /dev/urandom > data.bin; seq 400000 >> data.bin") // 1 MB that cannot shrink, and 2.7 that can
	w.ok("exec 3<> data.bin")
	w.wantStoreBelow(50, "opening the file")

	var versions []tree
	for i, script := range []string{
		"echo one | dd of=data.bin conv=notrunc status=none",
		"echo two | dd of=data.bin conv=notrunc status=none seek=4000",
		"cp data.bin new && echo three >> new && mv new data.bin",
		"mv data.bin old && cp old data.bin && echo four >> data.bin && rm old",
	} {
		versions = append(versions, w.tree("."))
		w.ok(script)
		w.wantStoreBelow(2200+i*150, script)
	}
	ids := w.ids()
	w.Sh("guard undo --drop " + ids[3]) // The first record wrote the chunks that the others share.
	for i, id := range ids[:3] {
		w.ok("guard undo " + id)
		w.hasAgain(".", versions[3-i])
	}
	w.storeKB()
	w.Sh("guard undo --drop " + strings.Join(w.ids(), " "))
	w.wantStoreBelow(50, "dropping each call")
}

func TestDamagedChunkIsNotRestored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Sh("seq 100000 > list")
	w.ok("echo new > list")
	w.storeKB()
	w.Sh("truncate -s 1000 ~/.local/state/guard/undo/*/*.z/3")
	w.want(w.Confined("guard undo").Out, "list: its copy is incomplete")
	w.want(w.Read("list"), "^new\n$")
}

func TestRepackingKeepsOnlyWhatGitLoses(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	const commit = "head -c 500000 /dev/urandom > %[1]s && git add %[1]s && git commit -qm %[1]s"
	w.Sh(fmt.Sprintf(commit, "packed") + " && git gc -q && " + fmt.Sprintf(commit, "loose"))
	w.ok("git gc -q")
	w.wantStoreBelow(100, "git gc")

	w.Sh("git checkout -qb side && " + fmt.Sprintf(commit, "only-here") + " && git repack -qd && git checkout -q -")
	w.ok("git branch -qD side; git reflog expire --expire=now --all; git gc -q --prune=now")
	w.wantStoreBelow(700, "pruning a branch")
	w.ok("guard undo")
	w.want(w.Sh("git fsck --no-dangling && git cat-file -s side:only-here"), "^500000\n$")
}

func TestCopiesOfWhatGitHasDoNotPileUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.repository()
	w.ok("rm notes.txt")
	// Small files are not compacted, and each takes a whole block.
	w.Sh(`mkdir many && (cd many && head -c 6000000 /dev/zero | split -b 12000) && git add many && git commit -qm many`)
	for range 5 {
		w.ok("rm -r many && git checkout -q many && echo x > many/xaa")
		w.Sh("git checkout -q many")
	}
	testenv.Eventually(t, "the older copies are dropped", func() bool { return w.storeKB() < 20_000 })
	w.ok("guard undo notes.txt")
}

func TestDatabaseInUseIsLeftAlone(t *testing.T) {
	t.Parallel()
	testenv.NeedPrograms(t, "python3")
	w := newWorld(t, observing[0])
	const connect = `import sqlite3; db = sqlite3.connect("app.db", isolation_level=None); `
	w.Run("python3", "-c", connect+`db.executescript("pragma journal_mode=wal; create table t(x)"); db.close()`)
	w.Write("notes.txt", "notes\n")
	w.ok(`rm notes.txt; python3 -c '` + connect + `db.execute("drop table t"); db.close()'`)

	server := w.Command("python3", "-c", connect+`db.execute("create table u(x)"); print(flush=True); input()`)
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = bufio.NewReader(stdout).ReadString('\n')
	id := w.ids()[0]
	w.want(w.Confined("guard undo").Out, `(?s)Brought back 1 file.*notes.txt.*app.db: process \d+ is using this database`)
	stdin.Close()
	_ = server.Wait()
	w.ok("guard undo " + id)
	w.want(w.Run("python3", "-c", connect+`print(db.execute("select name from sqlite_master").fetchall())`).Out, `^\[\('t',\)\]`)
}

// The server is a script that writes in place: a large log in each run, and one table.
func TestServersLatestRunsComeBackWhole(t *testing.T) {
	t.Parallel()
	w := newWorld(t, observing[0])
	w.Sh("mkdir -p pg/base; echo 17 > pg/PG_VERSION; echo 0 | tee notes.txt pg/base/1 pg/base/2 pg/base/3 pg/base/4 pg/base/5")
	const writeLog = "head -c 4500000 /dev/urandom 1<> pg/log"
	w.Sh(writeLog)
	var before []tree
	for run := 1; run <= 5; run++ {
		before = append(before, w.tree("pg"))
		script := fmt.Sprintf("%s; echo x 1<> pg/base/%d", writeLog, run)
		if run == 2 {
			script += "; rm notes.txt"
		}
		w.ok(script)
		w.storeKB()
	}
	testenv.Eventually(t, "the first two runs are forgotten", func() bool { return w.storeKB() < 16_000 }) // Three fit.
	ids := w.ids()
	w.Write("pg/base/4_vm", "newer than the table")
	w.ok("guard undo " + ids[2])
	if differences := before[2].missing(w.tree("pg")); len(differences) > 0 {
		t.Errorf("after going back three runs: %v", differences)
	}
	w.want(w.ok("guard undo "+ids[3]), `Brought back 1 file .*\n +notes.txt\n$`)

	w.Write("pg/postmaster.pid", w.Sh("echo $$")) // That process has ended.
	w.ok("guard undo " + ids[1])
	w.want(w.Confined("echo $$ > pg/postmaster.pid; guard undo "+ids[0]).Out, `process \d+ is using this database`)
}

func TestPostgresComesBackFromBeforeTwoRuns(t *testing.T) {
	t.Parallel()
	bin, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	testenv.Need(t, len(bin) > 0, "PostgreSQL's server")
	w := newWorld(t, observing[0])
	run := func(statements string) string {
		return fmt.Sprintf("printf '%s' | %s/postgres --single -F -c min_wal_size=8 -D pg postgres 2>&1", statements, bin[0])
	}
	const fill = `insert into t select generate_series(1, 20000)\ncheckpoint\n`
	w.Sh(bin[0] + "/initdb -N -A trust --wal-segsize=1 -D pg")
	w.Sh(run(`create table t(x int)\n` + fill + fill + fill)) // This leaves spare segments of the log.
	log := w.tree("pg/pg_wal")
	w.ok(run(fill + `drop table t\n`))
	written := len(w.tree("pg/pg_wal").missing(log))
	w.ok(run(`create table u(x int)\nvacuum\n`))
	kept := strings.Count(w.Sh("grep '^4 .*/pg_wal/' ~/.local/state/guard/undo/"+w.ids()[1]+"/journal"), "\n")
	if kept >= written {
		t.Errorf("%d segments of the log are kept, though some of the %d that changed were spare", kept, written)
	}
	w.ok("guard undo " + w.ids()[1])
	w.want(w.Sh(run(`select count(*) from t\nselect * from u\n`)), `(?s)count = "60000".*"u" does not exist`)
}
