// Package tomledit adds keys to a TOML file, and removes them, without disturbing the rest of its text.
// Removing what was added gives back the same bytes.
package tomledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const bom = "\ufeff"

// A Document is the text of a valid file. After a failed edit it stays as it was, and Err says why.
type Document struct {
	bom, text string
	err       error
}

// Decode reads a file into v. An error names the file, and the line if there is one.
func Decode[T any](path string, data []byte, v *T) error {
	err := toml.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), v)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// New returns a document for text that [Decode] has accepted.
func New(data []byte) *Document {
	text, _ := strings.CutPrefix(string(data), bom)
	return &Document{bom: string(data[:len(data)-len(text)]), text: text}
}

// Bytes returns the file's text.
func (d *Document) Bytes() []byte { return []byte(d.bom + d.text) }

// Err returns the error of the first edit that failed.
func (d *Document) Err() error { return d.err }

// Has reports whether the file has a key, or a table's header, at a path.
func (d *Document) Has(path ...string) bool {
	_, found := d.find(path)
	return found
}

// replace changes a part of the text, unless that makes the file invalid, as adding to an inline table would.
// path is what the error then names.
func (d *Document) replace(s span, with string, path []string) {
	text := d.text[:s.start] + with + d.text[s.end:]
	var content map[string]any
	if err := toml.Unmarshal([]byte(text), &content); err != nil {
		d.refuse(path)
		return
	}
	d.text = text
}

// refuse records that what is at a path cannot be changed.
func (d *Document) refuse(path []string) {
	if d.err == nil {
		const advice = "write it as a table with a [header] of its own"
		d.err = fmt.Errorf("guard cannot change %s in the form that it has there\n%s", keyText(path), advice)
	}
}

// newline returns the line ending that the file uses.
func (d *Document) newline() string {
	if strings.Contains(d.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// lineEnd returns the position of the line break that follows a position, or the end of the text.
func (d *Document) lineEnd(pos int) int {
	line, _, _ := strings.Cut(d.text[pos:], "\n")
	return pos + len(strings.TrimSuffix(line, "\r"))
}

// Set gives a key a value, which is in TOML. The path names a table and then the key.
// A new key goes below its table's header or beside another key of that table, or else into a new table at the end.
func (d *Document) Set(path []string, value string) {
	if e, found := d.find(path); found && !e.isHeader {
		d.replace(e.value, value, path)
		return
	}
	parent := path[:len(path)-1]
	// line returns the key's line, for a place that is below the header of table.
	line := func(table []string) string { return d.newline() + keyText(path[len(table):]) + " = " + value }
	for _, e := range d.entries() {
		isParent := e.isHeader && slices.Equal(e.path, parent)
		isSibling := !e.isHeader && slices.Equal(e.path[:len(e.path)-1], parent)
		if isParent || isSibling {
			d.replace(at(d.lineEnd(e.end)), line(e.table), path)
			return
		}
	}
	header := d.newline() + d.newline() + "[" + keyText(parent) + "]"
	d.replace(at(len(trimLineBreak(d.text))), header+line(parent), path)
}

// Remove drops a key's line. Given a table's path, it drops the header and one blank line above it,
// but only if the table has no keys.
func (d *Document) Remove(path ...string) {
	e, found := d.find(path)
	if !found || e.isHeader && d.hasKeysIn(path) {
		return
	}
	lineStart := strings.LastIndexByte(d.text[:e.start], '\n') + 1
	end := d.lineEnd(e.end)
	if lineStart == 0 { // The first line goes with the line break after it, and any other with the one before it.
		rest := strings.TrimPrefix(strings.TrimPrefix(d.text[end:], "\r"), "\n")
		end = len(d.text) - len(rest)
	}
	above := trimLineBreak(d.text[:lineStart])
	if e.isHeader {
		above = trimLineBreak(above)
	}
	d.replace(span{start: len(above), end: end}, "", path)
}

// hasKeysIn reports whether a key stands below the header of a table.
func (d *Document) hasKeysIn(table []string) bool {
	return slices.ContainsFunc(d.entries(), func(e entry) bool { return !e.isHeader && slices.Equal(e.table, table) })
}

func trimLineBreak(text string) string {
	if line, ok := strings.CutSuffix(text, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return text
}

// Rename changes the last element in a table's header.
func (d *Document) Rename(path []string, name string) {
	if e, found := d.find(path); found && e.isHeader {
		d.replace(e.span, keyText([]string{name}), path)
	}
}

// Items returns the strings in the array at a path.
func (d *Document) Items(path ...string) (texts []string) {
	e, _ := d.find(path)
	for _, it := range e.items {
		texts = append(texts, it.text)
	}
	return texts
}

// AddItem puts a string first into the array of strings at a path, which it makes if there is none.
func (d *Document) AddItem(path []string, text string) {
	e, found := d.find(path)
	switch {
	case !found:
		d.Set(path, "["+Quote(text)+"]")
	case !strings.HasPrefix(d.text[e.value.start:e.value.end], "["):
		d.refuse(path)
	case len(e.items) == 0:
		d.replace(at(e.value.start+len("[")), Quote(text), path)
	default:
		d.replace(at(e.value.start+len("[")), Quote(text)+", ", path)
	}
}

// RemoveItem takes a string out of the array at a path, with the comma after it.
func (d *Document) RemoveItem(path []string, text string) {
	e, _ := d.find(path)
	i := slices.IndexFunc(e.items, func(it item) bool { return it.text == text })
	if i < 0 {
		return
	}
	removed := e.items[i].span
	following := strings.TrimLeft(d.text[removed.end:], " \t\r\n")
	if rest, hasComma := strings.CutPrefix(following, ","); hasComma {
		removed.end = len(d.text) - len(strings.TrimPrefix(rest, " "))
	}
	d.replace(removed, "", path)
}

// Quote returns a string in TOML. TOML has JSON's escapes, and unlike JSON it needs one for DEL.
func Quote(s string) string {
	var quoted strings.Builder
	enc := json.NewEncoder(&quoted)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // A string always encodes.
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`)
}

// keyText returns a path as a dotted key, with quotes only where a part needs them.
func keyText(path []string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	parts := slices.Clone(path)
	for i, part := range parts {
		if part == "" || strings.Trim(part, bare) != "" {
			parts[i] = Quote(part)
		}
	}
	return strings.Join(parts, ".")
}
