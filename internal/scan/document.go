package scan

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"guard/internal/secret"
)

const (
	// window is how much text is scanned at a time.
	window = 512 << 10
	// overlap is the end of a window in which a secret could be cut off. One that starts there is left to the next.
	overlap = 2 * secret.MaxToken
	// lead is how much text before the overlap the next window also gets, for the name or marker in front of a secret.
	lead = 4 << 10
	// sniff is how much of a file tells whether it is binary, as in git.
	sniff = 8000
)

// An encoding is what the start of a document shows it to be.
type encoding int

const (
	unknown encoding = iota
	plainText
	utf16Text // UTF-16, as Windows tools save text
	binary
)

// A document is a file, a message or a hunk of a patch, scanned as it is written.
type document struct {
	scanner  *Scanner
	at       Place  // the place of held[0]
	held     []byte // the text of the current window
	done     int    // how much of held the last window has dealt with
	encoding encoding
	old      []int // the lines, in order, that a patch shows but does not add
}

// open returns an empty document whose first line is at a place.
func (s *Scanner) open(at Place) *document { return &document{scanner: s, at: at} }

// reopen starts on another text, and keeps the buffers.
func (d *document) reopen(at Place) {
	*d = document{scanner: d.scanner, at: at, held: d.held[:0], old: d.old[:0]}
}

// write adds text, and scans it once a window is full.
func (d *document) write(p []byte) {
	if d.encoding == binary {
		return
	}
	d.held = append(d.held, p...)
	if d.encoding == unknown && len(d.held) >= sniff {
		d.encoding = encodingOf(d.held)
	}
	if len(d.held) >= window {
		d.scan(false)
	}
}

// close scans what remains. The document can then be reopened.
func (d *document) close() {
	if d.encoding == unknown {
		d.encoding = encodingOf(d.held)
	}
	d.scan(true)
	d.held, d.done = d.held[:0], 0
}

// encodingOf tells by its zero bytes what a text is.
func encodingOf(text []byte) encoding {
	text = text[:min(len(text), sniff)]
	switch {
	case bytes.IndexByte(text, 0) < 0:
		return plainText
	case secret.IsUTF16(string(text)):
		return utf16Text
	}
	return binary
}

// scan reports the hits in the current window. Unless it is the last, it then moves the window on.
func (d *document) scan(last bool) {
	switch d.encoding {
	case binary:
		return
	case utf16Text: // Keys are ASCII, and dropping the zero bytes decodes that much of UTF-16.
		d.held = slices.DeleteFunc(d.held, func(b byte) bool { return b == 0 })
	}
	text := unsafe.String(unsafe.SliceData(d.held), len(d.held)) // A finding keeps only copies.
	end := len(text)
	if !last {
		end -= overlap
		if end < d.done+lead {
			return
		}
	}
	at, counted := d.at, 0
	for _, h := range d.scanner.hits(text) {
		if h.Start < d.done || h.Start >= end {
			continue
		}
		at.Line += strings.Count(text[counted:h.Start], "\n")
		counted = h.Start
		if value := text[h.Start:h.End]; d.adds(at.Line, strings.Count(value, "\n")) {
			d.scanner.reportHit(at, h, text)
		}
	}
	d.scanner.Bytes.Add(int64(end - d.done))
	if !last {
		d.at.Line += strings.Count(text[:end-lead], "\n")
		d.held = d.held[:copy(d.held, d.held[end-lead:])]
		d.done = lead
	}
}

// adds reports whether a line, or one of the more lines after it, is new.
func (d *document) adds(line, more int) bool {
	i, _ := slices.BinarySearch(d.old, line)
	return i+more >= len(d.old) || d.old[i] != line || d.old[i+more] != line+more
}

// Write makes a document an [io.Writer].
func (d *document) Write(p []byte) (int, error) {
	d.write(p)
	return len(p), nil
}
