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
	"github.com/pelletier/go-toml/v2/unstable"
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

// A span is a part of the text.
type span struct{ start, end int }

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

// An entry is a table's header, or a key with its value.
type entry struct {
	span
	path     []string // from the top of the file
	table    int      // how many elements of path the header above a key gives
	isHeader bool
	lastKey  span
	value    int      // where the value starts
	items    []span   // the strings in an array
	texts    []string // their values
}

func (d *Document) entries() (all []entry) {
	var p unstable.Parser
	var table []string
	for p.Reset([]byte(d.text)); p.NextExpression(); {
		node := p.Expression()
		e := entry{isHeader: node.Kind != unstable.KeyValue}
		if !e.isHeader {
			e.path, e.table = slices.Clone(table), len(table)
		}
		for keys := node.Key(); keys.Next(); {
			e.path, e.lastKey = append(e.path, string(keys.Node().Data)), spanOf(keys.Node())
		}
		if e.isHeader {
			table, e.span = e.path, e.lastKey
		} else {
			e.span = spanOf(node)
			e.value = e.end - len(strings.TrimLeft(d.text[e.lastKey.end:e.end], " \t="))
			for items := node.Value().Children(); node.Value().Kind == unstable.Array && items.Next(); {
				if item := items.Node(); item.Kind == unstable.String {
					e.items, e.texts = append(e.items, spanOf(item)), append(e.texts, string(item.Data))
				}
			}
		}
		all = append(all, e)
	}
	return all
}

func (d *Document) find(path []string) (entry, bool) {
	all := d.entries()
	if i := slices.IndexFunc(all, func(e entry) bool { return slices.Equal(e.path, path) }); i >= 0 {
		return all[i], true
	}
	return entry{}, false
}

// Has reports whether the file has a key, or a table's header, at a path.
func (d *Document) Has(path ...string) bool {
	_, found := d.find(path)
	return found
}

// replace changes a part of the text, unless that makes the file invalid, as adding to an inline table would.
func (d *Document) replace(s span, with string, path []string) {
	text := d.text[:s.start] + with + d.text[s.end:]
	var valid map[string]any
	if toml.Unmarshal([]byte(text), &valid) == nil {
		d.text = text
	} else if d.err == nil {
		const advice = "write it as a table with a [header] of its own"
		d.err = fmt.Errorf("guard cannot change %s in the form that it has there\n%s", keyText(path), advice)
	}
}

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

// Set gives a key a value, which is in TOML.
func (d *Document) Set(path []string, value string) {
	if e, found := d.find(path); found && !e.isHeader {
		d.replace(span{e.value, e.end}, value, path)
		return
	}
	parent := path[:len(path)-1]
	for _, e := range d.entries() {
		isHeader := e.isHeader && slices.Equal(e.path, parent)
		isSibling := !e.isHeader && slices.Equal(e.path[:len(e.path)-1], parent)
		if isHeader {
			e.table = len(parent)
		}
		if isHeader || isSibling {
			end := d.lineEnd(e.end)
			d.replace(span{end, end}, d.newline()+keyText(path[e.table:])+" = "+value, path)
			return
		}
	}
	end := len(strings.TrimSuffix(d.text, d.newline()))
	lines := []string{"", "", "[" + keyText(parent) + "]", keyText(path[len(parent):]) + " = " + value}
	d.replace(span{end, end}, strings.Join(lines, d.newline()), path)
}

// Remove drops a key's line. It also drops a table's header, with one blank line above it, if the table has no keys.
func (d *Document) Remove(path ...string) {
	e, found := d.find(path)
	hasKeys := func(other entry) bool {
		return !other.isHeader && other.table == len(path) && slices.Equal(other.path[:other.table], path)
	}
	if !found || e.isHeader && slices.ContainsFunc(d.entries(), hasKeys) {
		return
	}
	above := d.text[:strings.LastIndexByte(d.text[:e.start], '\n')+1]
	end := d.lineEnd(e.end)
	if above == "" {
		end = len(d.text) - len(strings.TrimPrefix(d.text[end:], d.newline()))
	}
	above = trimLineBreak(above)
	if e.isHeader {
		above = trimLineBreak(above)
	}
	d.replace(span{len(above), end}, "", path)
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
		d.replace(e.lastKey, keyText([]string{name}), path)
	}
}

// Items returns the strings in the array at a path.
func (d *Document) Items(path ...string) []string {
	e, _ := d.find(path)
	return e.texts
}

// AddItem puts a string first into the array at a path, which it makes if there is none.
func (d *Document) AddItem(path []string, item string) {
	e, found := d.find(path)
	if !found {
		d.Set(path, "["+Quote(item)+"]")
		return
	}
	text := Quote(item)
	if len(e.items) > 0 {
		text += ", "
	}
	d.replace(span{e.value + len("["), e.value + len("[")}, text, path)
}

// RemoveItem takes a string out of the array at a path.
func (d *Document) RemoveItem(path []string, item string) {
	e, _ := d.find(path)
	i := slices.Index(e.texts, item)
	if i < 0 {
		return
	}
	s := e.items[i]
	if rest, hasComma := strings.CutPrefix(strings.TrimLeft(d.text[s.end:], " \t\r\n"), ","); hasComma {
		s.end = len(d.text) - len(strings.TrimPrefix(rest, " "))
	}
	d.replace(s, "", path)
}

// Quote returns a string in TOML, whose escapes take in those of JSON.
func Quote(s string) string {
	var quoted strings.Builder
	enc := json.NewEncoder(&quoted)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // A string always encodes.
	return strings.TrimSpace(quoted.String())
}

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
