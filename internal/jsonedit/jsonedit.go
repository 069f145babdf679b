// Package jsonedit changes a JSON file without disturbing the rest of its text: its order, spacing,
// line ends, comments and byte order mark stay as they are.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const bom = "\ufeff"

// IsBlank reports whether a file holds nothing but white space.
func IsBlank(data []byte) bool { return len(bytes.TrimSpace(bytes.TrimPrefix(data, []byte(bom)))) == 0 }

// Decode reads the content of the file at path into v. A blank file leaves v as it is.
// An error names the line, and the program whose settings these are.
func Decode[T any](program, path string, data []byte, v *T) error {
	if IsBlank(data) {
		return nil
	}
	data = bytes.TrimPrefix(data, []byte(bom))
	err := json.Unmarshal(data, v)
	line := func(offset int64) int { return 1 + bytes.Count(data[:max(0, offset-1)], []byte("\n")) }
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not plain UTF-8 JSON: %w", path, line(bad.Offset), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		const format = "%s:%d: %s does not accept a JSON %s at %q"
		return fmt.Errorf(format, path, line(bad.Offset), program, bad.Value, "."+bad.Field)
	}
	return err
}

// WithoutComments returns data with spaces in place of its comments, or data itself if it cannot be parsed.
func WithoutComments(data []byte) []byte {
	// hujson wants a newline after a comment on the last line.
	plain, err := hujson.Standardize(slices.Concat(bytes.TrimPrefix(data, []byte(bom)), []byte("\n")))
	if err != nil {
		return data
	}
	return plain
}

// A Document is a parsed file.
type Document struct {
	root    hujson.Value
	bom     string
	newline string // "" if the file is all on one line
	indent  string // for one level
}

// Parse reads a file. A blank one counts as an empty object.
func Parse(data []byte) (*Document, error) {
	d := &Document{newline: "\n", indent: "  "}
	if rest, ok := bytes.CutPrefix(data, []byte(bom)); ok {
		d.bom, data = bom, rest
	}
	if bytes.Contains(data, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if IsBlank(data) {
		data = []byte("{}" + d.newline)
	}
	var err error
	d.root, err = hujson.Parse(data)
	d.adoptLayout()
	return d, err
}

// adoptLayout makes new values look like the first member of the file, if it has one.
func (d *Document) adoptLayout() {
	top, isObject := d.root.Value.(*hujson.Object)
	if !isObject || len(top.Members) == 0 {
		return
	}
	before := string(top.Members[0].Name.BeforeExtra)
	lineBreak := strings.LastIndexByte(before, '\n')
	if lineBreak < 0 {
		d.newline, d.indent = "", ""
		return
	}
	line := before[lineBreak+1:]
	d.indent = strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

// Bytes returns the file's text.
func (d *Document) Bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// lineAt is the white space before a value at a depth.
func (d *Document) lineAt(depth int) hujson.Extra {
	return hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
}

// beforeClosing returns what goes before the closing bracket of an empty array or object that gets its first value.
// inside is what stands between its brackets now. It stays if it holds a comment.
func (d *Document) beforeClosing(inside hujson.Extra, depth int) hujson.Extra {
	if IsBlank(inside) {
		return d.lineAt(depth)
	}
	return inside
}

// Get returns the value at a path of keys, or nil. The empty path is the whole document.
func (d *Document) Get(path ...string) *hujson.Value {
	v := &d.root
	for _, key := range path {
		v = Member(v, key)
		if v == nil {
			return nil
		}
	}
	return v
}

// Member returns an object's value for key, or nil. Of duplicates the last counts, as it does in JavaScript.
func Member(v *hujson.Value, key string) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok {
		for i := range slices.Backward(object.Members) {
			if m := &object.Members[i]; m.Name.Value.(hujson.Literal).String() == key {
				return &m.Value
			}
		}
	}
	return nil
}

// Make returns the value at a path of keys.
// It makes the objects on the way, and a null at the end, if they are missing.
func (d *Document) Make(path ...string) *hujson.Value {
	v := &d.root
	for depth, name := range path {
		object, ok := v.Value.(*hujson.Object)
		if !ok {
			object = new(hujson.Object)
			v.Value = object
		}
		if Member(v, name) == nil {
			if len(object.Members) == 0 {
				object.AfterExtra = d.beforeClosing(object.AfterExtra, depth)
			}
			object.Members = append(object.Members, hujson.ObjectMember{
				Name:  hujson.Value{BeforeExtra: d.lineAt(depth + 1), Value: hujson.String(name)},
				Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: hujson.Literal("null")},
			})
		}
		v = Member(v, name)
	}
	return v
}

// Append adds item to the end of the array at a path of keys, which it makes if that is missing or null.
func Append[T any](d *Document, path []string, item T) error {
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
	holder := d.Make(path...)
	list, ok := holder.Value.(*hujson.Array)
	if !ok {
		list = new(hujson.Array)
		holder.Value = list
	}
	v.BeforeExtra = d.lineAt(depth)
	if len(list.Elements) == 0 {
		list.AfterExtra = d.beforeClosing(list.AfterExtra, depth-1)
	} else if last := list.Elements[len(list.Elements)-1]; !bytes.Contains(last.BeforeExtra, []byte("\n")) {
		v.BeforeExtra = hujson.Extra(" ") // an array on one line
	}
	list.Elements = append(list.Elements, v)
	return nil
}

// RemoveFrom drops the elements of an array for which drop is true. It does nothing to any other value, or to nil.
func RemoveFrom(v *hujson.Value, drop func(*hujson.Value) bool) {
	if v == nil {
		return
	}
	list, ok := v.Value.(*hujson.Array)
	if !ok {
		return
	}
	list.Elements = slices.DeleteFunc(list.Elements, func(e hujson.Value) bool { return drop(&e) })
	if n := len(list.Elements); n > 0 {
		dropTrailingComma(&list.Elements[n-1], &list.AfterExtra)
	}
}

// Remove drops the member at a path of keys, if there is one.
func (d *Document) Remove(path ...string) {
	v := d.Get(path...)
	if v == nil || len(path) == 0 {
		return
	}
	object := d.Get(path[:len(path)-1]...).Value.(*hujson.Object)
	for i := range object.Members {
		if &object.Members[i].Value == v {
			object.Members = slices.Delete(object.Members, i, i+1)
			break
		}
	}
	if n := len(object.Members); n > 0 {
		dropTrailingComma(&object.Members[n-1].Value, &object.AfterExtra)
	}
}

// dropTrailingComma moves the space after a container's last value into the container's own.
// Package hujson would otherwise write a comma there.
func dropTrailingComma(last *hujson.Value, closing *hujson.Extra) {
	if last.AfterExtra != nil {
		*closing, last.AfterExtra = slices.Concat(last.AfterExtra, *closing), nil
	}
}

// IsEmpty reports whether v is null, {} or [].
func IsEmpty(v *hujson.Value) bool {
	switch v := v.Value.(type) {
	case *hujson.Object:
		return len(v.Members) == 0
	case *hujson.Array:
		return len(v.Elements) == 0
	}
	return v.Value.Kind() == 'n'
}
