package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// Ask is how a back end calls a gate, which may be nil. It refuses this process's own threads without asking.
func (g Gate) Ask(open Open) Answer {
	if g == nil || unix.Tgkill(os.Getpid(), open.Thread, 0) == nil {
		return Answer{}
	}
	answer := g(open)
	if open.Writes {
		return Answer{}
	}
	return answer
}
