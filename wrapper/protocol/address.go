package protocol

import (
	"fmt"
	"os"
	"strings"

	"guard/internal/agent"
	"guard/internal/ipc"
	"guard/wrapper/platform"
)

// Variable tells a confined command how to reach the supervisor. Its value is an [Address].
// Forging it gains nothing: without a supervisor behind it, guard exec starts its own.
const Variable = "GUARD_SUPERVISOR"

// NoSocket is the socket in the address of a supervisor that could not listen.
// Its commands get an address all the same, so that a push knows that it has to be scanned, and stops.
const NoSocket = "none"

// An Address says where the supervisor listens, and who is asking.
type Address struct {
	Socket string
	Token  string // identifies the sandbox
	InTool bool   // the sandbox holds a tool's credential, which its children must not inherit
}

// String returns the value for [Variable].
func (a Address) String() string { return fmt.Sprintf("%s:%s:%t", a.Socket, a.Token, a.InTool) }

// Marker returns the text that starts a variable of every process below the supervisor at this address.
func (a Address) Marker() string { return Variable + "=" + a.Socket + ":" }

// ParseAddress reads a value of [Variable], and returns the zero Address if it is malformed.
func ParseAddress(text string) Address {
	parts := strings.Split(text, ":")
	token := len(parts) - 2 // It counts from the right, because the path of a socket can hold a colon.
	if token < 1 {
		return Address{}
	}
	return Address{Socket: strings.Join(parts[:token], ":"), Token: parts[token], InTool: parts[token+1] == "true"}
}

// Confined reports whether this process was started below a supervisor.
func Confined() bool { return os.Getenv(Variable) != "" }

// OwnAddress returns the address that this process was given.
func OwnAddress() Address {
	a := ParseAddress(os.Getenv(Variable))
	if a.isInherited() && !ipc.Inherits(a.Socket) {
		a.Socket = NoSocket
	}
	return a
}

func (a Address) isInherited() bool { return strings.HasPrefix(a.Socket, ipc.InheritedPrefix) }

// Dial connects to the supervisor. It returns nil if none can be reached at this address.
func (a Address) Dial() *Conn {
	if a.Socket == "" || a.Socket == NoSocket {
		return nil
	}
	connect := platform.Connect
	if a.isInherited() {
		connect = func(string) (*ipc.Conn, error) { return ipc.DialInherited() }
	}
	conn, err := connect(a.Socket)
	if err != nil {
		return nil
	}
	return &Conn{Conn: conn}
}

// Unreachable returns the error for something that cannot be done because the supervisor has [NoSocket].
func Unreachable(consequence string, agents []*agent.Profile) error {
	advice := "set TMPDIR to a short path where a socket can be made, or ask the user to run it in another terminal"
	if outer := agent.Enclosing(agents); outer != nil {
		advice = outer.Sandbox.RetryAdvice
	}
	return fmt.Errorf("%s, because guard's supervisor cannot listen on a socket here\n%s", consequence, advice)
}
