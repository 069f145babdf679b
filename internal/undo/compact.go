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

func (s *Store) queueFile(id string) string { return s.dir + "/" + queueName + "/" + id }

// Compact compresses the large files that this call has kept so far, and those that earlier calls have left,
// and has them share their common parts. It takes a few seconds for 100 MB that the store has not seen before,
// so no command should be waiting for it. If it is killed, a later call goes on with the work.
func (r *Recorder) Compact() {
	r.compacting.Lock()
	defer r.compacting.Unlock()
	r.mu.Lock()
	own := r.call.ID
	r.mu.Unlock()

	s := r.store
	queued, _ := fsys.List(s.dir+"/"+queueName, -1)
	for _, file := range queued {
		if id := file.Name(); id == own || !inUse(s.dir+"/"+id) {
			s.compact(id)
		}
	}
	if u := s.usage(); u.used-u.afterTidy > s.spareCopies()/4 {
		s.tidy()
	}
}

// compact compacts one record of the queue, unless another process is doing that.
func (s *Store) compact(id string) {
	lock, err := fsys.Open(s.queueFile(id), unix.O_RDONLY)
	if err != nil {
		return
	}
	defer unix.Close(lock)
	if isLocked(lock) {
		return
	}
	c, err := s.Call(id)
	if err != nil {
		_ = os.Remove(s.queueFile(id))
		return
	}
	isComplete := !inUse(c.dir)
	summary, settled := c.storedSummary()
	// Until the record is settled, a link tells that the file was not removed after all.
	growth, compacted := c.compactBlobs(settled && summary.Held <= massRemoval)
	if settled {
		summary.Held, summary.Chunked = sizeOfTree(c.dir), summary.Chunked+compacted
		c.writeSummary(summary)
	}
	s.account(growth)
	if isComplete {
		_ = os.Remove(s.queueFile(id))
	}
}

// compactBlobs turns the record's large copies into chunks, and with linksToo its large removed files.
// It returns the change in the store's size, and the size of the new chunks.
func (c *Call) compactBlobs(linksToo bool) (growth, newChunks int64) {
	var chunks *chunker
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
			growth, newChunks = growth+added+blockSize-onDisk(st.size), newChunks+added
		}
	}
	return growth, newChunks
}
