package config

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// An entry is one setting of a file, however its key was spelled: in a table, dotted or inline.
type entry struct {
	key    string // "protect.paths"
	line   int
	table  int     // which element of an array of tables it belongs to, from 1
	values []value // one, or the elements of an array
	list   bool
}

type value struct {
	kind unstable.Kind
	text string
	line int
}

// A lineError is a mistake at a line of a settings file.
type lineError struct {
	line int
	text string
}

func (e *lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.text) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

// A flattener reads TOML without decoding it into a struct, which would lose the lines.
type flattener struct {
	parser  unstable.Parser
	entries []entry
	tables  int
}

func flatten(data []byte) ([]entry, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errorAt(1, "the file is not UTF-8 text; save it as UTF-8")
	}
	var f flattener
	f.parser.Reset(data)
	prefix, table := "", 0
	for f.parser.NextExpression() {
		switch node := f.parser.Expression(); node.Kind {
		case unstable.Table:
			prefix, _ = f.key(node)
			prefix, table = prefix+".", 0
		case unstable.ArrayTable:
			f.tables++
			prefix, _ = f.key(node)
			prefix, table = prefix+".", f.tables
		default:
			f.keyValue(prefix, table, node)
		}
	}
	if bad, ok := errors.AsType[*unstable.ParserError](f.parser.Error()); ok {
		offset := min(max(cap(data)-cap(bad.Highlight), 0), len(data))
		return nil, errorAt(1+bytes.Count(data[:offset], []byte("\n")), "not valid TOML: %s", bad.Message)
	}
	for i, e := range f.entries {
		for _, before := range f.entries[:i] {
			if before.key == e.key && before.table == e.table {
				return nil, errorAt(e.line, "%s is already set on line %d", e.key, before.line)
			}
		}
	}
	return f.entries, f.parser.Error()
}

func (f *flattener) key(node *unstable.Node) (key string, line int) {
	var parts []string
	for it := node.Key(); it.Next(); {
		parts = append(parts, string(it.Node().Data))
		line = f.parser.Shape(it.Node().Raw).Start.Line
	}
	return strings.Join(parts, "."), line
}

func (f *flattener) keyValue(prefix string, table int, node *unstable.Node) {
	key, line := f.key(node)
	e := entry{key: prefix + key, line: line, table: table}
	switch v := node.Value(); v.Kind {
	case unstable.InlineTable:
		f.inline(e.key, table, v)
		return
	case unstable.Array:
		e.list = true
		tables := f.tables
		for it := v.Children(); it.Next(); {
			if it.Node().Kind == unstable.InlineTable {
				f.tables++
				f.inline(e.key, f.tables, it.Node())
			} else {
				e.values = append(e.values, f.value(it.Node(), line))
			}
		}
		if f.tables > tables && e.values == nil {
			return
		}
	default:
		e.values = []value{f.value(v, line)}
	}
	f.entries = append(f.entries, e)
}

func (f *flattener) inline(key string, table int, node *unstable.Node) {
	for it := node.Children(); it.Next(); {
		f.keyValue(key+".", table, it.Node())
	}
}

func (f *flattener) value(node *unstable.Node, line int) value {
	if node.Kind == unstable.String {
		line = f.parser.Shape(node.Raw).Start.Line
	}
	return value{node.Kind, string(node.Data), line}
}

// one returns the entry's value, which must be a single one of the given kind.
func (e entry) one(kind unstable.Kind, want string) (string, error) {
	if e.list || e.values[0].kind != kind {
		return "", errorAt(e.line, "%s must be %s", e.key, want)
	}
	return strings.TrimSpace(e.values[0].text), nil
}

// strings passes each string of a list, or a lone string, through clean.
func (e entry) strings(clean func(string) (string, error)) ([]string, error) {
	var list []string
	for _, v := range e.values {
		text := strings.TrimSpace(v.text)
		if v.kind != unstable.String || text == "" {
			return nil, errorAt(v.line, "%s must be a list of strings that are not empty", e.key)
		}
		text, err := clean(text)
		if err != nil {
			return nil, errorAt(v.line, "%s: %v", e.key, err)
		}
		list = append(list, text)
	}
	return list, nil
}
