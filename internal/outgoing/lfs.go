package outgoing

import (
	"strings"

	"guard/internal/shell"
)

// An Upload is a call of git-lfs that sends the contents of large files to a server.
type Upload struct {
	// ReadsInput says that the call's standard input tells what to send.
	ReadsInput bool

	isHook  bool // git is about to push, and lists the refs in the input
	all     bool // what the remote is known to have is sent too
	byID    bool // the operands are the IDs of contents, and not refs
	remote  string
	sources []string
}

// UploadOf returns what git-lfs uploads when it is given these arguments, or nil if it uploads nothing.
func UploadOf(args []string) *Upload {
	f := shell.Syntax{}.Parse(shell.Literals(args))
	operands := shell.Texts(f.Operands)
	if len(operands) < 2 || operands[0] != "push" && operands[0] != "pre-push" || f.Has("-d --dry-run -h --help") {
		return nil
	}
	u := &Upload{remote: operands[1], isHook: operands[0] == "pre-push"}
	u.ReadsInput = u.isHook || f.Has("--stdin")
	if !u.isHook {
		u.all, u.byID, u.sources = f.Has("-a --all"), f.Has("-o --object-id"), operands[2:]
	}
	return u
}

// Contents returns the IDs of the contents that the call names itself.
func (u *Upload) Contents(input string) []string {
	if !u.byID {
		return nil
	}
	return append(strings.Fields(input), u.sources...)
}

// Revisions returns the commits whose large files are sent, as the arguments of git rev-list, or nil if there are none.
func (u *Upload) Revisions(input string) []string {
	var sends, has []string
	switch {
	case u.byID:
		return nil
	case u.isHook:
		for line := range strings.Lines(input) { // LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID
			if fields := strings.Fields(line); len(fields) >= 4 {
				sends, has = append(sends, fields[len(fields)-3]), append(has, fields[len(fields)-1])
			}
		}
	default:
		sends = append(strings.Fields(input), u.sources...)
	}
	// An ID of zeros, for a ref that is new or deleted, counts as missing.
	args := []string{"--ignore-missing"}
	switch {
	case len(sends) == 0 && u.all:
		args = append(args, "--all")
	case len(sends) == 0 && u.ReadsInput:
		return nil
	case len(sends) == 0:
		args = append(args, "HEAD")
	}
	if !u.all {
		args = append(args, "--not", "--remotes="+u.remote, "--not")
	}
	args = append(append(args, "--end-of-options"), sends...)
	for _, id := range has {
		args = append(args, "^"+id)
	}
	return append(args, "--")
}
