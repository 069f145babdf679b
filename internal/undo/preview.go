package undo

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"guard/internal/fsys"
)

// A Change is what a restore would do to one path.
type Change struct {
	Path     string
	From     string // where it would be moved back from, if it would
	Replaces bool   // something is at the path now
	IsDir    bool
	Secret   bool
	Err      error // why it cannot be done, if that is known beforehand

	// IsText is set if the present content and the kept one are both text that may be shown. They are not redacted.
	IsText        bool
	Present, Kept string
}

// Preview yields what [Restorer.Restore] would change, and changes nothing.
func (r *Restorer) Preview(c *Call, yield func(Change)) {
	x := r.start(c)
	x.followMoves(nil)
	for _, it := range x.items {
		change := Change{Path: x.target(it), Replaces: exists(x.target(it))}
		present := change.Path
		if it.move != nil && x.To == "" {
			if now := x.locate(it); now != "" && now != it.path {
				change.From, present = now, now
				change.IsDir, change.Err = it.move.isDir(), x.mayMove(now)
			}
			delete(x.pending, it.id)
		}
		now, err := lstat(present)
		if e := it.content; e != nil && (err != nil || !x.isInPlace(e, present, now)) {
			x.previewContent(&change, e, present, now)
		} else if change.From == "" {
			continue
		}
		change.Err = cmp.Or(x.inUse[it], change.Err)
		yield(change)
	}
}

// previewContent describes the change from the file at present, which now describes, to what an entry kept.
func (x *restore) previewContent(change *Change, e *entry, present string, now fileStat) {
	change.IsDir = e.isDir()
	change.Secret = x.isSecret(e) || now.isRegular() && (x.protected.inodes[now.id] || x.protected.holdsSecret(present))
	change.Err = x.mayWrite(change.Path, e.has(secret))
	if x.isSecret(e) && x.To != "" {
		change.Err = errSecretStays
	}
	if change.Secret || change.Err != nil || !e.isRegular() {
		return
	}
	kept, _, err := e.call.content(e)
	if err != nil {
		change.Err = err
		return
	}
	defer kept.Close()
	change.Kept, change.IsText = readText(kept)
	if !change.IsText || !now.isRegular() {
		return
	}
	// A symlink on the way could lead to a protected file, whose path was not the one that was checked.
	change.IsText = false
	if real, _ := fsys.Resolve(present); real != present {
		return
	}
	if file, err := openRegular(present, now.id); err == nil {
		defer file.Close()
		change.Present, change.IsText = readText(file)
	}
}

// readText returns a file's content, if that is text and small enough to compare.
func readText(file io.Reader) (string, bool) {
	data, err := io.ReadAll(io.LimitReader(file, fsys.MaxFile+1))
	text := string(data)
	isText := utf8.ValidString(text) && !strings.Contains(text, "\x00")
	if err != nil || len(text) > fsys.MaxFile || !isText {
		return "", false
	}
	return text, true
}
