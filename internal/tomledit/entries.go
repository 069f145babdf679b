package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// This file finds where things stand in the text. Only go-toml's unstable parser gives positions.

// A span is the bytes of the text from start up to end.
type span struct{ start, end int }

func spanOf(n *unstable.Node) span {
	return span{start: int(n.Raw.Offset), end: int(n.Raw.Offset + n.Raw.Length)}
}

// at returns the empty span at a position, for inserting there.
func at(position int) span { return span{start: position, end: position} }

// An entry is a table's header, or a key with its value.
type entry struct {
	span              // of a key with its value, or of the last key in a header
	path     []string // from the top of the file
	table    []string // the path in the header above a key, or in this header
	isHeader bool
	value    span
	items    []item // the strings in the value, if that is an array
}

// An item is a string in an array.
type item struct {
	span
	text string
}

// entries returns the file's headers and keys, in order. It does not look into inline tables.
func (d *Document) entries() (all []entry) {
	var parser unstable.Parser
	parser.Reset([]byte(d.text))
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		keys, lastKey := keysOf(node)
		if node.Kind != unstable.KeyValue {
			table = keys
			all = append(all, entry{span: lastKey, path: keys, table: table, isHeader: true})
			continue
		}
		whole := spanOf(node)
		value := strings.TrimLeft(d.text[lastKey.end:whole.end], " \t=")
		all = append(all, entry{
			span:  whole,
			path:  slices.Concat(table, keys),
			table: table,
			value: span{start: whole.end - len(value), end: whole.end},
			items: itemsOf(node.Value()),
		})
	}
	return all
}

// keysOf returns the parts of a dotted key, and where the last one stands.
func keysOf(node *unstable.Node) (keys []string, last span) {
	for parts := node.Key(); parts.Next(); {
		keys = append(keys, string(parts.Node().Data))
		last = spanOf(parts.Node())
	}
	return keys, last
}

func itemsOf(value *unstable.Node) (items []item) {
	if value.Kind != unstable.Array {
		return nil
	}
	for children := value.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.String {
			items = append(items, item{span: spanOf(child), text: string(child.Data)})
		}
	}
	return items
}

// find returns the first entry at a path.
func (d *Document) find(path []string) (entry, bool) {
	for _, e := range d.entries() {
		if slices.Equal(e.path, path) {
			return e, true
		}
	}
	return entry{}, false
}
