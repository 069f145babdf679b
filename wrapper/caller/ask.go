package caller

import (
	"errors"

	"guard/wrapper/process"
	"guard/wrapper/protocol"
)

// ErrInPlace is the supervisor's answer that a command needs nothing more than the asking process has.
var ErrInPlace = errors.New("the command runs in place")

// Ask has the supervisor of this process's sandbox run argv. If there is no supervisor, asked is false.
// If argv needs nothing more than this process has, Ask replaces the process with the command local.
func Ask(argv, local []string) (status int, asked bool, err error) {
	status, asked, err = AskToRun("", argv)
	if errors.Is(err, ErrInPlace) && local != nil {
		err = process.Become(local)
	}
	return status, asked, err
}

// AskToRun is like [Ask], but returns [ErrInPlace]. program is what argv[0] is on this process's PATH, if known.
func AskToRun(program string, argv []string) (status int, asked bool, err error) {
	address := protocol.OwnAddress()
	conn := address.Dial()
	if conn == nil {
		return 0, false, nil
	}
	defer conn.Close()
	r, err := protocol.NewRequest(argv)
	if err != nil {
		return 0, true, err
	}
	r.Token, r.Program = address.Token, program
	relay := &relay{conn: conn}
	relay.chooseGroup(r)
	status, err = relay.run(r)
	dieIfInterrupted(status)
	return status, true, err
}
