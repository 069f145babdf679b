package wrapper

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"guard/hook/claude"
	"guard/internal/fsys"
	"guard/internal/ipc"
)

// The guard exec that the user or the client starts, and every shim or guard exec inside its sandbox,
// ask the supervisor in the same way:
//
//	caller                   supervisor
//	  run       ------->
//	            <-------  notice ...
//	            <-------  inPlace | failed | started, stopped ..., exited
//
// The first caller also serves the supervisor, by starting what has to run outside its namespaces.
const (
	run          byte = iota // a request, and the caller's open files
	listHidden               // a token: which project files are hidden from its sandbox?
	hidden                   // the answer: paths
	describe                 // which back end is this? and the answer
	refused                  // why the supervisor cannot work the way it was started
	notice                   // a message for the caller to print
	inPlace                  // the caller runs the command itself, with these further variables
	failed                   // an exit status, and why
	started                  // what to send signals to: a process, or a group if negative
	stopped                  // the command was suspended
	exited                   // an exit status, and standard output if guard itself did the work
	startOutside             // a socket, on which a run follows
	scanPush                 // a token, and what git is about to send; the answer is exited or failed
	goingRaw                 // on the link under keeperFile: the real terminal, and the settings that it has had
	gaveBack                 // it has them again
)

// supervisorVariable tells a confined command how to reach the supervisor.
// Setting it gains nothing: without a supervisor behind it, guard exec starts its own.
const supervisorVariable = "GUARD_SUPERVISOR"

// An address is the value of supervisorVariable.
type address struct {
	socket string
	token  string // says which sandbox is asking
	tool   bool   // that sandbox holds a tool's credential, which its children must not inherit
}

func (a address) String() string { return fmt.Sprintf("%s:%s:%t", a.socket, a.token, a.tool) }

// noSocket is the socket in the address of a supervisor that could not listen.
// Its commands get an address all the same, so that a push knows that it has to be scanned, and stops.
const noSocket = "none"

// parseAddress reads from the right, because the path of a socket can hold a colon.
func parseAddress(text string) address {
	parts := strings.Split(text, ":")
	token := len(parts) - 2
	if token < 1 {
		return address{}
	}
	return address{socket: strings.Join(parts[:token], ":"), token: parts[token], tool: parts[token+1] == "true"}
}

// dial connects to the supervisor of the sandbox that this process is in, if there is one.
func dial() (*ipc.Conn, address) {
	addr := parseAddress(os.Getenv(supervisorVariable))
	if addr.socket == "" || addr.socket == noSocket {
		return nil, addr
	}
	conn, _ := connect(addr.socket)
	return conn, addr
}

// unreachable says why a command cannot go on without a supervisor that could not listen.
func unreachable(what string) error {
	advice := "set TMPDIR to a short path where a socket can be made, or ask the user to run it in another terminal"
	if inClientSandbox() {
		advice = claude.RetryAdvice
	}
	return fmt.Errorf("%s, because guard's supervisor cannot listen on a socket here\n%s", what, advice)
}

// A request is a command, with all that it would inherit if the caller ran it.
type request struct {
	token   string
	program string // what argv[0] is on the caller's PATH, if the caller has looked
	argv    []string
	env     []string
	dir     string
	umask   int
	group   int         // the process group to join, or 0 for a new one
	files   map[int]int // from the number that the command knows a file by, to the number here

	prefix   []string // what confines the command, where a thread cannot
	shell    []string // for guard exec --caller: the program and arguments of the calling shell
	terminal bool     // files has the two ends of a PTY, under masterFile and slaveFile, and a link under keeperFile
}

const (
	masterFile = -1
	slaveFile  = -2
	keeperFile = -3
)

// newRequest describes this process. The files it lists are no longer inherited by its children.
func newRequest(argv []string) (*request, error) {
	r := &request{argv: argv, env: os.Environ(), files: map[int]int{}}
	r.umask = syscall.Umask(0o077)
	syscall.Umask(r.umask)
	r.dir, _ = syscall.Getwd() // Empty if it has been deleted.
	open, err := openFiles()
	for _, name := range open {
		fd, _ := strconv.Atoi(name)
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			r.files[fd] = fd
		}
	}
	if len(r.files) > ipc.MaxFiles {
		return nil, fmt.Errorf("cannot hand on more than %d open files", ipc.MaxFiles)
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

func (r *request) message() ipc.Message {
	m := ipc.Message{Kind: run}
	var numbers []string
	for number, fd := range r.files {
		numbers, m.Files = append(numbers, strconv.Itoa(number)), append(m.Files, fd)
	}
	m.Fields = [][]string{
		{r.token}, {r.program}, r.argv, r.env, {r.dir}, {strconv.Itoa(r.umask)}, {strconv.Itoa(r.group)}, numbers, r.shell,
	}
	return m
}

func parseRequest(m ipc.Message) (*request, error) {
	const highestFile = 1 << 16
	r := &request{
		token: m.Text(0), program: m.Text(1), argv: m.List(2), env: m.List(3), dir: m.Text(4),
		umask: number(m, 5), group: number(m, 6), files: map[int]int{}, shell: m.List(8),
	}
	for i, fd := range m.Files {
		n := highestFile
		if i < len(m.List(7)) {
			n, _ = strconv.Atoi(m.List(7)[i])
		}
		// An open directory would lead back into the caller's view of the files.
		var st unix.Stat_t
		if _, twice := r.files[n]; twice || n >= highestFile || unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFDIR {
			unix.Close(fd)
		} else {
			r.files[n] = fd
		}
	}
	_, r.terminal = r.files[masterFile]
	if m.Kind != run || len(r.argv) == 0 {
		r.close()
		return nil, errors.New("not a request")
	}
	return r, nil
}

// close closes the files that came with a request.
func (r *request) close() {
	for _, fd := range r.files {
		unix.Close(fd)
	}
	clear(r.files)
}

func number(m ipc.Message, i int) int {
	n, _ := strconv.Atoi(m.Text(i))
	return n
}

// tell sends a message of one string to each field. A caller that has gone is noticed elsewhere.
func tell(conn *ipc.Conn, kind byte, texts ...string) {
	m := ipc.Message{Kind: kind}
	for _, text := range texts {
		m.Fields = append(m.Fields, []string{text})
	}
	_ = conn.Send(m)
}

// Exit statuses of guard's own.
const (
	StatusFailed    = 125
	statusCannotRun = 126
	statusNotFound  = 127
)

// A Failure is an error with an exit status other than [StatusFailed].
type Failure struct {
	Status int
	Reason string
}

func (f *Failure) Error() string { return f.Reason }

func tellFailure(conn *ipc.Conn, err error) {
	status := StatusFailed
	if f, ok := errors.AsType[*Failure](err); ok {
		status = f.Status
	}
	tell(conn, failed, strconv.Itoa(status), err.Error())
}
