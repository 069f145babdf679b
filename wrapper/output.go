package wrapper

import (
	"errors"
	"os"
	"sync"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"guard/internal/redact"
)

// An output copies one stream from the command to the first caller, through the filter.
type output struct {
	from, to int
	redactor func() *redact.Redactor

	mu     sync.Mutex // held from a read to the write that follows it
	stream redact.Stream
	buf    []byte
	tail   []byte // the last of what was written, for hints
	ended  bool
	lost   error // why a write failed
}

const (
	chunk    = 64 << 10
	tailSize = 8 << 10
	// pauseMillis is how long the end of a prompt can be held back for looking like the start of a secret.
	pauseMillis = 20
)

// filterOutput gives the command other files for the output that has to be redacted, and returns the copies to start.
// A terminal is always filtered. A file or a pipe is the user's data, unless [request.redactsAll] says otherwise.
func filterOutput(r *request, redactor func() *redact.Redactor) (outputs []*output, err error) {
	all := r.redactsAll()
	if r.terminal {
		return terminalOutput(r, redactor, all)
	}
	same := sameFile(r.files[1], r.files[2])
	for _, number := range []int{1, 2} {
		fd, open := r.files[number]
		var o *output
		switch {
		case !open:
		case number == 2 && same && len(outputs) > 0: // Two streams to one file stay one, which keeps their order.
			err = r.replace(2, r.files[1])
		case isTerminal(fd):
			o, err = ptyOutput(r, number, redactor)
		case all:
			o, err = pipeOutput(r, number, redactor)
		}
		if err != nil {
			return nil, err
		}
		if o != nil {
			outputs = append(outputs, o)
		}
	}
	return outputs, nil
}

// ptyOutput filters one stream that goes to a terminal while standard output does not.
// The command writes to a PTY of the same size, so that it still shows its colours and progress bars.
func ptyOutput(r *request, number int, redactor func() *redact.Redactor) (*output, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	defer slave.Close()
	screen := r.files[number]
	if size, err := unix.IoctlGetWinsize(screen, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(int(slave.Fd()), unix.TIOCSWINSZ, size)
	}
	_, rawErr := term.MakeRaw(int(slave.Fd())) // The real terminal translates the line endings.
	from, fromErr := duplicate(int(master.Fd()))
	r.files[number], err = duplicate(int(slave.Fd()))
	return &output{from: from, to: screen, redactor: redactor}, errors.Join(rawErr, fromErr, err)
}

// pipeOutput filters one stream through a pipe.
func pipeOutput(r *request, number int, redactor func() *redact.Redactor) (*output, error) {
	from, to, err := pipe()
	if err != nil {
		return nil, err
	}
	o := &output{from: from, to: r.files[number], redactor: redactor}
	r.files[number] = to
	return o, nil
}

// terminalOutput makes the supervisor the PTY's session leader, without which Ctrl-Z would stop nothing.
func terminalOutput(r *request, redactor func() *redact.Redactor, all bool) ([]*output, error) {
	slave := r.files[slaveFile]
	if err := unix.IoctlSetInt(slave, unix.TIOCSCTTY, 0); err != nil {
		return nil, os.NewSyscallError("TIOCSCTTY", err)
	}
	screen, err := duplicate(r.files[1])
	outputs := []*output{{from: r.files[masterFile], to: screen, redactor: redactor}}
	delete(r.files, masterFile)
	for number := range 3 {
		if fd, ok := r.files[number]; ok && isTerminal(fd) {
			err = errors.Join(err, r.replace(number, slave))
		} else if ok && number == 2 && all {
			o, pipeErr := pipeOutput(r, number, redactor)
			outputs, err = append(outputs, o), errors.Join(err, pipeErr)
		}
	}
	return outputs, err
}

// replace makes one of the command's files a copy of fd.
func (r *request) replace(number, fd int) (err error) {
	unix.Close(r.files[number])
	r.files[number], err = duplicate(fd)
	return err
}

func duplicate(fd int) (int, error) {
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	return fd, os.NewSyscallError("dup", err)
}

func sameFile(a, b int) bool {
	var x, y unix.Stat_t
	return unix.Fstat(a, &x) == nil && unix.Fstat(b, &y) == nil && x.Dev == y.Dev && x.Ino == y.Ino
}

// copy runs until every writer has closed the stream, or the reader has.
func (o *output) copy() {
	for open := true; open; {
		o.mu.Lock()
		timeout := -1
		if o.stream.Waiting() {
			timeout = pauseMillis
		}
		o.mu.Unlock()
		more := o.readable(timeout)
		o.mu.Lock()
		if !more && timeout > 0 {
			o.write(o.stream.Pause(o.redactor()))
		}
		o.step()
		open = !o.ended
		if !open {
			o.flush()
			unix.Close(o.to)
			if !isTerminal(o.from) { // Closing a PTY would hang up on whatever still runs.
				unix.Close(o.from) // A writer now gets SIGPIPE, as it would have.
			}
		}
		o.mu.Unlock()
	}
}

func (o *output) readable(timeout int) bool {
	for {
		if ok, err := ready(o.from, false, timeout); !errors.Is(err, unix.EINTR) {
			return ok
		}
	}
}

// step copies what is there now, up to one chunk, and returns how much that was.
func (o *output) step() int {
	if o.ended || !o.readable(0) {
		return 0
	}
	if o.buf == nil {
		o.buf = make([]byte, chunk)
	}
	n, err := unix.Read(o.from, o.buf)
	if n > 0 {
		o.write(o.stream.Write(o.redactor(), o.buf[:n]))
	} else if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
		o.ended = true
	}
	return max(n, 0)
}

func (o *output) flush() {
	if o.stream.Holding() {
		o.write(o.stream.Flush(o.redactor()))
	}
}

// drain copies all that has been written so far, and returns the last of it.
// It ends although a background process goes on writing.
func (o *output) drain() string {
	const largestPipe = 1 << 20
	o.mu.Lock()
	defer o.mu.Unlock()
	for left := largestPipe; left > 0; {
		n := o.step()
		left -= n
		if n == 0 {
			o.flush()
			break
		}
	}
	return string(o.tail)
}

func (o *output) write(p []byte) {
	o.tail = append(o.tail, p[max(0, len(p)-tailSize):]...)
	if len(o.tail) > 2*tailSize {
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-tailSize:])]
	}
	for len(p) > 0 {
		n, err := unix.Write(o.to, p)
		switch {
		case errors.Is(err, unix.EAGAIN):
			_, _ = ready(o.to, true, -1)
		case err == nil:
			p = p[n:]
		case !errors.Is(err, unix.EINTR):
			o.ended, o.lost = true, err
			return
		}
	}
}

// failure returns why output was lost, unless its reader simply had enough.
func (o *output) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if errors.Is(o.lost, unix.EPIPE) {
		return nil
	}
	return o.lost
}
