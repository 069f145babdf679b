package output

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"guard/internal/redact"
	"guard/wrapper/platform"
)

const (
	chunkSize = 64 << 10
	tailSize  = 8 << 10
	// pauseMillis is how long the end of a prompt can be held back for looking like the start of a secret.
	pauseMillis = 20
)

// A streamState redacts output that arrives in pieces. It is a [redact.Stream] or a [redact.Messages].
type streamState interface {
	Write(r *redact.Redactor, p []byte) []byte
	Waiting() bool
	Pause(r *redact.Redactor) []byte
	Holding() bool
	Flush(r *redact.Redactor) []byte
}

// A stream copies one of the command's outputs to the first caller's file, redacted.
type stream struct {
	from, to int
	redactor func() *redact.Redactor

	mu       sync.Mutex // held from a read to the write that follows it
	state    streamState
	buf      []byte
	tail     []byte // the last of what was written, for hints
	ended    bool
	writeErr error
}

// copy runs until every writer has closed the stream, or the reader has.
func (s *stream) copy() {
	for {
		timeout := s.timeout()
		hasMore := s.readable(timeout)
		paused := !hasMore && timeout != platform.Forever
		if ended := s.advance(paused); ended {
			return
		}
	}
}

// timeout returns how long to wait for more output before what is held back is reconsidered.
func (s *stream) timeout() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Waiting() {
		return pauseMillis
	}
	return platform.Forever
}

// advance copies one chunk, and closes the stream if it has ended. paused says that the command has gone quiet.
func (s *stream) advance(paused bool) (ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if paused {
		s.write(s.state.Pause(s.redactor()))
	}
	s.copyChunk()
	if !s.ended {
		return false
	}
	s.flush()
	unix.Close(s.to)
	if !platform.IsTerminal(s.from) { // Closing a PTY would hang up on whatever still runs.
		unix.Close(s.from) // A writer now gets SIGPIPE, as it would without guard.
	}
	return true
}

func (s *stream) readable(millis int) bool {
	for {
		ok, err := platform.Ready(s.from, platform.Readable, millis)
		if !errors.Is(err, unix.EINTR) {
			return ok
		}
	}
}

// copyChunk copies what can be read now, up to one chunk, and returns how much that was.
func (s *stream) copyChunk() int {
	if s.ended || !s.readable(0) {
		return 0
	}
	if s.buf == nil {
		s.buf = make([]byte, chunkSize)
	}
	n, err := unix.Read(s.from, s.buf)
	if n > 0 {
		s.write(s.state.Write(s.redactor(), s.buf[:n]))
	} else if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
		s.ended = true
	}
	return max(n, 0)
}

func (s *stream) flush() {
	if s.state.Holding() {
		s.write(s.state.Flush(s.redactor()))
	}
}

// drain copies all that has been written so far, and returns the last of it.
// It stops after as much as a pipe can hold, because a background process may go on writing.
func (s *stream) drain() string {
	const largestPipe = 1 << 20
	s.mu.Lock()
	defer s.mu.Unlock()
	for left := largestPipe; left > 0; {
		n := s.copyChunk()
		if n == 0 {
			s.flush()
			break
		}
		left -= n
	}
	return string(s.tail)
}

func (s *stream) write(p []byte) {
	s.tail = append(s.tail, p[max(0, len(p)-tailSize):]...)
	if len(s.tail) > 2*tailSize {
		s.tail = s.tail[:copy(s.tail, s.tail[len(s.tail)-tailSize:])]
	}
	for len(p) > 0 {
		n, err := unix.Write(s.to, p)
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = platform.Ready(s.to, platform.Writable, platform.Forever)
		case err == nil:
			p = p[n:]
		case !errors.Is(err, unix.EINTR):
			s.ended, s.writeErr = true, err
			return
		}
	}
}

func (s *stream) writeError() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeErr
}
