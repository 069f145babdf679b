package install

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"guard/internal/jsonedit"
)

// Containers are the paths of the JSON arrays and objects that guard adds to, inner ones first.
// The document itself is always one, and is not listed.
type Containers [][]string

func (c Containers) withRoot() [][]string { return append(slices.Clone(c), nil) }

// AddJSON has add put guard's entries into a file that has none, and starts the file's receipt.
func (f *File) AddJSON(containers Containers, add func(*jsonedit.Document) error) error {
	d, err := jsonedit.Parse(f.New)
	if err != nil {
		return err
	}
	f.Receipt = &Receipt{Created: f.New == nil, Empty: map[string]string{}}
	if text := string(f.New); f.New != nil && jsonedit.IsBlank(f.New) {
		f.Receipt.Blank = &text
	}
	for _, at := range containers.withRoot() {
		if v := d.Get(at...); v != nil && jsonedit.IsEmpty(v) {
			f.Receipt.Empty[strings.Join(at, ".")] = hujson.Value{Value: v.Value}.String()
		}
	}
	err = add(d)
	f.New = d.Bytes()
	return err
}

// RemoveJSON has remove take guard's entries out of a file. It then puts each container that this leaves empty
// back as the receipt has it, and ends the receipt.
func (f *File) RemoveJSON(containers Containers, remove func(*jsonedit.Document)) error {
	var r Receipt
	if f.Receipt != nil {
		r, f.Receipt = *f.Receipt, nil
	}
	d, err := jsonedit.Parse(f.New)
	if err != nil {
		return err
	}
	filled := slices.DeleteFunc(containers.withRoot(), func(at []string) bool {
		v := d.Get(at...)
		return v == nil || jsonedit.IsEmpty(v)
	})
	remove(d)
	for _, at := range filled {
		if err := restore(d, at, r); err != nil {
			return err
		}
	}
	switch {
	case !jsonedit.IsEmpty(d.Get()):
		f.New = d.Bytes()
	case r.Created:
		f.New = nil
	case r.Blank != nil:
		f.New = []byte(*r.Blank)
	case len(filled) > 0:
		f.New = d.Bytes()
	}
	return nil
}

// restore puts back what was at a path, if removing guard's entries has left it empty.
func restore(d *jsonedit.Document, at []string, r Receipt) error {
	v := d.Get(at...)
	if !jsonedit.IsEmpty(v) {
		return nil
	}
	text, wasThere := r.Empty[strings.Join(at, ".")]
	if !wasThere {
		d.Remove(at...)
		return nil
	}
	old, err := hujson.Parse([]byte(text))
	v.Value = old.Value
	return err
}

// RemoveHooks takes guard's hooks for an event out of a document, and any group that had no others.
// The layout is Claude Code's, which Codex and Gemini share: {"hooks": {EVENT: [{"hooks": [HOOK]}]}}.
func RemoveHooks[Hook any](d *jsonedit.Document, event string, isGuards func(Hook) bool) {
	jsonedit.RemoveFrom(d.Get("hooks", event), func(group *hujson.Value) bool {
		hooks, removed := jsonedit.Member(group, "hooks"), false
		jsonedit.RemoveFrom(hooks, func(v *hujson.Value) bool {
			plain := v.Clone()
			plain.Standardize()
			var h Hook
			drop := json.Unmarshal(plain.Pack(), &h) == nil && isGuards(h)
			removed = removed || drop
			return drop
		})
		return removed && jsonedit.IsEmpty(hooks)
	})
}
