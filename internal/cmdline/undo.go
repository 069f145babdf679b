package cmdline

import (
	"errors"

	"guard/internal/shell"
)

// ConfinedFlag is what the supervisor adds to a guard undo that a confined command has asked for.
// It can only restrict what is written, so it needs no protection.
const ConfinedFlag = "--confined"

// Undo is the arguments of guard undo.
type Undo struct {
	Operands   []string // a call's ID, paths, or both
	List, JSON bool
	Drop, All  bool
	DryRun     bool
	To         string
	Confined   bool
	ReadOnly   []string // with Confined: further paths that the sandbox cannot change
	Help       bool
}

// ParseUndo reads the arguments that follow "guard undo". Flags may stand anywhere.
func ParseUndo(args []string) (Undo, error) {
	f, err := parse(args, "--to --read-only", "--list --json --drop --all --dry-run -h --help "+ConfinedFlag)
	to, _ := f.Value("--to")
	u := Undo{
		Operands: shell.Texts(f.Operands),
		List:     f.Has("--list"),
		JSON:     f.Has("--json"),
		Drop:     f.Has("--drop"),
		All:      f.Has("--all"),
		DryRun:   f.Has("--dry-run"),
		To:       to.Text,
		Confined: f.Has(ConfinedFlag),
		ReadOnly: shell.Texts(f.Values("--read-only")),
		Help:     f.Has("-h --help"),
	}
	switch {
	case err != nil || u.Help:
		return u, err
	case u.List && u.Drop:
		return u, errors.New("--list does not go with --drop")
	case (u.List || u.Drop) && (u.DryRun || u.To != ""):
		return u, errors.New("--dry-run and --to go with neither --list nor --drop")
	case u.JSON && !u.List:
		return u, errors.New("--json goes only with --list")
	case u.List && len(u.Operands) > 1:
		return u, errors.New("--list takes at most one path")
	case u.All && !u.Drop:
		return u, errors.New("--all goes only with --drop")
	case u.Drop && u.All == (len(u.Operands) > 0):
		return u, errors.New("--drop takes either the IDs of calls, or --all")
	}
	return u, nil
}
