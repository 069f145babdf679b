package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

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

const sqliteMagic = "SQLite format 3\x00"

// isDatabase reports whether the file at path is a database, by its name or, whatever it is called, by its content.
func isDatabase(path string) bool {
	if databaseOf(path) == path {
		return true
	}
	start, _ := fsys.ReadUpTo(path, int64(len(sqliteMagic)))
	return strings.HasPrefix(start, sqliteMagic)
}

// isJournal reports whether path is a database's journal, and not just a name such as travel-journal.
func isJournal(path string) bool {
	database := databaseOf(path)
	return database != "" && database != path && isDatabase(database)
}

// mayHaveJournal is [isDatabase] for a file of a known size. Every removed file is asked about, and most need not
// be read: a SQLite database is a whole number of pages.
func mayHaveJournal(path string, size int64) bool {
	const smallestPage = 512
	return databaseOf(path) == path || size > 0 && size%smallestPage == 0 && isDatabase(path)
}

// wasDatabase is [isDatabase] for what an entry kept.
func (e *entry) wasDatabase() bool {
	if databaseOf(e.path) == e.path {
		return true
	}
	content, _, err := e.call.content(e)
	if err != nil {
		return false
	}
	defer content.Close()
	start := make([]byte, len(sqliteMagic))
	_, _ = io.ReadFull(content, start) // A shorter file is no database.
	return string(start) == sqliteMagic
}

// databaseFiles lists the paths of a database and of the journals that it may have.
func databaseFiles(database string) []string {
	paths := []string{database}
	for _, ending := range journalEndings {
		paths = append(paths, database+ending)
	}
	return paths
}

// lockHolder returns the ID of a process that has an fcntl lock on the file at path, or 0.
// If the process is not known, as in another container, it returns -1.
func lockHolder(path string) int {
	if !fsys.IsFile(path) {
		return 0
	}
	fd, err := fsys.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(uintptr(fd), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK {
		return 0
	}
	return cmp.Or(int(lock.Pid), -1)
}

// openDatabases finds the databases that a program is using. Its memory and its journal fit only the present files,
// so bringing back earlier ones under it would corrupt the database.
//
// It has the server of each directory that has been asked about, or 0, as it was before the restore changed anything.
type openDatabases map[string]int

// check returns an error if the file at path is part of a database that is in use.
func (servers openDatabases) check(path string) error {
	dir, _ := split(path)
	pid, known := servers[dir]
	if !known {
		if data := serverData(dir); data != "" {
			pid = serverOf(data)
		}
		servers[dir] = pid
	}
	if pid == 0 {
		pid = lockHolder(cmp.Or(databaseOf(path), path))
	}
	switch {
	case pid > 0:
		return fmt.Errorf("process %d is using this database: stop it first, or use --to", pid)
	case pid < 0:
		return errors.New("a process is using this database: stop it first, or use --to")
	}
	return nil
}
