// Package output puts the redaction filter between a command and the files that its caller gave it,
// and is the supervisor's side of the command's terminal.
package output

import (
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"guard/internal/cmdline"
	"guard/internal/redact"
	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// A Filter redacts the standard output and standard error of one call.
type Filter struct {
	redactor func() *redact.Redactor
	streams  []*stream
	terminal *protocol.Terminal // set if the command has a PTY
}

// NewFilter replaces those of the request's files whose output has to be redacted. redactor is called for each read.
// A terminal is always filtered. A file or a pipe is the user's data, and is filtered only if everything is true.
func NewFilter(r *protocol.Request, everything bool, redactor func() *redact.Redactor) (*Filter, error) {
	f := &Filter{redactor: redactor, terminal: r.Terminal}
	if r.Terminal != nil {
		return f, f.attachTerminal(r, everything)
	}
	shareFile := sameFile(r.Files[syscall.Stdout], r.Files[syscall.Stderr])
	for _, number := range [...]int{syscall.Stdout, syscall.Stderr} {
		fd, isOpen := r.Files[number]
		var err error
		switch {
		case !isOpen:
		case shareFile && len(f.streams) > 0: // Two streams to one file stay one, which keeps their order.
			err = replace(r, number, r.Files[syscall.Stdout])
		case platform.IsTerminal(fd):
			err = f.addPTY(r, number)
		case everything:
			err = f.addPipe(r, number)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(f.streams) > 0 && isMCPServer(r) {
		f.streams[0].state = new(redact.Messages) // Standard output is the first.
	}
	return f, nil
}

// isMCPServer reports whether the request is a guard exec --mcp, whose output is one JSON text on each line.
func isMCPServer(r *protocol.Request) bool {
	if !slices.Contains(r.Argv, "--mcp") && !slices.Contains(r.Argv, "-mcp") {
		return false
	}
	e, _ := cmdline.ParseExec(r.Argv[2:]) // The supervisor has parsed these arguments already.
	return e.MCP
}

// Start begins to copy. It keeps busy from reaching zero until every writer has closed its stream.
func (f *Filter) Start(busy *sync.WaitGroup) {
	for _, s := range f.streams {
		busy.Go(s.copy)
	}
}

// Drain copies all that has been written so far, and returns the last few kilobytes of each stream, redacted.
func (f *Filter) Drain() (tail string) {
	for _, s := range f.streams {
		tail += s.drain() + "\n"
	}
	return tail
}

// WriteErrors returns why output was lost, for each stream that lost some. A reader that has had enough is no error.
func (f *Filter) WriteErrors() (errs []error) {
	for _, s := range f.streams {
		if err := s.writeError(); err != nil && !errors.Is(err, unix.EPIPE) {
			errs = append(errs, err)
		}
	}
	return errs
}

func (f *Filter) add(from, to int) {
	f.streams = append(f.streams, &stream{from: from, to: to, redactor: f.redactor, state: new(redact.Stream)})
}

// addPipe filters one of the command's files through a pipe.
func (f *Filter) addPipe(r *protocol.Request, number int) error {
	reader, writer, err := platform.Pipe()
	if err != nil {
		return err
	}
	f.add(reader, r.Files[number])
	r.Files[number] = writer
	return nil
}

// addPTY filters one stream that goes to a terminal while standard output does not.
// The command writes to a PTY of the same size, so that it still shows its colours and progress bars.
func (f *Filter) addPTY(r *protocol.Request, number int) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	defer slave.Close()
	screen := r.Files[number]
	if size, err := unix.IoctlGetWinsize(screen, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(int(slave.Fd()), unix.TIOCSWINSZ, size)
	}
	_, rawErr := term.MakeRaw(int(slave.Fd())) // The real terminal translates the line endings.
	from, masterErr := duplicate(int(master.Fd()))
	f.add(from, screen)
	r.Files[number], err = duplicate(int(slave.Fd()))
	return errors.Join(rawErr, masterErr, err)
}

// replace makes one of the command's files a copy of fd.
func replace(r *protocol.Request, number, fd int) (err error) {
	unix.Close(r.Files[number])
	r.Files[number], err = duplicate(fd)
	return err
}

func duplicate(fd int) (int, error) {
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	return fd, os.NewSyscallError("dup", err)
}

func sameFile(a, b int) bool {
	var x, y unix.Stat_t
	if unix.Fstat(a, &x) != nil || unix.Fstat(b, &y) != nil {
		return false
	}
	return x.Dev == y.Dev && x.Ino == y.Ino
}
