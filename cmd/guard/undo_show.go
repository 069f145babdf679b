package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"guard/internal/term"
	"guard/internal/undo"
)

// This file has the forms of guard undo that change nothing: --list and --dry-run.

// A listedCall is one line of guard undo --list --json.
type listedCall struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Command  string    `json:"command"`
	Dir      string    `json:"cwd"`
	Files    int       `json:"files"`
	Size     int64     `json:"size"`
	Examples []string  `json:"examples"`
}

func (u *undoRun) list() error {
	var paths []string
	for _, operand := range u.Operands {
		paths = append(paths, u.path(operand))
	}
	calls, err := u.store.Calls()
	if err != nil {
		return err
	}
	const row = "%-8s  %-19s  %6v  %7s  %s\n"
	out := bufio.NewWriter(os.Stdout)
	shown := 0
	for c := range calls {
		if !u.shows(c, paths) {
			continue
		}
		s := c.Summary()
		shown++
		if u.JSON {
			line := listedCall{
				ID: c.ID, Time: c.Time().UTC(), Command: c.Command, Dir: c.Dir, Files: s.Files, Size: s.Size,
			}
			line.Examples = append([]string{}, s.Examples...)
			if err := term.JSON(out, line, ""); err != nil {
				return err
			}
			continue
		}
		if shown == 1 {
			fmt.Fprintf(out, row, "ID", "TIME", "FILES", "SIZE", "COMMAND")
		}
		fmt.Fprintf(out, row, c.ID, c.Time().Format(time.DateTime), s.Files, undo.FormatSize(s.Size), shortCommand(c))
		if s.Files > 0 {
			fmt.Fprintf(out, "%10s%s\n", "", undo.NameFiles(s.Examples, s.Files, u.short))
		}
	}
	if shown == 0 && !u.JSON {
		fmt.Fprintln(out, "Nothing is kept here.")
	}
	return out.Flush()
}

// preview prints what a restore would do.
func (u *undoRun) preview(r *undo.Restorer, call *undo.Call) error {
	out := bufio.NewWriter(os.Stdout)
	changes := 0
	r.Preview(call, func(c undo.Change) {
		changes++
		if changes == 1 {
			fmt.Fprintf(out, "Undoing %s would:\n", describeCall(call))
		}
		fmt.Fprintln(out, u.describeChange(c))
		if c.IsText {
			// Whole texts are redacted, since a part of a private key would not be recognised.
			present, kept, name := u.engine.Redact(c.Present), u.engine.Redact(c.Kept), u.short(c.Path)
			patch := diff.Diff(name+" (now)", []byte(present), name+" (kept)", []byte(kept))
			_, hunks, _ := strings.Cut(string(patch), "\n") // The first line only repeats the names.
			fmt.Fprint(out, term.SafeLines(hunks))
		}
	})
	if changes == 0 {
		fmt.Fprintf(out, "Everything is already as it was before %s.\n", describeCall(call))
	}
	return out.Flush()
}

func (u *undoRun) describeChange(c undo.Change) string {
	name := u.short(c.Path)
	if c.IsDir {
		name += "/"
	}
	if c.Secret {
		name += " (a secret file, which is not shown)"
	}
	switch {
	case c.Err != nil:
		return fmt.Sprintf("skip %s: %v", name, c.Err)
	case c.From != "":
		return fmt.Sprintf("move %s back to %s", u.short(c.From), name)
	case c.Replaces:
		return "replace " + name
	}
	return "bring back " + name
}
