package undo

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"guard/internal/fsys"
)

// A journal is text. Its first line is journalMagic and the version, and its second describes the call.
// Each further line is an entry. Numbers are decimal, and strings are quoted as in Go, so any bytes can be a name:
//
//	guard-undo 1
//	START "PROJECT" "DIR" "SESSION" "COMMAND" "UNDOES"
//	KIND FLAGS MODE UID GID SIZE MTIME CTIME DEV INO BORN "PATH" "FROM" "TO"
//
// An entry is written with its newline in front, so that it never joins a line that was cut short.
const (
	journalMagic   = "guard-undo"
	journalVersion = 1
	journalName    = "journal"

	// maxLine holds three paths of which every byte needs an escape.
	maxLine = 16 * fsys.MaxPath
)

// A kind says what a call was about to do to a path. The values are stored.
type kind int64

const (
	removed   kind = 1 // unlink or rmdir
	replaced  kind = 2 // another file was renamed over it
	truncated kind = 3 // it was emptied, or cut to another length
	opened    kind = 4 // it was opened for writing
	moved     kind = 5 // it was renamed, and nothing was kept
	suspected kind = 6 // it is part of a snapshot
)

// inPlace reports whether the file may have been written without being emptied first, as a database is.
func (k kind) inPlace() bool { return k == opened || k == suspected }

// flags say more about an entry. The values are stored.
type flags int64

const (
	// secret content goes back only to its own path, and is never shown.
	secret flags = 1 << iota
	// routine marks a tool's own bookkeeping, such as git's index, and what is probably build output.
	// A call that changed nothing else destroyed nothing.
	routine
	// linked means that the blob is the file itself, not a copy.
	linked
	// carrier marks the move of a directory that the call made. It only tells where the files in it went.
	carrier
	// shared means that the file had another name, so removing this one lost nothing.
	shared
)

// An entry is one file, symlink or directory as it was before a call.
type entry struct {
	kind  kind
	flags flags
	fileStat
	path string // where it was when the call began
	from string // for a move: where it was just before
	to   string // for a move: its new path; for a symlink: its target

	call *Call // the record that it was read from
}

func (e *entry) has(f flags) bool { return e.flags&f != 0 }

// hasBlob reports whether the entry's content is kept in a file of its own.
func (e *entry) hasBlob() bool { return e.kind != moved && e.isRegular() }

// blob returns the name of the entry's content. The names of one file share it.
func (e *entry) blob() string {
	name := make([]byte, 0, 64)
	for _, n := range [...]uint64{e.id.ino, e.id.dev, uint64(e.id.born), uint64(e.mtime)} {
		name = append(strconv.AppendUint(name, n, 36), '-')
	}
	return string(name[:len(name)-1])
}

func (e *entry) appendTo(line []byte) []byte {
	return appendFields(append(line, '\n'), []int64{
		int64(e.kind), int64(e.flags), int64(e.mode), int64(e.uid), int64(e.gid), e.size, e.mtime, e.ctime,
		int64(e.id.dev), int64(e.id.ino), e.id.born,
	}, e.path, e.from, e.to)
}

func parseEntry(line string) (e entry, ok bool) {
	var n [11]int64
	if !parseFields(line, n[:], &e.path, &e.from, &e.to) {
		return e, false
	}
	e.kind, e.flags = kind(n[0]), flags(n[1])
	e.fileStat = fileStat{
		mode: uint32(n[2]), uid: uint32(n[3]), gid: uint32(n[4]), size: n[5], mtime: n[6], ctime: n[7],
		id: fileID{dev: uint64(n[8]), ino: uint64(n[9]), born: n[10]},
	}
	if e.kind == moved {
		return e, isCleanPath(e.path) && isCleanPath(e.from) && isCleanPath(e.to)
	}
	return e, e.kind >= removed && e.kind <= suspected && isCleanPath(e.path)
}

func isCleanPath(path string) bool {
	return len(path) > 1 && path[0] == '/' && filepath.Clean(path) == path
}

func appendFields(line []byte, numbers []int64, texts ...string) []byte {
	for _, n := range numbers {
		line = append(strconv.AppendInt(line, n, 10), ' ')
	}
	for _, text := range texts {
		if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
			line = strconv.AppendQuote(line, text)
		} else { // This is the usual case, and several times faster.
			line = append(append(append(line, '"'), text...), '"')
		}
		line = append(line, ' ')
	}
	return line[:len(line)-1]
}

// parseFields reads what appendFields wrote. It reports whether the line has exactly those fields.
func parseFields(line string, numbers []int64, texts ...*string) bool {
	for i := range numbers {
		field, rest, _ := strings.Cut(line, " ")
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return false
		}
		numbers[i], line = n, rest
	}
	for _, text := range texts {
		quoted, err := strconv.QuotedPrefix(line)
		if err != nil {
			return false
		}
		*text, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it.
		line = strings.TrimPrefix(line[len(quoted):], " ")
	}
	return line == ""
}

// appendHeader appends the first two lines of the call's journal.
func (c *Call) appendHeader(text []byte) []byte {
	text = fmt.Appendf(text, "%s %d\n", journalMagic, journalVersion)
	return appendFields(text, []int64{c.started}, c.Project, c.Dir, c.Session, c.Command, c.Undoes)
}

var (
	errNoHeader = errors.New("its record is incomplete")
	errNewer    = errors.New("it was kept by a newer guard\nupgrade guard to bring it back")
)

// readJournal fills in c from a journal's header, and returns the entries, which can be read once.
func (c *Call) readJournal(file io.Reader) (iter.Seq[entry], error) {
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	lines.Scan()
	version, err := strconv.Atoi(strings.TrimPrefix(lines.Text(), journalMagic+" "))
	if err == nil && version > journalVersion {
		return nil, errNewer
	}
	var started [1]int64
	lines.Scan()
	if err != nil || !parseFields(lines.Text(), started[:], &c.Project, &c.Dir, &c.Session, &c.Command, &c.Undoes) {
		return nil, errNoHeader
	}
	c.started = started[0]
	return func(yield func(entry) bool) {
		for lines.Scan() {
			if e, ok := parseEntry(lines.Text()); ok && !yield(e) {
				return
			}
		}
	}, nil
}
