// Package announce lets guard write a secret file without any confined command seeing it.
//
// A mask belongs to one file in one sandbox, and each call has its own supervisor, so a new file starts out unmasked
// everywhere. All of a user's supervisors therefore follow one journal in guard's state directory:
//
//	writer                                 every supervisor
//	waits for sandboxes that are starting  starts no sandbox until the writer is done
//	creates an empty temporary file
//	adds its name to the journal      -->  masks it in each running sandbox
//	waits                             <--  acknowledges the entry
//	fills it, and moves it into place      (the masks move with it)
//
// Who is starting, who is writing and who has acknowledged what are all byte-range locks on the state directory.
// They need no space on disk, reach across namespaces, and go when their process is killed.
package announce

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"
)

// The offsets of the locks. A supervisor holds the byte at firstAck plus the last sequence number that it has handled.
const (
	writingByte = iota
	startingByte
	firstAck
)

// timeout is far more than dozens of writers need to take their turns.
const timeout = 20 * time.Second

// A Board is one process's access to the journal. A process that runs no sandbox sets only State.
type Board struct {
	State string // guard's state directory
	// Mask hides the empty file temp, which is about to become path, from the running sandboxes.
	Mask func(path, temp string) error
	// Learn is told of each file that was written, before the next sandbox is planned.
	Learn func(path string)

	mu      sync.Mutex
	acks    *locks   // nil until the first sandbox starts
	handled int64    // the sequence number of the last entry that was acknowledged
	written []string // the paths that Learn has not had yet
}

// Starting waits until no secret file is being written, and keeps it so until done is called.
// The caller plans and starts a sandbox in between.
// From then on it has to call [Board.CatchUp] whenever the journal changes.
func (b *Board) Starting() (done func(), err error) {
	l := openLocks(b.State)
	err = b.await("another guard to finish writing a secret file", func() bool {
		// Each side takes its own lock before it looks for the other's, so they cannot both go ahead.
		l.take(startingByte)
		if !l.heldByOthers(writingByte, 1) {
			return true
		}
		l.release(startingByte)
		return false
	})
	if err != nil {
		l.close()
		return nil, err
	}
	b.mu.Lock()
	if b.acks == nil {
		b.acks = openLocks(b.State)
		b.acks.take(firstAck)
	}
	b.mu.Unlock()
	b.learn()
	return l.close, nil
}

// Writing waits until no sandbox is starting and nobody else is writing, and keeps it so until [Writer.Close].
func (b *Board) Writing() (*Writer, error) {
	l := openLocks(b.State)
	err := b.await("another guard to finish writing a secret file", func() bool {
		if l.heldByOthers(writingByte, 1) {
			return false
		}
		l.take(writingByte)
		if !l.heldByOthers(writingByte, 1) {
			return true
		}
		l.release(writingByte) // Two writers came at the same moment.
		return false
	})
	if err == nil {
		err = b.await("a command to start", func() bool { return !l.heldByOthers(startingByte, 1) })
	}
	if err != nil {
		l.close()
		return nil, err
	}
	b.learn()
	return &Writer{board: b, locks: l, watched: l.heldByOthers(firstAck, math.MaxInt64-firstAck)}, nil
}

// CatchUp masks the files that have been announced since the last call, and acknowledges them.
// A file that cannot be masked is not acknowledged, so its writer gives up with the file still empty.
func (b *Board) CatchUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.acks == nil {
		return
	}
	for _, e := range readJournal(b.State) {
		if e.sequence <= b.handled {
			continue
		}
		if e.temp != "" && b.Mask(e.path, e.temp) != nil {
			return
		}
		b.written = append(b.written, e.path)
		b.acks.take(firstAck + e.sequence)
		b.acks.release(firstAck + b.handled)
		b.handled = e.sequence
	}
}

// learn hands the written files to b.Learn. No write may be under way.
func (b *Board) learn() {
	b.CatchUp()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, path := range b.written {
		b.Learn(path)
	}
	b.written = nil
}

// await polls until ready reports true. It catches up meanwhile, because the other side may be waiting for that.
func (b *Board) await(what string, ready func() bool) error {
	deadline := time.Now().Add(timeout)
	for !ready() {
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s, and changed nothing\n"+
				"if a guard process is suspended, resume or end it", timeout, what)
		}
		b.CatchUp()
		time.Sleep(time.Millisecond + rand.N(time.Millisecond))
	}
	return nil
}
