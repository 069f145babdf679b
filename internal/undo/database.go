package undo

import (
	"path/filepath"
	"strings"

	"guard/internal/fsys"
	"guard/internal/generated"
)

// A SQLite or DuckDB database is one file, and beside it a journal of changes that are not yet in that file.
// A journal only fits the version of the database that it was written for, and another's would corrupt it.
// So they are kept together, and come back together. See https://sqlite.org/howtocorrupt.html, section 1.4.
var journalEndings = [...]string{"-wal", "-journal", "-shm", ".wal"}

// databaseOf returns the database that the file at path is, or is a journal of, by its name. Otherwise it returns "".
func databaseOf(path string) string {
	for _, ending := range journalEndings {
		if database, found := strings.CutSuffix(path, ending); found && isCleanPath(database) {
			return database
		}
	}
	if generated.Data(path[strings.LastIndexByte(path, '/')+1:]) && filepath.Ext(path) != ".sql" {
		return path
	}
	return ""
}

// startsLikeSQLite reports whether the file at path is a SQLite database, whatever it is called.
func startsLikeSQLite(path string) bool {
	const magic = "SQLite format 3\x00"
	start, _ := fsys.ReadUpTo(path, int64(len(magic)))
	return strings.HasPrefix(start, magic)
}

// databaseFiles lists the paths of a database and of the journals that it may have.
func databaseFiles(database string) []string {
	paths := []string{database}
	for _, ending := range journalEndings {
		paths = append(paths, database+ending)
	}
	return paths
}

// inServerData reports whether dir is part of the data directory of PostgreSQL, MySQL or MongoDB.
// Such a server removes files of its own on every start.
func inServerData(dir string) bool {
	const deepest = 2
	for range deepest + 1 {
		for _, marker := range [...]string{"PG_VERSION", "ibdata1", "WiredTiger"} {
			if exists(filepath.Join(dir, marker)) {
				return true
			}
		}
		dir = filepath.Dir(dir)
	}
	return false
}
