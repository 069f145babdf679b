package scan

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unsafe"

	"guard/internal/fsys"
	"guard/internal/policy"
	"guard/internal/secret"
)

const (
	// window is how much text is scanned at a time.
	window = 512 << 10
	// A secret that starts in the last overlap bytes of a window is left to the next,
	// which is also given the lead bytes before them, for the name or marker in front of it.
	overlap, lead = 2 * secret.MaxToken, 4 << 10
	// sniff is how much of a file tells whether it is binary, as in git.
	sniff = 8000
)

type encoding int

const (
	unknown encoding = iota
	narrow
	wide // UTF-16, as Windows tools save text
	binary
)

// A document is a file, a message or a hunk of a patch, scanned as it is written.
type document struct {
	scanner  *Scanner
	at       Place // of held[0]
	held     []byte
	done     int // how much of held the last window has dealt with
	encoding encoding
	old      []int // the lines, in order, that a patch shows but does not add
}

func (s *Scanner) open(at Place) *document { return &document{scanner: s, at: at} }

// reopen starts on another text, and keeps the buffers.
func (d *document) reopen(at Place) {
	*d = document{scanner: d.scanner, at: at, held: d.held[:0], old: d.old[:0]}
}

func (d *document) write(p []byte) {
	if d.encoding == binary {
		return
	}
	if d.held = append(d.held, p...); d.encoding == unknown && len(d.held) >= sniff {
		d.encoding = encodingOf(d.held)
	}
	if len(d.held) >= window {
		d.scan(false)
	}
}

func (d *document) close() {
	if d.encoding == unknown {
		d.encoding = encodingOf(d.held)
	}
	d.scan(true)
	d.held, d.done = d.held[:0], 0
}

func encodingOf(text []byte) encoding {
	text = text[:min(len(text), sniff)]
	switch zeros := bytes.Count(text, []byte{0}); {
	case zeros == 0:
		return narrow
	case !bytes.Contains(text, []byte{0, 0, 0}) && (zeros*3 > len(text) || bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))):
		return wide
	}
	return binary
}

func (d *document) scan(last bool) {
	switch d.encoding {
	case binary:
		return
	case wide: // Keys are ASCII, which is what remains.
		d.held = slices.DeleteFunc(d.held, func(b byte) bool { return b == 0 })
	}
	text := unsafe.String(unsafe.SliceData(d.held), len(d.held)) // A finding keeps only copies.
	end := len(text)
	if !last {
		if end -= overlap; end < d.done+lead {
			return
		}
	}
	at, counted := d.at, 0
	for _, h := range d.scanner.hits(text) {
		if h.Start < d.done || h.Start >= end {
			continue
		}
		at.Line, counted = at.Line+strings.Count(text[counted:h.Start], "\n"), h.Start
		if value := text[h.Start:h.End]; d.adds(at.Line, strings.Count(value, "\n")) {
			d.scanner.report(at, h.of, h.Name, value)
		}
	}
	d.scanner.Bytes.Add(int64(end - d.done))
	if !last {
		d.at.Line += strings.Count(text[:end-lead], "\n")
		d.held, d.done = d.held[:copy(d.held, d.held[end-lead:])], lead
	}
}

// adds reports whether a line, or one of the more lines after it, is new.
func (d *document) adds(line, more int) bool {
	i, _ := slices.BinarySearch(d.old, line)
	return i+more >= len(d.old) || d.old[i] != line || d.old[i+more] != line+more
}

// A suspect is a file whose name or place is a protected one, and the start of its content.
type suspect struct {
	policy.Match
	content []byte
}

// suspect returns nil for an ordinary file. name is its path below the top of what is scanned.
func (s *Scanner) suspect(abs, name string) *suspect {
	for _, m := range s.stores() {
		if fsys.Within(abs, m.Path) {
			m.Class = policy.Listed
			return &suspect{Match: m}
		}
	}
	class := s.Policy.Classify(path.Base(name))
	top := strings.TrimSuffix(abs, name)
	if class == policy.Ordinary || policy.InDependencyBelow(top, path.Dir(abs)) || s.Policy.Exempt(abs) {
		return nil
	}
	return &suspect{Match: policy.ProjectFile(abs, class)}
}

func (f *suspect) write(p []byte) {
	if f != nil {
		f.content = append(f.content, p[:min(len(p), fsys.MaxFile+1-len(f.content))]...)
	}
}

// judge reports a suspect that may hold a secret. Of a file that was there before, content is the added lines,
// and those have to say that they are secret: someone has already decided that the file belongs in the repository.
func (s *Scanner) judge(f *suspect, at Place, whole bool) {
	if f == nil || len(f.content) == 0 {
		return
	}
	content := string(f.content)
	if f.Class.HoldsSecret(content) && (whole || f.Class == policy.Listed || len(secret.Find(content)) > 0) {
		s.reportFile(f, at)
	}
}

func (s *Scanner) reportFile(f *suspect, at Place) {
	at.Line = 0
	s.report(at, File, "protected file ("+f.What+")", strings.TrimSpace(strings.ReplaceAll(string(f.content), "\r", "")))
}

// scanName looks at a file's path, which leaves with it.
func (s *Scanner) scanName(at Place, name string) {
	at.Line = 0
	for _, h := range s.hits(name) {
		s.report(at, h.of, h.Name+" in the file's name", name[h.Start:h.End])
	}
}

// Write makes a document an [io.Writer].
func (d *document) Write(p []byte) (int, error) {
	d.write(p)
	return len(p), nil
}
