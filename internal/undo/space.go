package undo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// This file keeps the store within its limits, and out of the way of a disk that is filling up.

const (
	blockSize      = 4 << 10
	recordOverhead = 3 * blockSize // a record's directory, journal and summary

	usageName = "usage"
	tidyEvery = time.Hour
)

func onDisk(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// spare returns how many bytes the store's disk has free beyond the reserve that the store leaves to others,
// which is a tenth of the disk, up to 1 GB. It is negative if the disk is nearly full, or nearly out of inodes.
func (s *Store) spare() int64 {
	var disk unix.Statfs_t
	if unix.Statfs(filepath.Dir(s.dir), &disk) != nil || disk.Blocks == 0 {
		return math.MaxInt64 // If the store cannot be written, the attempt says why.
	}
	if disk.Ffree < min(disk.Files/10, 10_000) {
		return -1
	}
	unit := int64(disk.Bsize) //nolint:unconvert // The type differs between systems.
	return int64(disk.Bavail)*unit - min(int64(disk.Blocks)*unit/10, 1<<30)
}

// space is what a recorder last saw of the disk.
type space struct {
	spare  int64
	held   int64 // the recorder's own use at that time
	checks int   // how many files it may keep before it looks again
}

var errDiskFull = errors.New("the disk is nearly full")

// checkRoom returns an error unless the record may grow by a file of that size.
func (r *Recorder) checkRoom(size int64) error {
	const filesPerLook = 256
	if r.held+size > r.store.MaxSize {
		return fmt.Errorf("the call destroyed more than the %s that guard keeps", FormatSize(r.store.MaxSize))
	}
	r.space.checks--
	if r.space.checks < 0 || r.held-r.space.held+size > r.space.spare {
		r.space = space{spare: r.store.spare(), held: r.held, checks: filesPerLook}
	}
	if r.held-r.space.held+size > r.space.spare {
		return errDiskFull
	}
	return nil
}

// GiveWay frees space if the disk is nearly full: first from earlier calls, and then from the recorder's own.
// It returns how long the disk will last at the speed of a fast writer, after which it should be called again.
func (r *Recorder) GiveWay() (again time.Duration) {
	const bytesPerMillisecond = 2 << 20
	spare := r.store.spare()
	if spare < 0 {
		r.store.tidy()
		spare = r.store.spare()
	}
	if spare < 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.abandon()
	}
	return time.Duration(min(max(spare/bytesPerMillisecond, 100), 60_000)) * time.Millisecond
}

// abandon drops the recorder's own record, and counts its files as not kept.
func (r *Recorder) abandon() {
	if r.call.ID == "" || r.closed {
		return
	}
	for e := range r.call.entries {
		if e.hasBlob() && !e.has(routine) {
			r.noteMiss(miss{fileStat: e.fileStat, path: e.path, cause: errDiskFull})
		}
	}
	_ = r.call.Drop()
	r.detach()
	r.call.ID, r.held, r.space = "", 0, space{}
	r.closed = true // A later copy would not be of the file as it was before the call.
}

func (r *Recorder) detach() {
	unix.Close(r.dirFD)
	unix.Close(r.journalFD)
}

// A usage is what the store last knew of its size. It spares most calls from reading every record.
type usage struct {
	used      int64
	tidied    time.Time // the zero value if nothing is known
	afterTidy int64     // what was used then
}

func (s *Store) usage() usage {
	text, _ := fsys.Read(filepath.Join(s.dir, usageName))
	var fields [3]int64
	if !parseFields(text, fields[:]) {
		return usage{}
	}
	return usage{used: fields[0], tidied: time.Unix(fields[1], 0), afterTidy: fields[2]}
}

func (s *Store) setUsage(u usage) {
	text := appendFields(nil, []int64{u.used, u.tidied.Unix(), u.afterTidy})
	_ = os.WriteFile(filepath.Join(s.dir, usageName), text, 0o600) // Without the file, the next call counts again.
}

// account adds to the store's known size, and tidies the store if it is too large or has not been tidied for a while.
func (s *Store) account(added int64) {
	u := s.usage()
	if u.tidied.IsZero() && !fsys.IsDir(s.dir) {
		return
	}
	u.used += added
	if u.used > s.MaxSize || time.Since(u.tidied).Abs() > tidyEvery {
		s.tidy()
		return
	}
	if added != 0 { // If two calls do this at once, one addition is lost until the next tidy.
		u.afterTidy = min(u.afterTidy, u.used)
		s.setUsage(u)
	}
}

// A candidate is a record that tidy can remove.
type candidate struct {
	Summary
	id      string
	surplus bool // it has to go, whatever the store's size
}

// spareCopies returns the space for large records of which git has everything. Each switch of branches leaves one.
func (s Settings) spareCopies() int64 { return max(s.MaxSize/128, 16<<20) }

// markSurplus marks the records that are too old, and the spare copies that do not fit. The list has the newest first.
func (s *Store) markSurplus(list []candidate) {
	const smallRecord = 256 << 10 // Removing these would gain little.
	var inGit, routine int64
	for i := range list {
		c := &list[i]
		size := c.Held + c.Chunked
		exceeds := func(total *int64, limit int64) bool {
			isLatest := *total == 0
			*total += size
			return !isLatest && *total > limit
		}
		switch {
		case time.Since(timeOfID(c.id)) > s.MaxAge:
			c.surplus = true
		case c.Unique || c.Server.Dir != "":
		case c.Routine:
			c.surplus = exceeds(&routine, s.spareCopies()/4)
		case size > smallRecord:
			c.surplus = exceeds(&inGit, s.spareCopies())
		}
	}
}

// tidy removes what is surplus, and then as much as it takes to fit the size limit and the disk.
// What git also has goes first, and otherwise the oldest.
func (s *Store) tidy() {
	candidates, used := s.candidates()
	used += s.sweepPool()
	s.markSurplus(candidates)
	used -= s.thinServerRuns(candidates)
	rank := func(c candidate) int {
		switch {
		case c.surplus:
			return 0
		case !c.Unique:
			return 1
		}
		return 2
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.id, b.id)) })
	target := s.MaxSize
	if used > target {
		target -= target / 10 // This leaves room, so that the next call does not have to tidy again.
	}
	for i, c := range candidates {
		// The latest record is the one that is most likely to be wanted, so it may use all of the limit.
		tooLarge := used > target && (i < len(candidates)-1 || used > s.MaxSize)
		if !c.surplus && !tooLarge && s.spare() >= 0 {
			break
		}
		freed, _ := s.drop(c.id) // What could not be removed is counted again by the next tidy.
		used -= c.Held + freed
	}
	if fsys.IsDir(s.dir) {
		_ = fsys.Prune(filepath.Join(s.dir, sessionsName), s.MaxAge)
		s.setUsage(usage{used: used, tidied: time.Now(), afterTidy: used})
	}
}

// candidates lists the records that are not in use, newest first. It also returns the size of all records.
func (s *Store) candidates() (list []candidate, used int64) {
	ids, _ := s.ids()
	for _, id := range ids {
		dir, age := filepath.Join(s.dir, id), time.Since(timeOfID(id))
		call, err := s.Call(id)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoHeader) {
			if age > time.Minute { // It is not being begun, so it was left by a kill.
				_, _ = s.drop(id)
			}
			continue
		}
		busy := inUse(dir)
		var summary Summary
		settled := false
		if err == nil {
			summary, settled = call.storedSummary()
			isAbandoned := !busy && call.Undoes == "" && age > tidyEvery
			if !settled && isAbandoned {
				summary, settled = call.settleLate(), true
			}
		}
		if !settled {
			summary = Summary{Held: sizeOfTree(dir), Unique: true}
		}
		used += summary.Held
		if !busy {
			list = append(list, candidate{Summary: summary, id: id})
		}
	}
	return list, used
}

// sizeOfTree returns the disk space of a record, without its chunks, which count as the pool's.
func sizeOfTree(dir string) int64 {
	st, _ := lstat(dir)
	size := onDisk(st.size)
	files, _ := fsys.List(dir, -1)
	for _, file := range files {
		st, _ := lstat(dir + "/" + file.Name())
		size += onDisk(st.size)
	}
	return size
}
