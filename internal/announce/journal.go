package announce

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"guard/internal/fsys"
)

// An entry announces one write. On disk it is its three fields, each ended by a NUL.
type entry struct {
	sequence int64 // the time in nanoseconds, or one more than the last entry's if the clock was set back
	path     string
	temp     string // "" if there was no sandbox to mask it in
}

// lifetime is how long an entry matters: a supervisor that searched its project before the write
// has started its command by then.
const lifetime = 5 * time.Minute

// Journal returns the path of the journal, which supervisors watch. It is replaced by a rename.
func Journal(state string) string { return filepath.Join(state, "writes") }

// readJournal returns the entries that have not expired, oldest first.
func readJournal(state string) []entry {
	content, _ := fsys.Read(Journal(state))
	oldest := time.Now().Add(-lifetime).UnixNano()
	var entries []entry
	for fields := strings.Split(content, "\x00"); len(fields) > 3; fields = fields[3:] {
		sequence, err := strconv.ParseInt(fields[0], 10, 64)
		if err == nil && sequence > oldest {
			entries = append(entries, entry{sequence: sequence, path: fields[1], temp: fields[2]})
		}
	}
	return entries
}

// addToJournal adds an entry in place of any earlier one for the same path, and returns its sequence number.
func addToJournal(state, path, temp string) (int64, error) {
	added := entry{sequence: time.Now().UnixNano(), path: path, temp: temp}
	entries := readJournal(state)
	if len(entries) > 0 {
		added.sequence = max(added.sequence, entries[len(entries)-1].sequence+1)
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.path == path })
	var data []byte
	for _, e := range append(entries, added) {
		data = fmt.Appendf(data, "%d\x00%s\x00%s\x00", e.sequence, e.path, e.temp)
	}
	return added.sequence, fsys.WriteCache(Journal(state), data)
}
