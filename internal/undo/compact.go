package undo

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
)

// A command waits while a file is kept, so that is done in the quickest way, by a link or a plain copy.
// This file makes large blobs smaller afterwards, when nobody is waiting.

const (
	// queueName is a directory with an empty file for each record that may have blobs to compact.
	queueName = "to-compact"

	// A blob of up to compactAbove bytes would gain too little, since its chunks need a directory.
	compactAbove = 16 << 10
	// A record of more than massRemoval bytes keeps its links, which cost no time, rather than have them all read.
	massRemoval = 256 << 20
)

// isCompactable reports whether an entry's blob is worth turning into chunks.
// A secret shares nothing, so that it is gone when its record is. git has compressed its objects already.
func (e *entry) isCompactable() bool {
	return e.hasBlob() && e.size > compactAbove && !e.has(secret) && !strings.Contains(e.path, objectsDir)
}

func (s *Store) queue() string { return s.dir + "/" + queueName }

func (s *Store) queueFile(id string) string { return s.queue() + "/" + id }

// Compact compresses the large files that this call has kept so far, and those that earlier calls have left,
// and has them share their common parts. It takes a few seconds for 100 MB that the store has not seen before,
// so no command should be waiting for it. If it is killed, a later call goes on with the work.
func (r *Recorder) Compact() {
	r.compacting.Lock()
	defer r.compacting.Unlock()
	r.mu.Lock()
	own := r.call.ID
	r.mu.Unlock()

	// Another process leaves its records to this one while the queue is locked, so the queue is read again afterwards.
	s, tried := r.store, map[string]bool{}
	for {
		var ids []string
		queued, _ := fsys.List(s.queue(), -1)
		for _, file := range queued {
			if id := file.Name(); !tried[id] && (id == own || !inUse(s.dir+"/"+id)) {
				ids, tried[id] = append(ids, id), true
			}
		}
		if len(ids) == 0 {
			break
		}
		if !s.compactAll(ids) {
			return
		}
	}
	if u := s.usage(); u.used-u.afterTidy > s.spareCopies()/8 {
		s.tidy()
	}
}

// compactAll compacts some records, and reports whether it could. Only one process at a time does so,
// since two would each write the chunks that their records have in common.
func (s *Store) compactAll(ids []string) bool {
	lock, err := fsys.Open(s.queue(), unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return false
	}
	defer unix.Close(lock)
	if isLocked(lock) {
		return false
	}
	for _, id := range ids {
		isComplete := !inUse(s.dir + "/" + id)
		if c, err := s.Call(id); err == nil {
			c.compact()
		}
		if isComplete {
			_ = os.Remove(s.queueFile(id))
		}
	}
	return true
}

// compact turns the record's large blobs into chunks.
func (c *Call) compact() {
	summary, settled := c.storedSummary()
	// Until the record is settled, a link tells that the file was not removed after all.
	linksToo := settled && summary.Held <= massRemoval
	var chunks *chunker
	var growth int64
	for e := range c.entries {
		if !e.isCompactable() || e.has(linked) && !linksToo {
			continue
		}
		path := c.file(e.blob())
		st, err := lstat(path)
		isIntact := err == nil && st.size == e.size && st.links == 1
		if !isIntact || c.store.spare() < st.size {
			continue
		}
		if chunks == nil {
			chunks = newChunker(c.store.pool())
		}
		if added, err := chunks.replace(path); err == nil {
			growth += added + blockSize - onDisk(st.size)
		}
	}
	if settled {
		summary.Held, summary.Chunked = sizeOfTree(c.dir), shareOfPool(c.dir)
		c.writeSummary(summary)
	}
	c.store.account(growth)
}
