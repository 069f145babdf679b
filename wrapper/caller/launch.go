package caller

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// SuperviseCommand is the hidden subcommand that a supervisor is started with.
// Its arguments are [platform.LaunchMode.Args].
const SuperviseCommand = "__supervise"

// startSupervisor starts a supervisor, whose standard input is the other end of conn.
func startSupervisor(mode platform.LaunchMode, ownSession bool) (conn *protocol.Conn, pid int, err error) {
	conn, theirs, err := protocol.Pair()
	if err != nil {
		return nil, 0, err
	}
	defer theirs.Close()
	// The supervisor leaves the caller's process group, so that it can still clean up when that group is killed.
	mode.Attr.Setsid, mode.Attr.Setpgid = ownSession, !ownSession
	argv := append([]string{"guard", SuperviseCommand}, mode.Args()...)
	stderr := uintptr(syscall.Stderr)
	pid, err = syscall.ForkExec(platform.Self(), argv, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: []uintptr{uintptr(theirs.FD), stderr, stderr},
		Sys:   &mode.Attr,
	})
	if err != nil {
		conn.Close()
		return nil, 0, refusal{namespaced: mode.Namespaced, cause: err.Error()}
	}
	return conn, pid, nil
}

// tryLaunchModes calls try with each launch mode, best first, until one is not refused.
// passedOver says why the better ones were.
func tryLaunchModes(try func(platform.LaunchMode) error) (passedOver, err error) {
	for _, mode := range platform.LaunchModes() {
		err := try(mode)
		refused, ok := errors.AsType[refusal](err)
		if !ok {
			return passedOver, err
		}
		passedOver = refused.after(passedOver)
	}
	return nil, fmt.Errorf("cannot confine commands here: %w\n%s", passedOver, platform.NoBackendHint)
}

// A refusal says why one launch mode does not work on this machine.
type refusal struct {
	namespaced bool
	cause      string
}

func (r refusal) Error() string {
	if r.namespaced {
		return "no mount namespace (" + r.cause + ")"
	}
	return r.cause
}

// after combines r with the earlier refusals. Of several refusals of a namespace, only the last is kept.
func (r refusal) after(earlier error) error {
	if earlier == nil || r.namespaced {
		return r
	}
	return fmt.Errorf("%w, and %w", earlier, r)
}
