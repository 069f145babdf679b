// Package gitshim stands in for git inside a sandbox. git itself stays confined.
//
// [Steer] is for the git that a command finds on its PATH. It sends git's https transport to the supervisor,
// and deals with the secret files in the work tree, on which git would fail, at worst half way through.
//
// [RunNested] is for a git that another git starts. It has the supervisor scan a push before it leaves.
package gitshim

import (
	"os"

	"guard/internal/git"
	"guard/internal/words"
	"guard/wrapper/protocol"
)

// steeredCommands are the subcommands that read, record or overwrite files of the work tree.
const steeredCommands words.List = "add stage diff commit stash clean reset checkout switch restore"

// Steer returns the arguments to run the real git, program, with, or why it must not start.
func Steer(program string, argv []string) ([]string, error) {
	useStandIn(program)
	cwd, _ := os.Getwd()
	command := git.ParseArgv(cwd, argv)
	announce(command)
	if pushCommands.Has(command.Sub) {
		return argv, interceptPack(program)
	}
	if !steeredCommands.Has(command.Sub) || command.Help() || command.Has("--no-index") {
		return argv, nil
	}
	tree := newWorkTree(program, command, hiddenFiles())
	if len(tree.secrets) == 0 {
		return argv, nil
	}
	return (&steering{Command: command, argv: argv, tree: tree}).steer()
}

// report tells the supervisor what git leaves out, and returns the line that says so.
func (t *workTree) report(m protocol.LeftOut) string {
	address := protocol.OwnAddress()
	m.Token, m.Top = address.Token, t.top
	if conn := address.Dial(); conn != nil {
		defer conn.Close()
		conn.Tell(&m)
		_, _ = conn.Receive() // The call must not end before the supervisor has the note.
	}
	return m.Text()
}

// Steers reports whether sub is one of git's subcommands that may leave a secret file out.
func Steers(sub string) bool { return steeredCommands.Has(sub) || integratingCommands.Has(sub) }

// hiddenFiles asks the supervisor which of the project's files this sandbox cannot read.
func hiddenFiles() []string {
	address := protocol.OwnAddress()
	conn := address.Dial()
	if conn == nil {
		return nil
	}
	defer conn.Close()
	conn.Tell(&protocol.ListHidden{Token: address.Token})
	answer, _ := conn.Receive()
	if hidden, ok := answer.(*protocol.Hidden); ok {
		return hidden.Paths
	}
	return nil
}
