package caller

import (
	"syscall"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// A Backend is how commands are confined on this machine.
type Backend struct {
	protocol.Description
	Why error // why a better back end cannot be used, if one was refused
}

// Probe finds the back end by starting a supervisor, as guard exec would.
func Probe() (b Backend, err error) {
	b.Why, err = tryLaunchModes(func(mode platform.LaunchMode) error {
		conn, pid, err := startSupervisor(mode, false)
		if err != nil {
			return err
		}
		defer conn.Close()
		conn.Tell(new(protocol.Describe))
		answer, err := conn.Receive()
		_, _ = syscall.Wait4(pid, nil, 0, nil)
		switch m := answer.(type) {
		case *protocol.Refused:
			return refusal{namespaced: mode.Namespaced, cause: m.Cause}
		case *protocol.Description:
			b.Description = *m
		}
		return err
	})
	return b, err
}
