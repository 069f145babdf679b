package claude

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A document is a settings file that can be edited without disturbing the rest of its text.
type document struct {
	root    hujson.Value
	bom     string
	newline string // "" if the file is all on one line
	indent  string
}

// parseDocument takes text that [decode] accepted.
func parseDocument(data []byte) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	if rest, ok := bytes.CutPrefix(data, []byte(bom)); ok {
		d.bom, data = bom, rest
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}" + d.newline)
	}
	var err error
	d.root, err = hujson.Parse(data)
	if top, ok := d.root.Value.(*hujson.Object); ok && len(top.Members) > 0 {
		lead := string(top.Members[0].Name.BeforeExtra)
		if n := strings.LastIndexByte(lead, '\n'); n >= 0 {
			d.indent = lead[n+1:]
		} else {
			d.newline, d.indent = "", ""
		}
	}
	return d, err
}

func (d *document) bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// lineAt is the white space before a value at a depth.
func (d *document) lineAt(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// get returns the value at a path of keys, or nil.
func (d *document) get(path ...string) *hujson.Value {
	v := &d.root
	for _, key := range path {
		if v = member(v, key); v == nil {
			return nil
		}
	}
	return v
}

// member returns an object's value for key. Of duplicates the last counts, as it does for the client.
func member(v *hujson.Value, key string) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok {
		for i := range slices.Backward(object.Members) {
			if m := &object.Members[i]; m.Name.Value.(hujson.Literal).String() == key {
				return &m.Value
			}
		}
	}
	return nil
}

// list returns the array at a path of keys, making whatever is missing or null.
func (d *document) list(path []string) *hujson.Array {
	v := &d.root
	for depth, name := range path {
		object, ok := v.Value.(*hujson.Object)
		if !ok {
			object = new(hujson.Object)
			v.Value = object
		}
		if member(v, name) == nil {
			if len(object.Members) == 0 {
				object.AfterExtra = d.lineAt(depth)
			}
			object.Members = append(object.Members, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: d.lineAt(depth + 1), Value: hujson.String(name)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
			})
		}
		v = member(v, name)
	}
	if _, ok := v.Value.(*hujson.Array); !ok {
		v.Value = new(hujson.Array)
	}
	return v.Value.(*hujson.Array)
}

// appendTo adds item to the end of the array at a path of keys.
func appendTo[T string | HookGroup](d *document, path []string, item T) error {
	depth := len(path) + 1
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent(strings.Repeat(d.indent, depth), d.indent)
	if err := enc.Encode(item); err != nil {
		return err
	}
	v, err := hujson.Parse([]byte(strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", d.newline)))
	if err != nil {
		return err
	}
	list := d.list(path)
	v.BeforeExtra = d.lineAt(depth)
	if len(list.Elements) == 0 {
		list.AfterExtra = d.lineAt(depth - 1)
	} else if last := list.Elements[len(list.Elements)-1]; !bytes.Contains(last.BeforeExtra, []byte("\n")) {
		v.BeforeExtra = hujson.Extra(" ") // an array on one line
	}
	list.Elements = append(list.Elements, v)
	return nil
}

// removeFrom drops the elements of an array for which drop is true.
func removeFrom(v *hujson.Value, drop func(*hujson.Value) bool) {
	if v == nil {
		return
	}
	if list, ok := v.Value.(*hujson.Array); ok {
		list.Elements = slices.DeleteFunc(list.Elements, func(e hujson.Value) bool { return drop(&e) })
	}
}

// removeMember drops the member of parent whose value is v.
func removeMember(parent, v *hujson.Value) {
	object := parent.Value.(*hujson.Object)
	for i := range object.Members {
		if &object.Members[i].Value == v {
			object.Members = slices.Delete(object.Members, i, i+1)
			return
		}
	}
}

// empty reports whether v is null, {} or [].
func empty(v *hujson.Value) bool {
	switch v := v.Value.(type) {
	case *hujson.Object:
		return len(v.Members) == 0
	case *hujson.Array:
		return len(v.Elements) == 0
	}
	return v.Value.Kind() == 'n'
}
