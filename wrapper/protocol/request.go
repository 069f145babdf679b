package protocol

import (
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/ipc"
)

// A Request is a command, with all that it would inherit if the caller ran it.
// One that comes from a sandbox is not trusted in any field.
type Request struct {
	Token   string // says which sandbox is asking; empty for the first caller
	Program string // what Argv[0] is on the caller's PATH, if the caller has looked
	Argv    []string
	Env     []string
	Dir     string // empty if the working directory has been deleted
	Umask   int
	Group   int         // the process group to join, or 0 for a new one
	Files   map[int]int // from the number that the command knows a file by, to its descriptor in this process

	// For guard exec --caller, these are the program and the arguments of the calling shell.
	ShellProgram string
	ShellArgv    []string

	Terminal *Terminal // set if the command gets a PTY
}

// A Terminal is the descriptors of a command's PTY.
type Terminal struct {
	Master, Slave int
	// Keeper is a connection that carries [GoingRaw] and [Restored], so that the supervisor
	// can restore the real terminal if the first caller is killed.
	Keeper int
}

// maxFiles leaves room in a packet for the three descriptors of a [Terminal].
const maxFiles = ipc.MaxFiles - 3

func (*Request) kind() kind { return kindRequest }
func (r *Request) code(c *codec) {
	c.string(&r.Token)
	c.string(&r.Program)
	c.strings(&r.Argv)
	c.strings(&r.Env)
	c.string(&r.Dir)
	c.int(&r.Umask)
	c.int(&r.Group)
	c.fileTable(&r.Files)
	c.string(&r.ShellProgram)
	c.strings(&r.ShellArgv)

	hasTerminal := r.Terminal != nil
	c.bool(&hasTerminal)
	if hasTerminal && c.reading {
		r.Terminal = new(Terminal)
	}
	if hasTerminal {
		c.file(&r.Terminal.Master)
		c.file(&r.Terminal.Slave)
		c.file(&r.Terminal.Keeper)
	}
	if c.reading && len(r.Argv) == 0 {
		c.garbled = true
	}
}

// NewRequest returns a request for argv with this process's variables, directory, umask and inheritable files.
func NewRequest(argv []string) (*Request, error) {
	r := &Request{Argv: argv, Env: os.Environ(), Files: map[int]int{}}
	r.Umask = syscall.Umask(0o077) // The only way to read the umask is to set it.
	syscall.Umask(r.Umask)
	r.Dir, _ = syscall.Getwd()
	open, err := openFiles()
	for _, name := range open {
		fd, _ := strconv.Atoi(name)
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if err == nil && flags&unix.FD_CLOEXEC == 0 && fd < fileNumberLimit {
			r.Files[fd] = fd
		}
	}
	if len(r.Files) > maxFiles {
		return nil, fmt.Errorf("cannot hand on more than %d open files", maxFiles)
	}
	return r, err
}

// openFiles lists the numbers of this process's descriptors. It reads the names alone:
// on macOS ReadDir also stats each entry, which fails for the runtime's kqueue (golang/go#80143).
func openFiles() ([]string, error) {
	const path = "/dev/fd"
	fd, err := fsys.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// dropDirectories closes the open directories in a received request.
// Through one of them, the command could reach the files as the caller's sandbox shows them, and not as its own does.
func (r *Request) dropDirectories() {
	for number, fd := range r.Files {
		var st unix.Stat_t
		if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFDIR {
			unix.Close(fd)
			delete(r.Files, number)
		}
	}
}

// CloseFiles closes the files of a received request, and the command's end of its PTY.
// The other two descriptors of the [Terminal] are left to the goroutines that use them.
func (r *Request) CloseFiles() {
	for _, fd := range r.Files {
		unix.Close(fd)
	}
	clear(r.Files)
	if r.Terminal != nil {
		unix.Close(r.Terminal.Slave)
		r.Terminal = nil
	}
}
