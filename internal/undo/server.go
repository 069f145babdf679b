package undo

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A database server changes many files of its data directory in each run, and they fit only each other.
// The record of the call that started it has them as they were before the run. Two things follow:
//
//   - Going back to before an earlier run also takes the files that only later runs have changed.
//   - Each run costs megabytes, since the server rewrites its log. So only the latest runs are kept.

// serverData returns the data directory of PostgreSQL, MySQL or MongoDB that dir is part of, or "".
func serverData(dir string) (top string) {
	const deepest = 2
	for range deepest + 1 {
		for _, marker := range [...]string{"PG_VERSION", "ibdata1", "WiredTiger"} {
			if exists(filepath.Join(dir, marker)) {
				top = dir // PostgreSQL has a PG_VERSION for each database too.
			}
		}
		dir = filepath.Dir(dir)
	}
	return top
}

// serverOf returns the process ID of the server that is running on a data directory, or 0.
func serverOf(data string) int {
	text, _ := fsys.Read(data + "/postmaster.pid")
	firstLine, _, _ := strings.Cut(text, "\n")
	if pid, _ := strconv.Atoi(firstLine); pid > 0 && unix.Kill(pid, 0) == nil {
		return pid
	}
	return cmp.Or(lockHolder(data+"/ibdata1"), lockHolder(data+"/WiredTiger.lock"))
}

// postgresMaps are the endings of a PostgreSQL table's visibility map and free space map. Like a journal, one that is
// newer than its table would be wrong about it. The server makes a missing one again.
var postgresMaps = [...]string{"_vm", "_fsm"}

// isSpareLog reports whether the file that was at origin, and is now at path, is a segment of PostgreSQL's log that
// only waits to be overwritten. The server makes one by renaming an old segment, whose first page then still has
// its old address. See XLogLongPageHeaderData and XLogFileName in src/include/access/xlog_internal.h.
func isSpareLog(origin, path string) bool {
	const addressAt, segmentSizeAt, headerSize = 8, 32, 40
	dir, name := split(origin)
	if !strings.HasSuffix(dir, "/pg_wal") {
		return false
	}
	var timeline, high, segment uint64
	header, _ := fsys.ReadUpTo(path, headerSize)
	if _, err := fmt.Sscanf(name, "%8X%8X%8X\n", &timeline, &high, &segment); err != nil || len(header) < headerSize {
		return false
	}
	address := binary.NativeEndian.Uint64([]byte(header[addressAt:]))
	segmentSize := binary.NativeEndian.Uint32([]byte(header[segmentSizeAt:]))
	return address < high<<32+segment*uint64(segmentSize)
}

// A serverRun is the part of a record that a database server has changed.
type serverRun struct {
	Dir   string `json:"dir"` // the data directory
	Files int    `json:"files"`
	Dirs  int    `json:"dirs"`
	Size  int64  `json:"size"`
}

// countServerRun adds an entry of a data directory to the totals of a server's run. newFile is false
// for a further entry of the same path.
func (v *review) countServerRun(e *entry, now fileStat, newFile bool) {
	dir, _ := split(e.path)
	data := v.serverData(dir)
	if data == "" || data != cmp.Or(v.server.Dir, data) {
		return
	}
	v.server.Dir = data
	switch {
	case e.isDir() && e.kind != moved:
		v.server.Dirs++
	case newFile:
		v.server.Files++
	}
	if e.hasBlob() {
		v.server.Size += e.size
	}
	// A script that removes or replaces the directory writes no file in place, and what it took is not thinned out.
	v.serverRan = v.serverRan || e.kind == opened && now.id == e.id
}

// serverData is [serverData], remembering the last answer, since a directory's files come one after another.
func (v *review) serverData(dir string) string {
	if dir != v.lastDir {
		v.lastDir, v.lastServerData = dir, serverData(dir)
	}
	return v.lastServerData
}

// thinServerRuns forgets the older runs of each server, and returns the disk space that this has freed.
// The list has the newest first.
func (s *Store) thinServerRuns(list []candidate) (freed int64) {
	const alwaysKept = 2 // The damage is often noticed only in the next run.
	runs, sizes := map[string]int{}, map[string]int64{}
	for i := range list {
		c := &list[i]
		data := c.Server.Dir
		if data == "" {
			continue
		}
		runs[data]++
		sizes[data] += c.Held + c.Chunked
		if runs[data] <= alwaysKept || sizes[data] <= s.spareCopies() {
			continue
		}
		if c.Files <= c.Server.Files && c.Dirs <= c.Server.Dirs {
			c.surplus = true
		} else if call, err := s.Call(c.id); err == nil {
			freed += call.forgetServerRun(&c.Summary)
		}
	}
	return freed
}

// forgetServerRun takes a server's run out of a record that has other files too, and out of its summary.
// It returns the disk space that this has freed.
func (c *Call) forgetServerRun(summary *Summary) (freed int64) {
	run := summary.Server
	inRun := func(path string) bool { return fsys.Within(path, run.Dir) }
	journal := c.appendHeader(nil)
	var forgotten []entry
	var examples []string
	stillNeeded := map[string]bool{} // A blob can be that of several names.
	for e := range c.entries {
		if inRun(e.path) {
			forgotten = append(forgotten, e)
			continue
		}
		journal, stillNeeded[e.blob()] = e.appendTo(journal), true
		if len(examples) < maxExamples && c.hasContent(&e) && !slices.Contains(examples, e.path) {
			examples = append(examples, e.path)
		}
	}
	if fsys.Write(c.file(journalName), journal, 0o600) != nil {
		return 0
	}
	for _, e := range forgotten {
		if e.hasBlob() && !stillNeeded[e.blob()] {
			_ = os.Remove(c.file(e.blob()))
			freed += removeChunks(c.file(e.blob())+chunkedSuffix, c.store.pool())
		}
	}
	held := sizeOfTree(c.dir)
	freed += summary.Held - held
	*summary = Summary{
		Files:    summary.Files - run.Files,
		Dirs:     summary.Dirs - run.Dirs,
		Size:     max(summary.Size-run.Size, 0),
		Examples: examples,
		Held:     held,
		Unique:   summary.Unique,
		Ended:    summary.Ended,
	}
	c.writeSummary(*summary)
	return freed
}

// addLaterRuns adds to the history of a server's run what later calls have done to its data directory.
func (h *history) addLaterRuns(c *Call) {
	h.serverDir = c.Summary().Server.Dir
	if h.serverDir == "" {
		return
	}
	calls, _ := c.store.Calls() // The store can be listed, since c was found in it.
	var later []*Call
	for other := range calls {
		if other.ID <= c.ID {
			break
		}
		later = append(later, other)
	}
	// A file that has been renamed has another path in each later record.
	origins := map[fileID]string{}
	for _, it := range h.byPath {
		origins[it.id] = it.path
	}
	for _, other := range slices.Backward(later) {
		for e := range other.entries {
			if fsys.Within(e.path, h.serverDir) && e.id.born <= c.started {
				e.path = cmp.Or(origins[e.id], e.path)
				origins[e.id] = e.path
				h.add(&e)
			}
		}
	}
}
