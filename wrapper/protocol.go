package wrapper

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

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

// dial connects to the supervisor of the sandbox that this process is in, if there is one.
func dial() (*ipc.Conn, address) {
	parts := strings.Split(os.Getenv(supervisorVariable), ":")
	if len(parts) != 3 {
		return nil, address{}
	}
	conn, _ := connect(parts[0])
	return conn, address{parts[0], parts[1], parts[2] == "true"}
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
	open, err := fsys.List("/dev/fd", -1)
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			r.files[fd] = fd
		}
	}
	if len(r.files) > ipc.MaxFiles {
		return nil, fmt.Errorf("cannot hand on more than %d open files", ipc.MaxFiles)
	}
	return r, err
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
