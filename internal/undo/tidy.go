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

// account adds to the store's known size, and tidies the store if it is too large or has not been tidied for a while.
// That spares most calls from reading every record.
func (s *Store) account(added int64) {
	used, tidied := s.usage()
	if tidied.IsZero() && !fsys.IsDir(s.dir) {
		return
	}
	if used+added > s.MaxSize || time.Since(tidied).Abs() > tidyEvery {
		s.tidy()
		return
	}
	if added != 0 { // If two calls do this at once, one addition is lost until the next tidy.
		s.setUsage(used+added, tidied)
	}
}

func (s *Store) usage() (used int64, tidied time.Time) {
	text, _ := fsys.Read(filepath.Join(s.dir, usageName))
	var fields [2]int64
	if !parseFields(text, fields[:]) {
		return 0, time.Time{}
	}
	return fields[0], time.Unix(fields[1], 0)
}

func (s *Store) setUsage(used int64, tidied time.Time) {
	// Without the file, the next call counts again.
	_ = os.WriteFile(filepath.Join(s.dir, usageName), appendFields(nil, []int64{used, tidied.Unix()}), 0o600)
}

// A candidate is something that tidy can remove.
type candidate struct {
	dir    string
	time   time.Time
	held   int64
	unique bool // it holds the only copy of something
}

// tidy removes what is too old, and then as much as it takes to fit the size limit and the disk.
// What git or the file system also has goes first, and otherwise the oldest.
func (s *Store) tidy() {
	candidates, used := s.candidates()
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		if a.unique != b.unique {
			if a.unique {
				return 1
			}
			return -1
		}
		return a.time.Compare(b.time)
	})
	target := s.MaxSize
	if used > target {
		target -= target / 10 // This leaves room, so that the next call does not have to tidy again.
	}
	for i, c := range candidates {
		// The latest record is the one that is most likely to be wanted, so it may use all of the limit.
		tooLarge := used > target && (i < len(candidates)-1 || used > s.MaxSize)
		if time.Since(c.time) > s.MaxAge || tooLarge || s.spare() < 0 {
			_ = dropRecord(c.dir)
			used -= c.held
		}
	}
	if fsys.IsDir(s.dir) {
		_ = fsys.Prune(filepath.Join(s.dir, sessionsName), s.MaxAge)
		s.setUsage(used, time.Now())
	}
}

// candidates lists the records that are not in use, and the chunks. It also returns the size of the whole store.
func (s *Store) candidates() (list []candidate, used int64) {
	ids, _ := s.ids()
	for _, id := range ids {
		c := candidate{dir: filepath.Join(s.dir, id), time: timeOfID(id), unique: true}
		call, err := s.Call(id)
		busy := inUse(c.dir)
		switch {
		case err == nil:
			summary, settled := call.storedSummary()
			if !settled && !busy && call.Undoes == "" && time.Since(c.time) > tidyEvery {
				summary, settled = call.settleLate(), true
			}
			c.held, c.unique = summary.Held, summary.Unique || !settled
			if !settled {
				c.held = sizeOfTree(c.dir)
			}
		case errors.Is(err, errNewer):
			c.held = sizeOfTree(c.dir)
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, errNoHeader):
			if time.Since(c.time) > time.Minute { // It is not being begun, so it was left by a kill.
				_ = dropRecord(c.dir)
			}
			continue
		}
		used += c.held
		if !busy {
			list = append(list, c)
		}
	}
	files, _ := fsys.List(filepath.Join(s.dir, chunksName), -1)
	for _, file := range files {
		dir := filepath.Join(s.dir, chunksName, file.Name())
		if st, err := lstat(dir); err == nil {
			c := candidate{dir: dir, time: time.Unix(0, st.mtime), held: sizeOfTree(dir)}
			list, used = append(list, c), used+c.held
		}
	}
	return list, used
}

// sizeOfTree returns the disk space below dir. A chunk that is shared counts in part.
func sizeOfTree(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		st, _ := lstat(path)
		size += onDisk(st.size) / int64(cmp.Or(st.links, 1))
		return nil
	})
	return size
}
