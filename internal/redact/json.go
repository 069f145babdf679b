package redact

import (
	"bytes"
	"encoding/json"

	"github.com/tailscale/hujson"
)

// JSON replaces the secrets in the strings and numbers of a JSON text, and returns nil if there are none.
// Strings are decoded first, so no escape hides a secret. The text stays valid, and keeps its shape and its spacing,
// except that a number which is a secret becomes a string.
func (r *Redactor) JSON(data []byte) ([]byte, error) {
	root, err := hujson.Parse(data)
	if err != nil {
		return nil, err
	}
	changed := false
	for v := range root.All() {
		literal, _ := v.Value.(hujson.Literal)
		var text string
		switch kind := literal.Kind(); {
		case kind == '0':
			text = string(literal)
		case kind != '"':
			continue
		case bytes.IndexByte(literal, '\\') >= 0: // Only a string with escapes needs the slow decoder.
			text = literal.String()
		default:
			text = string(literal[1 : len(literal)-1])
		}
		if clean := r.Text(text); clean != text {
			v.Value, changed = hujson.String(clean), true
		}
	}
	if !changed {
		return nil, nil
	}
	return root.Pack(), nil
}

// maxMessage bounds the memory of [Messages]. A longer line is redacted as plain text, piece by piece.
const maxMessage = 64 << 20

// Messages is a [Stream] for a protocol that has one JSON text on each line, as MCP does.
// A line is passed on as soon as it is whole. One that is not JSON is redacted as plain text.
type Messages struct {
	line []byte  // the start of a line whose end has not come yet
	long *Stream // set while a line is longer than maxMessage
}

// Write adds p, and returns the lines that it completes.
func (m *Messages) Write(r *Redactor, p []byte) (out []byte) {
	for piece := range bytes.Lines(p) {
		m.line = append(m.line, piece...)
		if m.long == nil && len(m.line) > maxMessage {
			m.long = new(Stream)
		}
		if m.long != nil {
			out, m.line = append(out, m.long.Write(r, m.line)...), nil
		}
		if bytes.HasSuffix(piece, []byte("\n")) {
			out = append(out, m.Flush(r)...)
		}
	}
	return out
}

// Flush returns the current line, whole or not.
func (m *Messages) Flush(r *Redactor) []byte {
	line, long := m.line, m.long
	m.line, m.long = nil, nil
	if long != nil {
		return long.Flush(r)
	}
	if json.Valid(line) { // This also bounds the depth, which the parser behind JSON does not.
		clean, err := r.JSON(line)
		if err == nil && clean == nil {
			return line
		} else if err == nil {
			return clean
		}
	}
	return []byte(r.Text(string(line)))
}

// Holding reports whether [Messages.Flush] may pass on more.
func (m *Messages) Holding() bool { return len(m.line) > 0 || m.long != nil }

// Waiting is always false, because half a line is of no use to the reader.
func (*Messages) Waiting() bool { return false }

// Pause returns nothing, for the same reason.
func (*Messages) Pause(*Redactor) []byte { return nil }
